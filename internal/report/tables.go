package report

import (
	"cmp"
	"path"
	"slices"

	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/report/table"
)

// This file counts traces and events into the tables.

// tableID is an index into tables.counters.
type tableID int

const (
	// These count requests.
	causesTable tableID = iota
	clientsTable
	leasesTable
	// slowWebhooksTable counts calls, and operationsTable the blocks that are neither a request nor a call.
	slowWebhooksTable
	operationsTable
	// These count records.
	webhooksTable
	leaseFailuresTable
	messagesTable
	storageWarningsTable
	tableCount
)

type tables struct {
	counters [tableCount]table.Counter
	slowest  table.Longest[Request]
}

// rowFunc takes a row that something counts in, and the time that it counts with.
type rowFunc func(tableID, table.Key, model.Interval)

// rowsOfTrace names the rows of a trace on that server.
func rowsOfTrace(server string, t *model.Trace, count rowFunc) {
	r, whole := t.WholeRequest(), t.Whole()
	if t.Verdict.IsSecondary || t.Source == model.SourceStorage || (r != nil && r.IsStream) {
		return
	}
	for _, call := range t.WebhookCalls() {
		count(slowWebhooksTable, table.Key{Server: server, Name: webhookOf(call)}, call.Interval)
	}
	if r == nil {
		if t.Call == nil {
			count(operationsTable, table.Key{Server: server, Name: t.Root().Name}, whole)
		}
		return
	}
	count(causesTable, table.Key{Server: server, Cause: string(t.Verdict.Cause)}, whole)
	count(clientsTable, table.Key{Server: server, Name: r.Client()}, whole)
	// A list or a create names no lease.
	if r.Lease != "" && r.Name != "" {
		count(leasesTable, table.Key{Server: server, Name: path.Join(r.Namespace, r.Name), Kind: string(r.Lease)}, whole)
	}
}

func webhookOf(call *model.Item) string { return cmp.Or(call.Webhook.Name, call.Name) }

// rowOfEvent names the row of an event on that server, if it has one.
func rowOfEvent(server string, e *model.Event) (_ tableID, _ table.Key, hasRow bool) {
	switch {
	case e.Kind == model.WebhookFailure:
		return webhooksTable, table.Key{Server: server, ErrorType: string(e.ErrorType), Name: e.Webhook, Outcome: string(e.Outcome)}, true
	case e.Kind == model.LeaseFailure && !e.IsFirstStart:
		return leaseFailuresTable, table.Key{Server: server, ErrorType: string(e.ErrorType), Name: e.LeaseName, Webhook: e.LeaseWebhook}, true
	case e.Kind == "" && e.Server.IsStorage() && e.Severity == model.Warning:
		return storageWarningsTable, table.Key{Server: server, Name: table.Shape(e.Summary), Kind: e.Severity.String()}, true
	case e.Kind == "" || e.IsFailedStart || (e.Kind == model.ProcessStop && e.ErrorType != ""):
		return messagesTable, table.Key{Server: server, Name: table.Shape(e.Summary), Kind: e.Severity.String()}, true
	}
	return 0, table.Key{}, false
}

func (b *Builder) addTrace(s *server, t *model.Trace) {
	if t.Source == model.SourceBlock {
		s.Blocks++
	}
	if t.Verdict.IsSecondary {
		return // Its request counts once, with the server span.
	}
	id := t.ID.String()
	tallyOf := func(during model.Interval) table.Tally {
		length := table.Millis(during.Length())
		return table.Tally{Count: 1, First: b.TimeOf(during.Start), Last: b.TimeOf(during.End), Total: length, Longest: length, TraceID: id}
	}
	rowsOfTrace(s.Name, t, func(in tableID, key table.Key, during model.Interval) {
		one := tallyOf(during)
		b.tables.counters[in].Add(key, &one)
	})
	one := tallyOf(t.Whole())
	switch {
	case t.Request == nil:
	case t.Request.IsStream:
		s.Requests++
		b.streams++
		one.First = one.Last // It may have begun days before the log did.
	default:
		s.Requests++
		if b.tables.slowest.Admits(one.Longest) {
			b.tables.slowest.Add(one.Longest, new(b.RequestOf(t)))
		}
		if b.options.Filter.NeedsDiagnosis() {
			b.countDiagnosed(t)
		}
	}
	b.all.Add(&one)
}

// RequestOf returns the row of a trace.
func (b *Builder) RequestOf(t *model.Trace) Request {
	request := Request{
		Server: b.NameOf(t.Owner()), TraceID: t.ID.String(), Start: b.TimeOf(t.Whole().Start), Duration: table.Millis(t.Whole().Length()),
		Name: logtext.Keep(t.Root().Name, logtext.MaxName), Cause: string(t.Verdict.Cause), Detail: logtext.Keep(t.Verdict.Detail, logtext.MaxName),
	}
	if r := t.WholeRequest(); r != nil {
		request.Path, request.Client = logtext.Keep(r.Path, logtext.MaxMessage), logtext.Keep(r.Client(), logtext.MaxName)
		request.Webhooks = WebhookTimes(t)
	}
	if failure := t.WholeFailure(); failure != nil {
		request.ErrorType = string(failure.Type)
	}
	return request
}

// WebhookTimes returns what the first webhooks that a request called took, the slowest first.
func WebhookTimes(t *model.Trace) (times []WebhookTime) {
	const most = 32
	for _, call := range t.WebhookCalls() {
		name := logtext.Keep(webhookOf(call), logtext.MaxName)
		if i := slices.IndexFunc(times, func(w WebhookTime) bool { return w.Name == name }); i >= 0 {
			times[i].Count, times[i].Total = times[i].Count+1, times[i].Total+table.Millis(call.Length())
		} else if len(times) < most {
			times = append(times, WebhookTime{name, 1, table.Millis(call.Length())})
		}
	}
	slices.SortStableFunc(times, func(a, b WebhookTime) int { return cmp.Compare(b.Total, a.Total) })
	return times
}

func (b *Builder) addEvent(s *server, e *model.Event) {
	one := table.Tally{Count: 1, Example: e.Summary}
	if e.Time.Unix() > 0 {
		one.First = e.Time.In(b.options.Zone)
		one.Last = one.First
	}
	b.all.Add(&one)
	if incident.ProblemOf(e) == problem.UnknownErrors {
		b.unknownErrors.Add(table.Key{Name: table.Shape(e.Summary)}, &one)
	}
	if in, key, hasRow := rowOfEvent(s.Name, e); hasRow {
		b.tables.counters[in].Add(key, &one)
	}
}
