package report

import (
	"cmp"
	"path"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

// tallyOf counts one span.
func (b *Builder) tallyOf(during model.Interval, id model.TraceID) Tally {
	length := Millis(during.Length())
	return Tally{Count: 1, First: b.timeOf(during.Start), Last: b.timeOf(during.End), Total: length, Longest: length, TraceID: id.String()}
}

func (b *Builder) addTrace(s *server, t *model.Trace) {
	if t.Source == model.SourceBlock {
		s.Blocks++
	}
	one := b.tallyOf(t.Whole(), t.ID)
	switch {
	case t.Verdict.IsSecondary:
		return // Its request counts once, with the server span.
	case t.Source == model.SourceStorage:
		b.keepOperation(s, t, &one)
	case t.Request == nil:
		b.addOperation(s, t, &one)
	case t.Request.IsStream:
		s.Requests++
		b.streams++
		one.First = one.Last // It may have begun days before the log did.
	default:
		s.Requests++
		b.addRequest(s, t, &one)
	}
	b.all.add(&one)
}

// webhookCall is the Kind of an operation that calls a webhook.
const webhookCall = "webhook"

// addOperation takes background work, or a call that a request will link to.
func (b *Builder) addOperation(s *server, t *model.Trace, one *Tally) {
	name, kind := t.Root().Name, ""
	if webhook := t.Root().Webhook; webhook != nil {
		name, kind = cmp.Or(webhook.Name, name), webhookCall
	}
	s.total(trouble.SlowOperations).add(one)
	b.operations.add(Key{Server: s.Name, Name: name, Kind: kind}, one)
	b.keepOperation(s, t, one)
}

func (b *Builder) addRequest(s *server, t *model.Trace, one *Tally) {
	root, r, cause := t.Root(), t.WholeRequest(), string(t.Verdict.Cause)
	if t.Verdict.Detail == model.DetailPaused {
		s.paused++
	}
	if r.Lease == model.LeaseLeaderElection && one.Longest > b.renewal.Longest {
		b.renewal = Row{Key{Name: keep(cmp.Or(r.Name, r.Client()), maxName)}, *one}
	}
	s.total(trouble.SlowRequests).add(one)
	b.causes.add(Key{Server: s.Name, Cause: cause}, one)
	b.culprits.add(Key{Server: s.Name, Cause: cause, Name: t.Culprit()}, one)
	b.clients.add(Key{Server: s.Name, Name: r.Client()}, one)
	// A list or a create names no lease.
	if r.Lease != "" && r.Name != "" {
		b.leases.add(Key{Server: s.Name, Name: path.Join(r.Namespace, r.Name), Kind: string(r.Lease)}, one)
	}
	// A request with a status has an event of its own if it failed.
	if root.Failure != nil && r.Status == 0 {
		s.total(trouble.FailedRequests).add(one)
		b.failed.add(Key{Server: s.Name, ErrorType: string(root.Failure.Type)}, one)
	}
	b.keepRequest(s, t, one)
}
