package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/klogtrace/klogtrace/internal/export"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/traffic"
	"github.com/klogtrace/klogtrace/internal/version"
)

type convertFlags struct {
	decodingFlags
	otlp       export.Flags
	output     string
	signal     string
	retryFor   time.Duration
	shiftToNow bool
}

func newConvertCommand(env *environment) *cobra.Command {
	var f convertFlags
	command := &cobra.Command{
		Use:   "convert [flags] [FILE|DIR|-]...",
		Short: "Convert saved logs to OTLP traces and logs",
		Long: `Convert saved logs to OTLP traces and logs.

The format of each file is detected. With no argument, standard input is read.
The standard OTEL_EXPORTER_OTLP_* variables apply; flags win over them.`,
		Example: `  klogtrace convert apiserver.log --output traces.jsonl
  kubectl -n kube-system logs kube-apiserver-cp1 | klogtrace convert --endpoint http://localhost:4318`,
		RunE: func(command *cobra.Command, args []string) error { return convert(command.Context(), env, &f, args) },
	}
	f.register(command)
	registerFilters(command, &f.filter)
	flags := command.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "write OTLP JSON lines to `FILE` (default: standard output)")
	flags.StringVar(&f.signal, "signal", "all", "convert only the signal `S`: traces, logs or all")
	flags.BoolVar(&f.shiftToNow, "shift-to-now", false, "move all times so that the log ends now, under new IDs")
	flags.StringVar(&f.otlp.Endpoint, "endpoint", "", "send OTLP to `URL` instead")
	flags.StringVar(&f.otlp.Protocol, "protocol", "", "send by protocol `P`: grpc, http/protobuf or http/json (default http/protobuf)")
	flags.StringArrayVar(&f.otlp.Headers, "header", nil, "send the header `k=v`; may be repeated")
	flags.StringVar(&f.otlp.CAFile, "ca-file", "", "trust the certificate authority in `FILE`")
	flags.StringVar(&f.otlp.CertFile, "cert-file", "", "present the client certificate in `FILE`")
	flags.StringVar(&f.otlp.KeyFile, "key-file", "", "the client certificate's key, in `FILE`")
	flags.DurationVar(&f.retryFor, "retry-for", export.DefaultRetryFor, "how long to try one batch again before giving up")
	return command
}

func convert(ctx context.Context, env *environment, f *convertFlags, args []string) error {
	endpoint, err := f.otlpOptions(env)
	if err != nil {
		return err
	}
	j, err := newJob(env, &f.decodingFlags, args)
	if err != nil {
		return err
	}
	if err = j.protect("--output", f.output); err != nil {
		return err
	}
	if f.shiftToNow {
		cleanUp, err := j.shiftToNow(ctx)
		defer cleanUp()
		if err != nil {
			return failure{err}
		}
	}
	out, err := openOutput(env, f.output, j.privacy())
	if err != nil {
		return failure{fmt.Errorf("cannot write the output: %w", err)}
	}
	result, err := f.convertTo(ctx, j, endpoint, out)
	if err == nil && j.hasResult(result) {
		err = out.commit()
	} else {
		out.discard()
	}
	if err != nil {
		return failure{err}
	}
	j.summarize(result)
	env.sayWhatPassed(j.filter)
	return j.conclude(result)
}

// convertTo runs the job into the endpoint, or into out if there is none.
func (f *convertFlags) convertTo(ctx context.Context, j *job, endpoint export.OTLPOptions, out io.Writer) (*outcome, error) {
	outCtx := j.outputContext(ctx)
	j.isLive = true
	sink, err := openSink(outCtx, endpoint, out)
	if err != nil {
		return nil, err
	}
	s := &sender{sink: sink, signal: f.signal, hasSizeLimit: endpoint.TracesTo != nil || endpoint.LogsTo != nil, warn: endpoint.Warn}
	var sent *sentSpans
	if j.hidesSome() {
		sent = newSentSpans()
	}
	var reporter traffic.Reporter
	j.observe = func(batch *model.Batch) { reporter.Add(batch.Served) }
	result, err := j.run(ctx, func(batch *model.Batch) error {
		s.words.Learn(batch)
		j.filter.Apply(batch)
		sent.add(batch)
		if err := s.send(outCtx, batch); err != nil {
			return err
		}
		return s.sendTraffic(outCtx, reporter.Take(), j.filter)
	})
	if err == nil {
		reporter.Flush()
		err = s.sendTraffic(outCtx, reporter.Take(), j.filter)
		result.found = s.found
	}
	return result, cmp.Or(err, sink.Close(outCtx))
}

// otlpOptions checks the flags about the output. Both targets are nil if JSON is to be written.
func (f *convertFlags) otlpOptions(env *environment) (options export.OTLPOptions, err error) {
	options = export.OTLPOptions{RetryFor: f.retryFor, Version: version.String(), Warn: env.say, Now: env.now, OldDataAdvice: f.oldDataAdvice()}
	switch {
	case f.signal != "all" && f.signal != "traces" && f.signal != "logs":
		return options, fmt.Errorf("--signal must be traces, logs or all, not %q", f.signal)
	case f.output != "" && f.otlp.Endpoint != "":
		return options, errors.New("--output and --endpoint cannot be used together")
	case f.retryFor < 0:
		return options, errors.New("--retry-for must not be negative")
	case f.output != "":
		return options, nil
	}
	if f.signal != "logs" {
		if options.TracesTo, err = export.NewTarget("traces", &f.otlp, env.getenv); err != nil {
			return options, err
		}
	}
	if f.signal != "traces" {
		if options.LogsTo, err = export.NewTarget("logs", &f.otlp, env.getenv); err != nil {
			return options, err
		}
	}
	switch sends := options.TracesTo != nil || options.LogsTo != nil; {
	case !sends && (f.otlp.Protocol != "" || len(f.otlp.Headers) > 0):
		return options, errors.New("--protocol and --header need --endpoint")
	case sends && f.signal == "all" && options.LogsTo == nil:
		env.say("the environment names an endpoint for traces only, so no logs are sent")
	case sends && f.signal == "all" && options.TracesTo == nil:
		env.say("the environment names an endpoint for logs only, so no traces are sent")
	}
	return options, nil
}

func (f *convertFlags) oldDataAdvice() string {
	if f.shiftToNow {
		return "--shift-to-now moves only the log's end to the present, so send a shorter part"
	}
	return "--shift-to-now moves the log to the present"
}

func openSink(ctx context.Context, endpoint export.OTLPOptions, out io.Writer) (export.Sink, error) {
	if endpoint.TracesTo != nil || endpoint.LogsTo != nil {
		return export.NewOTLP(ctx, endpoint)
	}
	return export.NewJSONLines(out), nil
}
