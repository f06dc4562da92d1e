package report

import (
	"cmp"
	"path"

	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/report/table"
)

// This file counts traces and events into the tables.

type tables struct {
	// These count requests, but operations, which counts all other blocks.
	causes, slowWebhooks, leases, clients, operations table.Counter
	slowest                                           table.Longest[Request]
	// These count records.
	webhooks, leaseFailures, messages, storageWarnings table.Counter
}

func (b *Builder) addTrace(s *server, t *model.Trace) {
	if t.Source == model.SourceBlock {
		s.Blocks++
	}
	whole := t.Whole()
	length := table.Millis(whole.Length())
	one := table.Tally{Count: 1, First: b.TimeOf(whole.Start), Last: b.TimeOf(whole.End), Total: length, Longest: length, TraceID: t.ID.String()}
	switch {
	case t.Verdict.IsSecondary:
		return // Its request counts once, with the server span.
	case t.Source == model.SourceStorage:
	case t.Request == nil:
		name := t.Root().Name
		if webhook := t.Root().Webhook; webhook != nil {
			name = cmp.Or(webhook.Name, name)
		}
		b.tables.operations.Add(table.Key{Server: s.Name, Name: name}, &one)
	case t.Request.IsStream:
		s.Requests++
		b.streams++
		one.First = one.Last // It may have begun days before the log did.
	default:
		s.Requests++
		b.addRequest(s, t, &one)
	}
	b.all.Add(&one)
}

func (b *Builder) addRequest(s *server, t *model.Trace, one *table.Tally) {
	r, tables := t.WholeRequest(), &b.tables
	tables.causes.Add(table.Key{Server: s.Name, Cause: string(t.Verdict.Cause)}, one)
	tables.clients.Add(table.Key{Server: s.Name, Name: r.Client()}, one)
	if t.Verdict.Cause == model.CauseWebhook {
		tables.slowWebhooks.Add(table.Key{Server: s.Name, Cause: string(t.Verdict.Cause), Name: t.Culprit()}, one)
	}
	// A list or a create names no lease.
	if r.Lease != "" && r.Name != "" {
		tables.leases.Add(table.Key{Server: s.Name, Name: path.Join(r.Namespace, r.Name), Kind: string(r.Lease)}, one)
	}
	if tables.slowest.Admits(one.Longest) {
		tables.slowest.Add(one.Longest, new(b.RequestOf(t)))
	}
}

// RequestOf returns the row of a trace.
func (b *Builder) RequestOf(t *model.Trace) Request {
	request := Request{
		Server: b.NameOf(t.Owner()), TraceID: t.ID.String(), Start: b.TimeOf(t.Whole().Start), Duration: table.Millis(t.Whole().Length()),
		Name: logtext.Keep(t.Root().Name, logtext.MaxName), Cause: string(t.Verdict.Cause), Detail: logtext.Keep(t.Verdict.Detail, logtext.MaxName),
	}
	if r := t.WholeRequest(); r != nil {
		request.Path, request.Client = logtext.Keep(r.Path, logtext.MaxMessage), logtext.Keep(r.Client(), logtext.MaxName)
	}
	if failure := t.WholeFailure(); failure != nil {
		request.ErrorType = string(failure.Type)
	}
	return request
}

func (b *Builder) addEvent(s *server, e *model.Event) {
	one := table.Tally{Count: 1, Example: e.Summary}
	if e.Time.Unix() > 0 {
		one.First = e.Time.In(b.options.Zone)
		one.Last = one.First
	}
	b.all.Add(&one)

	switch tables := &b.tables; {
	case e.Kind == model.WebhookFailure:
		tables.webhooks.Add(table.Key{Server: s.Name, ErrorType: string(e.ErrorType), Name: e.Webhook, Outcome: string(e.Outcome)}, &one)
	case e.Kind == model.LeaseFailure && !e.IsFirstStart:
		tables.leaseFailures.Add(table.Key{Server: s.Name, ErrorType: string(e.ErrorType), Name: e.LeaseName, Webhook: e.LeaseWebhook}, &one)
	case e.Kind == "" && e.Server.IsStorage() && e.Severity == model.Warning:
		tables.storageWarnings.Add(table.Key{Server: s.Name, Name: table.Shape(e.Summary), Kind: e.Severity.String()}, &one)
	case e.Kind == "" || e.IsFailedStart || (e.Kind == model.ProcessStop && e.ErrorType != ""):
		tables.messages.Add(table.Key{Server: s.Name, Name: table.Shape(e.Summary), Kind: e.Severity.String()}, &one)
	}
}
