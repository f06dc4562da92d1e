package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/report"
	"github.com/klogtrace/klogtrace/internal/report/page"
	"github.com/klogtrace/klogtrace/internal/report/terminal"
)

type reportFlags struct {
	decodingFlags
	json bool
	html string
}

func newReportCommand(env *environment) *cobra.Command {
	var f reportFlags
	command := &cobra.Command{
		Use:   "report [flags] [FILE|DIR|-]...",
		Short: "Say what happened to the control plane",
		Long: `Say what happened to the control plane: the gravest finding first, then short tables.

The format of each file is detected. With no argument, standard input is read.
Times are shown in UTC, or in the zone that --timezone names.`,
		Example: `  klogtrace report apiserver.log
  kubectl -n kube-system logs kube-apiserver-cp1 | klogtrace report --html report.html`,
		RunE: func(command *cobra.Command, args []string) error { return runReport(command.Context(), env, &f, args) },
	}
	f.register(command)
	command.Flags().BoolVar(&f.json, "json", false, "print JSON instead of text")
	command.Flags().StringVar(&f.html, "html", "", "also write a page that works offline to `FILE`")
	return command
}

func runReport(ctx context.Context, env *environment, f *reportFlags, args []string) error {
	if f.html == "-" {
		return errors.New("--html needs the name of a file")
	}
	j, err := newJob(env, &f.decodingFlags, args)
	if err != nil {
		return err
	}
	if err = j.protect("--html", f.html); err != nil {
		return err
	}
	builder := report.NewBuilder(report.Options{Zone: j.options.Zone, Timeline: f.html != ""})
	result, err := j.run(ctx, func(batch *model.Batch) error {
		builder.Add(batch)
		return nil
	})
	if err != nil {
		return failure{err}
	}
	j.summarize(result)
	if j.hasResult(result) {
		r := builder.Report(result.Logs, &result.Stats)
		if err = cmp.Or(f.print(env, r), writePage(env, f.html, r)); err != nil {
			return failure{err}
		}
	}
	return j.conclude(result)
}

func (f *reportFlags) print(env *environment, r *report.Report) error {
	if f.json {
		return r.WriteJSON(env.stdout)
	}
	colour := isTerminal(env.stdout) && env.getenv("NO_COLOR") == "" && env.getenv("TERM") != "dumb"
	return terminal.Write(env.stdout, r, colour)
}

func writePage(env *environment, path string, r *report.Report) error {
	if path == "" {
		return nil
	}
	out, err := openOutput(env, path)
	if err == nil {
		if err = page.Write(out, r); err == nil {
			err = out.commit()
		} else {
			out.discard()
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write the page: %w", err)
	}
	env.say("wrote " + path)
	return nil
}
