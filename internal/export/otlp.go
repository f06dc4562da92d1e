package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"

	"github.com/klogtrace/klogtrace/internal/logtext"
)

const (
	// maxEndpointWarnings bounds the warnings of an endpoint that words each one differently.
	maxEndpointWarnings = 10
	// maxEndpointText is how much of an endpoint's text is shown.
	maxEndpointText = 1000
)

// OTLPOptions configure NewOTLP.
type OTLPOptions struct {
	// TracesTo and LogsTo are nil for a signal that is not sent.
	TracesTo, LogsTo *Target
	RetryFor         time.Duration
	Version          string
	// Warn takes what the user should know though the export goes on.
	Warn func(string)
	// Now tells which data is old, and OldDataAdvice ends the warning about it.
	Now           func() time.Time
	OldDataAdvice string
}

// otlp sends one request at a time, so a batch is delivered when its call returns.
type otlp struct {
	OTLPOptions
	traces, logs client
	// logsRefused is set once the endpoint has said that it takes no logs.
	logsRefused      bool
	saidOld          bool
	endpointWarnings map[string]bool
	// rejected counts the items that the endpoint left out of requests that it took.
	rejected        int64
	rejectionReason string
}

// NewOTLP returns a Sink that sends to the targets, each batch as one request.
func NewOTLP(ctx context.Context, options OTLPOptions) (Sink, error) {
	s := &otlp{OTLPOptions: options, endpointWarnings: map[string]bool{}}
	var err error
	if s.traces, err = s.connect(ctx, s.TracesTo); err != nil {
		return nil, err
	}
	if s.logs, err = s.connect(ctx, s.LogsTo); err != nil {
		return nil, errors.Join(err, s.Close(ctx))
	}
	return s, nil
}

func (s *otlp) connect(ctx context.Context, target *Target) (client, error) {
	if target == nil {
		return nil, nil
	}
	userAgent := fmt.Sprintf("klogtrace/%s (%s/%s)", s.Version, runtime.GOOS, runtime.GOARCH)
	c, err := newClient(ctx, target, userAgent, s.warnOfEndpoint)
	if err != nil {
		return nil, fmt.Errorf("cannot send to %s: %w", target, err)
	}
	return c, nil
}

func (s *otlp) Traces(ctx context.Context, traces ptrace.Traces) error {
	if s.traces == nil {
		return nil
	}
	response, err := send(ctx, s, s.TracesTo, s.traces.exportTraces, ptraceotlp.NewExportRequestFromTraces(traces))
	if err != nil {
		return fmt.Errorf("cannot send traces to %s: %w", s.TracesTo, err)
	}
	s.notePartialSuccess(response.PartialSuccess().RejectedSpans(), response.PartialSuccess().ErrorMessage())
	s.warnIfOld(func(limit pcommon.Timestamp) bool { return hasOlderSpan(traces, limit) })
	return nil
}

func (s *otlp) Logs(ctx context.Context, logs plog.Logs) error {
	if s.logs == nil || s.logsRefused {
		return nil
	}
	response, err := send(ctx, s, s.LogsTo, s.logs.exportLogs, plogotlp.NewExportRequestFromLogs(logs))
	if isUnsupported(err) && s.traces != nil {
		s.logsRefused = true
		s.Warn(fmt.Sprintf("%s takes no logs (Jaeger, for one, does not), so only traces are sent", s.LogsTo))
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot send logs to %s: %w", s.LogsTo, err)
	}
	s.notePartialSuccess(response.PartialSuccess().RejectedLogRecords(), response.PartialSuccess().ErrorMessage())
	s.warnIfOld(func(limit pcommon.Timestamp) bool { return hasOlderRecord(logs, limit) })
	return nil
}

// send delivers one request, with retries and the target's time limit on each attempt.
func send[Request, Response any](
	ctx context.Context, s *otlp, target *Target, export func(context.Context, Request) (Response, error), request Request,
) (Response, error) {
	return retry(ctx, s.RetryFor, s.Warn, func() (Response, error) {
		if target.timeout == 0 {
			return export(ctx, request)
		}
		limited, cancel := context.WithTimeout(ctx, target.timeout)
		defer cancel()
		return export(limited, request)
	})
}

// notePartialSuccess takes a message without a rejected item as a warning, as OTLP defines it.
func (s *otlp) notePartialSuccess(rejected int64, message string) {
	message = endpointText(message)
	if rejected > 0 {
		s.rejected += rejected
		s.rejectionReason = cmp.Or(message, s.rejectionReason)
	} else if message != "" {
		s.warnOfEndpoint("the endpoint warns: " + message)
	}
}

func (s *otlp) warnOfEndpoint(warning string) {
	if s.endpointWarnings[warning] || len(s.endpointWarnings) > maxEndpointWarnings {
		return
	}
	s.endpointWarnings[warning] = true
	if len(s.endpointWarnings) > maxEndpointWarnings {
		warning = "the endpoint has more warnings, which are not shown"
	}
	s.Warn(warning)
}

func (s *otlp) Close(context.Context) error {
	var errs []error
	if s.rejected > 0 {
		errs = append(errs, fmt.Errorf("the endpoint rejected %d span(s) or record(s): %s", s.rejected, cmp.Or(s.rejectionReason, "it gave no reason")))
	}
	for _, c := range []client{s.traces, s.logs} {
		if c != nil {
			errs = append(errs, c.close())
		}
	}
	return errors.Join(errs...)
}

// endpointText makes what an endpoint said fit for a message.
func endpointText(text string) string {
	return logtext.Printable(logtext.Shorten(strings.TrimSpace(text), maxEndpointText))
}
