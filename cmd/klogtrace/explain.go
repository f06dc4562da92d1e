package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/klogtrace/klogtrace/internal/report/terminal"
	"github.com/klogtrace/klogtrace/internal/runbook"
)

func newExplainCommand(env *environment) *cobra.Command {
	return &cobra.Command{
		Use:   "explain [KIND/REASON]",
		Short: "Say what a problem means, and what to do about it",
		Long: `Say what a problem means, how grave it is, and what to do about it.

Each incident and each alert has a kind, and most have a reason. Either alone works too.
With no argument, all problems are listed.`,
		Example: `  klogtrace explain storage_stall/disk
  klogtrace explain harmless`,
		Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
			if len(args) == 0 {
				for _, entry := range runbook.All() {
					names = append(names, entry.Name())
				}
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(_ *cobra.Command, args []string) error {
			entries, write := runbook.All(), terminal.WriteCatalog
			if len(args) > 0 {
				entries, write = runbook.Find(args[0]), terminal.WriteEntries
			}
			if len(entries) == 0 {
				return fmt.Errorf("no problem is called %q; klogtrace explain lists them all", args[0])
			}
			if err := write(env.stdout, entries, env.screen()); err != nil {
				return failure{err}
			}
			return nil
		},
	}
}
