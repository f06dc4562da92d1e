package report

import (
	"fmt"
	"slices"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

func (b *Builder) findEtcdFailures(s *server) []Finding {
	total := s.total(trouble.EtcdFailure)
	if total.Count == 0 {
		return nil
	}
	rows, errorTypes := b.etcd.sorted(s.owns), model.Counts{}
	for _, row := range rows {
		errorTypes.Add(row.ErrorType, row.Count)
	}
	sum := &model.Incident{Kind: trouble.EtcdFailure, Count: total.Count, ErrorTypes: errorTypes, Servers: []*model.Server{{Service: s.Service}}}
	f := Finding{Kind: trouble.EtcdFailure, Severity: severityOfEtcdFailures(errorTypes, s.isStorage), Tally: *total}
	f.Title = b.title(sum, &f)
	f.cite("Error", regroup(rows, byErrorType))
	if len(rows) > 0 && len(rows) < total.Count && rows[0].ErrorType == string(model.ErrConnectionRefused) {
		f.Evidence = append(f.Evidence, "Connections were refused"+b.when(&rows[0].Tally)+". Each of the server's many connections logs its own line.")
	} else if len(rows) > 0 {
		f.Evidence = append(f.Evidence, "For example: "+quote(rows[0].Example))
	}
	b.explainEtcdFailures(&f, b.incidentsDuring(trouble.EtcdFailure, s, total), errorTypes)
	return []Finding{f}
}

func leaseError(key *Key) string {
	if key.Webhook != "" {
		return words(key.ErrorType) + " at webhook " + key.Webhook
	}
	return words(key.ErrorType)
}

func (b *Builder) findLeaseFailures(s *server) []Finding {
	total := s.total(trouble.LeaseFailure)
	if total.Count == 0 {
		return nil
	}
	f := newFinding(trouble.LeaseFailure, total, count(total.Count, "error")+" in taking or renewing a lease"+b.when(total))
	f.Next = leaseAdvice
	rows := b.leaseFailures.sorted(s.owns)
	f.setNames(&b.leaseFailures, regroup(rows, byName))
	f.cite("Error", regroup(rows, leaseError))
	return []Finding{f}
}

func (b *Builder) findFirstStart(s *server) []Finding {
	total := s.total(trouble.FirstStart)
	if total.Count == 0 {
		return nil
	}
	f := newFinding(trouble.FirstStart, total, fmt.Sprintf("%s%s: harmless, and usual at a first start", count(total.Count, "lease error"), b.when(total)))
	f.Evidence, f.isUsual = []string{"The server asked for its lease before it had created the kube-system namespace."}, f.Severity == Note
	if !f.isUsual {
		f.Title = fmt.Sprintf("The server found no kube-system for its lease %s%s", times(total.Count), b.when(total))
		f.Evidence = []string{"That is usual for a moment at a cluster's first start, but not for this long."}
		f.Next = "Check whether the server could write to etcd, and whether etcd started without its data."
	}
	return []Finding{f}
}

func (b *Builder) findTimeouts(s *server) []Finding {
	total := s.total(trouble.RequestTimeout)
	if total.Count == 0 {
		return nil
	}
	f := newFinding(trouble.RequestTimeout, total, count(total.Count, "request")+" timed out or lost the client"+b.when(total))
	f.Next = timeoutAdvice
	rows := slices.DeleteFunc(b.timeouts.sorted(s.owns), func(row *Row) bool { return row.Name == "" })
	f.setNames(&b.timeouts, rows)
	f.cite("Request", rows)
	return []Finding{f}
}

func (b *Builder) findFatalErrors(s *server) []Finding {
	total := s.total(trouble.FatalError)
	if total.Count == 0 {
		return nil
	}
	f := newFinding(trouble.FatalError, total, "The process logged "+count(total.Count, "fatal error")+b.when(total))
	f.Evidence, f.Next = []string{"First: " + quote(total.Example)}, fatalErrorAdvice
	return []Finding{f}
}

func (b *Builder) findOtherErrors(s *server) []Finding {
	total := s.total(trouble.OtherErrors)
	if total.Count == 0 {
		return nil
	}
	f := newFinding(trouble.OtherErrors, total, count(total.Count, "other error")+b.when(total))
	rows := b.messages.sorted(func(key *Key) bool { return s.owns(key) && key.Kind == "error" })
	if total.Count == 1 {
		f.Evidence = []string{quote(total.Example)}
	} else if len(rows) > 0 {
		f.Evidence = []string{fmt.Sprintf("%s like this: %s", number(rows[0].Count), quote(rows[0].Example))}
	}
	return []Finding{f}
}
