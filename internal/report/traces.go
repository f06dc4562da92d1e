package report

import (
	"cmp"
	"path"

	"github.com/klogtrace/klogtrace/internal/model"
)

// tallyOf counts one span.
func (b *Builder) tallyOf(during model.Interval, id model.TraceID) Tally {
	length := Millis(during.Length())
	return Tally{Count: 1, First: b.timeOf(during.Start), Last: b.timeOf(during.End), Total: length, Longest: length, TraceID: id.String()}
}

func (b *Builder) addTrace(s *server, t *model.Trace) {
	one := b.tallyOf(t.Root().Interval, t.ID)
	s.Blocks++
	switch {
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

// addOperation takes background work, or a call that a request will link to.
func (b *Builder) addOperation(s *server, t *model.Trace, one *Tally) {
	name := t.Root().Name
	if webhook := t.Root().Webhook; webhook != nil {
		name = cmp.Or(webhook.Name, name)
	}
	s.total(SlowOperations).add(one)
	b.operations.add(Key{Server: s.Name, Name: name}, one)
	b.keepOperation(s, t, one)
}

func (b *Builder) addRequest(s *server, t *model.Trace, one *Tally) {
	root, r, cause := t.Root(), t.Request, string(t.Verdict.Cause)
	client, culprit := clientOf(r), root.Name
	if t.Verdict.Cause == model.CauseWebhook {
		culprit = cmp.Or(t.Verdict.Detail, culprit)
	}

	s.total(SlowRequests).add(one)
	b.causes.add(Key{Server: s.Name, Cause: cause}, one)
	b.culprits.add(Key{Server: s.Name, Cause: cause, Name: culprit}, one)
	b.clients.add(Key{Server: s.Name, Name: client}, one)
	// A list or a create names no lease.
	if r.Lease != "" && r.Name != "" {
		b.leases.add(Key{Server: s.Name, Name: path.Join(r.Namespace, r.Name), Kind: string(r.Lease)}, one)
	}
	if root.Failure != nil {
		s.total(FailedRequests).add(one)
		b.failed.add(Key{Server: s.Name, ErrorType: string(root.Failure.Type)}, one)
	}
	b.keepRequest(s, t, one)
}

func clientOf(r *model.Request) string { return cmp.Or(r.Program, r.ClientAddress, "unknown") }
