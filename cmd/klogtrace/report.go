package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/report"
	"github.com/klogtrace/klogtrace/internal/report/census"
	"github.com/klogtrace/klogtrace/internal/report/markdown"
	"github.com/klogtrace/klogtrace/internal/report/page"
	"github.com/klogtrace/klogtrace/internal/report/sample"
	"github.com/klogtrace/klogtrace/internal/report/table"
	"github.com/klogtrace/klogtrace/internal/report/terminal"
)

type reportFlags struct {
	decodingFlags
	json, markdown bool
	by             []string
	html           string
	top            int
	all            bool
	failOn         string
}

func newReportCommand(env *environment) *cobra.Command {
	var f reportFlags
	command := &cobra.Command{
		Use:   "report [flags] [FILE|DIR|-]...",
		Short: "Say what happened to the control plane",
		Long: `Say what happened to the control plane: the verdict, the order of events, the findings
and short tables, on about one screen.

The format of each file is detected. With no argument, standard input is read.
Times are shown in UTC, or in the zone that --timezone names.`,
		Example: `  klogtrace report apiserver.log
  klogtrace report logs/ --since 14:05 --until 14:10 --where apiserver.request.namespace=shop
  klogtrace report audit.log --by user --by verb
  kubectl -n kube-system logs kube-apiserver-cp1 | klogtrace report --html report.html`,
		RunE: func(command *cobra.Command, args []string) error {
			if (f.top < 1 || f.top > table.MaxRows) && command.Flags().Changed("top") {
				return fmt.Errorf("--top must be from 1 to %d", table.MaxRows)
			}
			return runReport(command.Context(), env, &f, args)
		},
	}
	f.register(command)
	registerFilters(command, &f.filter)
	command.Flags().BoolVar(&f.json, "json", false, "print JSON instead of text")
	command.Flags().BoolVar(&f.markdown, "markdown", false, "print Markdown for a ticket or a post-mortem instead of text")
	command.MarkFlagsMutuallyExclusive("json", "markdown")
	command.Flags().StringSliceVar(&f.by, "by", nil, "count all requests by `WHAT`: "+strings.Join(wayNames(), ", ")+"; may be repeated (default: user and resource)")
	command.Flags().StringVar(&f.html, "html", "", "also write a page that works offline to `FILE`")
	command.Flags().IntVar(&f.top, "top", 0, "print every table, with `N` rows (default: 3 rows, and the tables that fit)")
	command.Flags().BoolVar(&f.all, "all", false, "print every finding with its evidence, and every table")
	command.Flags().StringVar(&f.failOn, "fail-on", "", "exit with code 3 if a finding is of this `SEVERITY` or graver: warning or critical")
	return command
}

func runReport(ctx context.Context, env *environment, f *reportFlags, args []string) error {
	if f.html == "-" {
		return errors.New("--html needs the name of a file")
	}
	if f.failOn != "" && f.failOn != model.HarmWarning.String() && f.failOn != model.HarmCritical.String() {
		return fmt.Errorf("--fail-on must be warning or critical, not %q", f.failOn)
	}
	ways, err := f.ways()
	if err != nil {
		return err
	}
	j, err := newJob(env, &f.decodingFlags, args)
	if err != nil {
		return err
	}
	if err = j.protect("--html", f.html); err != nil {
		return err
	}
	var builder *report.Builder
	var sampler *sample.Sampler
	result, err := j.runOnOneClock(ctx, func() func(*model.Batch) {
		builder = report.NewBuilder(report.Options{Zone: j.options.Zone, Rows: f.top, Filter: j.filter, By: ways})
		j.observe, j.options.DescribeRequests = builder.AddInput, j.filter.NeedsDescriptions()
		if f.html != "" {
			sampler = sample.NewSampler(builder)
		}
		return func(batch *model.Batch) {
			if builder.Add(batch); sampler != nil {
				sampler.Add(batch)
			}
		}
	})
	if err != nil {
		return failure{err}
	}
	if !j.hasResult(result) {
		j.summarize(result)
		return j.conclude(result)
	}
	builder.AddLacking(result.Lacking)
	r := builder.Report(result.Logs, &result.Stats)
	if len(ways) > 0 && result.Stats.Requests == 0 {
		env.say("--by needs an audit log, or the request lines of -v=3: these logs tell only of slow requests")
	}
	if f.json {
		j.summarize(result)
	} else {
		// The text itself says what was read.
		j.saySkipped(&result.Stats)
		j.sayDamage(&result.Stats)
	}
	if f.json || j.filter.MatchedNothing() {
		env.sayWhatPassed(j.filter)
	}
	if err = cmp.Or(f.print(env, r), writePage(j, f.html, r, sampler)); err != nil {
		return failure{err}
	}
	return cmp.Or(j.conclude(result), f.check(r))
}

func wayNames() (names []string) {
	for _, by := range census.Ways {
		names = append(names, string(by))
	}
	return names
}

// ways checks the values of --by.
func (f *reportFlags) ways() (ways []census.By, err error) {
	for _, name := range f.by {
		switch by := census.By(name); {
		case !slices.Contains(census.Ways, by):
			return nil, fmt.Errorf("--by must be one of %s, not %q", strings.Join(wayNames(), ", "), name)
		case !slices.Contains(ways, by):
			ways = append(ways, by)
		}
	}
	return ways, nil
}

func (f *reportFlags) print(env *environment, r *report.Report) error {
	switch {
	case f.markdown:
		return markdown.Write(env.stdout, r, markdown.Options{Rows: f.top, All: f.all})
	case !f.json:
		return terminal.Write(env.stdout, r, terminal.Options{Screen: env.screen(), Rows: f.top, All: f.all, IsTrafficWanted: len(f.by) > 0})
	case f.top > 0:
		r = r.Top(f.top)
	}
	return r.WriteJSON(env.stdout)
}

// check returns errFound if the report has a finding that --fail-on names.
func (f *reportFlags) check(r *report.Report) error {
	for i := range r.Findings {
		if severity := r.Findings[i].Severity; f.failOn != "" && (severity == model.HarmCritical || severity.String() == f.failOn) {
			return errFound
		}
	}
	return nil
}

func writePage(j *job, path string, r *report.Report, sampler *sample.Sampler) error {
	if path == "" {
		return nil
	}
	out, err := openOutput(j.env, path, j.privacy())
	if err == nil {
		if err = page.Write(out, r, sampler.Sample(r)); err == nil {
			err = out.commit()
		} else {
			out.discard()
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write the page: %w", err)
	}
	j.env.say("wrote " + path)
	return nil
}
