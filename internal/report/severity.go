package report

import (
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

const (
	// graveStall is half the time for which leader election goes on trying to renew, by default.
	graveStall = Millis(5 * time.Second)
	// graveRequest is twice the latency objective of Kubernetes for a call on one object.
	graveRequest = Millis(2 * time.Second)
	// graveWork is the length from which etcd itself calls a sync slow.
	graveWork = Millis(time.Second)
	// A few failures are part of any cluster's day. A run of them is a warning.
	runOfFailures = 3
	// runOfRejections is the same for failures that any client on the network can cause.
	runOfRejections = 20
	// manyErrors is how many ordinary errors deserve a warning.
	manyErrors = 100
	// firstStartWithin is how long a new server may take to create kube-system.
	firstStartWithin = 10 * time.Second
)

// severityOfTally goes by harm: critical where the control plane, or a part of it, could not do its work.
// It holds for findings and incidents alike.
func severityOfTally(kind trouble.Kind, t *Tally) Severity {
	switch kind {
	case trouble.StartFailure, trouble.FatalError, trouble.StorageFull, trouble.EncryptionFailure, trouble.LeaderElectionLost,
		trouble.WebhookFailedClosed, trouble.ConversionFailed:
		return Critical
	case trouble.StorageStall, trouble.ServerPaused:
		return criticalIf(t.Total >= graveStall)
	case trouble.SlowRequests, trouble.SlowOperations:
		return warningIf(t.Longest >= graveRequest)
	case trouble.SlowStorage:
		return warningIf(t.Longest >= graveWork)
	case trouble.AuthenticationFailure:
		return warningIf(t.Count >= runOfRejections)
	case trouble.AggregatedAPIFailure, trouble.WatchCacheFailure, trouble.OtherTrouble, trouble.ServerErrors, trouble.Throttling:
		return warningIf(t.Count >= runOfFailures)
	case trouble.OtherErrors:
		return warningIf(t.Count >= manyErrors)
	case trouble.FirstStart:
		return warningIf(t.Last.Sub(t.First) > firstStartWithin)
	case trouble.WebhookCanceled, trouble.WebhookRejected:
		return Note
	}
	return Warning
}

// severityOf adds what only an incident shows.
func severityOf(i *model.Incident) Severity {
	switch {
	case i.IsAtStart:
		return Note
	case i.Kind == trouble.EtcdFailure:
		return severityOfEtcdFailures(i.ErrorTypes, !slices.ContainsFunc(i.Servers, func(s *model.Server) bool { return !s.IsStorage() }))
	case i.Kind == trouble.SlowRequests && i.Count >= runOfFailures && i.Cause != model.CauseUnknown:
		return Warning // They lie close together, which those of a finding need not.
	}
	// Each of its servers adds the same stall to the total.
	perServer := max(i.Total/time.Duration(len(i.Servers)), i.Longest)
	return severityOfTally(i.Kind, &Tally{Count: i.Count, Total: Millis(perServer), Longest: Millis(i.Longest)})
}

// severityOfEtcdFailures is milder for etcd's own log, since a cluster can do
// without one member. But a member without a leader serves nobody.
func severityOfEtcdFailures(errorTypes model.Counts, isOwnLog bool) Severity {
	if isOwnLog {
		return criticalIf(errorTypes[string(model.ErrNoLeader)] > 0)
	}
	return criticalIf(!isOnlyClientErrors(errorTypes))
}

// isOnlyClientErrors reports whether etcd only gave answers such as "not found", which show an etcd that works.
func isOnlyClientErrors(errorTypes model.Counts) bool {
	return len(errorTypes) > 0 && !slices.ContainsFunc(errorTypes.Sorted(), func(name string) bool { return !model.ErrorType(name).IsClientError() })
}

func criticalIf(isGrave bool) Severity {
	if isGrave {
		return Critical
	}
	return Warning
}

func warningIf(isGrave bool) Severity {
	if isGrave {
		return Warning
	}
	return Note
}
