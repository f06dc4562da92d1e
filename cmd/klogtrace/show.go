package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/klogtrace/klogtrace/internal/filter"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/report"
	"github.com/klogtrace/klogtrace/internal/report/terminal"
)

func newShowCommand(env *environment) *cobra.Command {
	var f decodingFlags
	command := &cobra.Command{
		Use:   "show ID [flags] [FILE|DIR|-]...",
		Short: "Show one request: its waterfall, its cause and its incident",
		Long: `Show one request from all logs that tell of it: its cause, its waterfall, its errors,
the incident that it was part of, and its attributes.

ID is an audit ID or a trace ID, or the start of one. It may keep its label and its quotes.
With no other argument, standard input is read.`,
		Example: `  klogtrace show 1a4a1bd4 apiserver.log
  klogtrace show audit-id:1a4a1bd4-4c16-4d07-8af2-16639d908ed1 logs/`,
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return nil, cobra.ShellCompDirectiveDefault
		},
		RunE: func(command *cobra.Command, args []string) error { return show(command.Context(), env, &f, args) },
	}
	f.register(command)
	return command
}

func show(ctx context.Context, env *environment, f *decodingFlags, args []string) error {
	if len(args) == 0 {
		return errors.New("name an audit ID or a trace ID")
	}
	if _, err := os.Stat(args[0]); err == nil && !filter.IsHexID(args[0]) {
		return fmt.Errorf("the ID comes first, and %s is a file", args[0])
	}
	id, err := filter.ParseID(args[0])
	if err != nil {
		return err
	}
	j, err := newJob(env, f, args[1:])
	if err != nil {
		return err
	}
	var found *search
	var builder *report.Builder
	result, err := j.runOnOneClock(ctx, func() func(*model.Batch) {
		found, builder = newSearch(id), report.NewBuilder(report.Options{Zone: j.options.Zone})
		return func(batch *model.Batch) {
			found.add(batch)
			builder.Add(batch)
		}
	})
	if err != nil {
		return failure{err}
	}
	if len(found.matches) == 0 {
		j.summarize(result)
		if j.hasResult(result) {
			env.say(fmt.Sprintf("found no request or record with the ID %s; a fast request leaves none, unless its audit log is read with --min-duration 0", id))
		}
		_ = j.conclude(result) // It fails either way.
		return errReported
	}
	if err = printMatches(env, found, builder.Report(result.Logs, &result.Stats)); err != nil {
		return failure{err}
	}
	return j.conclude(result)
}

// printMatches lists the matches if more of the ID would tell them apart, and else shows each.
func printMatches(env *environment, found *search, r *report.Report) error {
	matches := found.matches
	if found.hasMore {
		env.say(fmt.Sprintf("over %d match %s; these are the first", maxMatches, found.id))
	}
	if slices.ContainsFunc(matches, func(d *terminal.Detail) bool { return d.ID != matches[0].ID }) {
		env.say(fmt.Sprintf("several match %s; give one of these trace IDs", found.id))
		return terminal.WriteMatches(env.stdout, matches, r, env.screen())
	}
	for i, d := range matches {
		if i > 0 {
			fmt.Fprint(env.stdout, "\n\n")
		}
		d.Incidents = r.IncidentsOf(d.Members())
		if err := terminal.WriteDetail(env.stdout, d, r, env.screen()); err != nil {
			return err
		}
	}
	return nil
}
