package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/filter"
	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/input"
	"github.com/klogtrace/klogtrace/internal/model"
)

// decodingFlags are the flags that all commands have.
type decodingFlags struct {
	settings stream.Settings
	resource []string
	// filter is registered only by the commands that have it.
	filter filter.Flags
}

func (f *decodingFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.settings.Timezone, "timezone", "", "the server's time `ZONE`, such as Europe/Berlin (default: what the log shows, else UTC)")
	flags.IntVar(&f.settings.Year, "year", 0, "take year `N` for the first line (default: what the log shows, else the latest possible)")
	flags.StringVar(&f.settings.MinSeverity, "min-severity", stream.DefaultMinSeverity, "keep ordinary entries from this `LEVEL` up: info, warning, error or fatal")
	f.settings.MinDuration = flags.Duration("min-duration", stream.DefaultMinDuration, "make a span of an audit event or request line that took this `TIME` or longer")
	flags.StringArrayVar(&f.resource, "resource", nil, "set the resource attribute `k=v`; may be repeated")
}

// job is the reading that all commands do: find the files, decode them, diagnose the spans.
type job struct {
	env     *environment
	options stream.Options
	// minDuration is that of the flag. The one in options may be lower.
	minDuration time.Duration
	files       []input.File
	// problems holds what could not be found or opened.
	problems []error
	// adjust, if set, changes each batch before it is diagnosed.
	adjust func(*model.Batch)
	// observe, if set, is shown each batch before it is diagnosed.
	observe func(*model.Batch)
	// isLive passes on what a slow pipe gives at once, though later lines might change its verdict.
	isLive bool
	// isInterrupted is set if a signal ended standard input while it was being copied.
	isInterrupted bool
	// filter is for the command to apply to each diagnosed batch.
	filter *filter.Filter
}

// newJob checks the flags and finds the files.
func newJob(env *environment, flags *decodingFlags, args []string) (*job, error) {
	flags.settings.Resource = map[string]string{}
	for _, pair := range flags.resource {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("--resource must be KEY=VALUE, not %q", pair)
		}
		flags.settings.Resource[key] = value
	}
	options, err := flags.settings.Options()
	if wrong, ok := errors.AsType[*stream.SettingError](err); ok {
		return nil, fmt.Errorf("--%s %s", strings.ReplaceAll(wrong.Key, "_", "-"), wrong.Problem)
	}
	options.Now, options.CountRequests = env.now, true
	j := &job{env: env, options: options, minDuration: options.MinDuration}
	// What is shown must not change what is found, so all slow requests are read.
	j.options.MinDuration = min(j.minDuration, model.SlowRequest)
	if j.filter, err = filter.New(flags.filter, options.Zone); err != nil {
		return nil, err
	}
	j.files, j.problems = input.Find(args)
	if len(j.files) == 0 && len(j.problems) > 0 {
		return nil, j.conclude(&outcome{})
	}
	return j, nil
}

// outcome is what a job read.
type outcome struct {
	input.Result
	stalls int
	found  foundCounts
}

// foundCounts counts what was sent of incidents, with their pauses, heavy clients and refusals.
type foundCounts struct{ spans, records int }

// run gives each diagnosed batch to use, which may keep it. Any part of it may
// be empty. A stall comes after the requests that it held up.
func (j *job) run(ctx context.Context, use func(*model.Batch) error) (*outcome, error) {
	result, hiddenSpans := &outcome{}, int64(0)
	replay := incident.NewReplay(func(batch *model.Batch) error {
		result.stalls += len(batch.Stalls)
		hiddenSpans += j.hideFastRequests(batch)
		return use(batch)
	})
	reader := &input.Reader{Options: j.options, Stdin: j.env.stdin, Warn: j.env.say, Emit: func(batch *model.Batch) error {
		if j.adjust != nil {
			j.adjust(batch)
		}
		if j.observe != nil {
			j.observe(batch)
		}
		return replay.Add(batch)
	}}
	if j.isLive {
		reader.Idle = replay.Drain
	}
	var err error
	if result.Result, err = j.read(ctx, reader); err != nil {
		return nil, err
	}
	result.IsInterrupted = result.IsInterrupted || j.isInterrupted
	err = replay.Finish()
	result.Stats.Spans -= hiddenSpans
	return result, err
}

// hidesSome reports whether the flags may leave out a slow request.
func (j *job) hidesSome() bool { return j.filter.IsSet() || j.minDuration > j.options.MinDuration }

// hideFastRequests takes out the audit events and request lines below --min-duration, and returns how many spans they had.
func (j *job) hideFastRequests(batch *model.Batch) (spans int64) {
	if j.minDuration <= j.options.MinDuration {
		return 0
	}
	// A request goes with its server span, so that it keeps exactly one.
	isHidden := map[*model.Trace]bool{}
	for _, t := range batch.Traces {
		if t.Request != nil && !t.Verdict.IsSecondary && t.Source != model.SourceBlock && t.Whole().Length() < j.minDuration {
			isHidden[t] = true
		}
		t.Others = slices.DeleteFunc(t.Others, func(other *model.Trace) bool {
			isHidden[other] = isHidden[t] || other.Root().Length() < j.minDuration
			return isHidden[other]
		})
	}
	batch.Traces = slices.DeleteFunc(batch.Traces, func(t *model.Trace) bool {
		if isHidden[t] {
			spans += int64(len(t.Items))
		}
		return isHidden[t]
	})
	return spans
}

func (j *job) read(ctx context.Context, reader *input.Reader) (input.Result, error) {
	if j.isInterrupted {
		ctx = context.WithoutCancel(ctx)
	}
	readsStdin := j.readsStdin()
	if readsStdin && isTerminal(j.env.stdin) {
		j.env.say("reading standard input; paste a log and end it with Ctrl-D, or name a file")
	} else if isTerminal(j.env.stderr) {
		var total int64
		for _, file := range j.files {
			if !readsStdin {
				total += file.Info.Size()
			}
		}
		defer showProgress(j.env.stderr, &reader.BytesRead, total)()
	}
	return reader.Read(ctx, j.files)
}

// outputContext returns the context for writing. A signal only ends a pipe: what it gave is still written.
func (j *job) outputContext(ctx context.Context) context.Context {
	if j.isInterrupted || input.HasPipe(j.files, j.env.stdin) {
		return context.WithoutCancel(ctx)
	}
	return ctx
}

func (j *job) readsStdin() bool {
	return slices.ContainsFunc(j.files, func(file input.File) bool { return file.Path == input.StdinName })
}
