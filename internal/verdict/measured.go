package verdict

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file judges the requests that an audit event or a request line tells of.
// Those measure some parts of a request, and leave the rest to be inferred.

const (
	detailEtcdError  = "etcd answered with an error after that time"
	detailKMSError   = "the KMS plugin failed after that time"
	detailTurnedAway = "it was refused with 429 after that time"
)

// observeMeasured notes what a request shows about storage, for the requests beside it.
func observeMeasured(s *server, t *model.Trace, r *request) {
	r.addMeasurements(t)
	asked, moments := t.Request, &s.process().moments
	// A list may be slow for its size alone.
	if asked.IsStream || t.IsList {
		return
	}
	itself := moment{shown: bitOf(xxhash.Sum64String(t.AuditID))}
	if read := storageStep(t); read != nil {
		moments.mark(read.Interval, itself)
	}
	switch rest := r.unmeasured(); {
	case rest.Length() <= r.Length()/2 || !mayHideWait(t, r):
	case isEtcdTimeout(t):
		moments.mark(rest, itself)
	default:
		isProbe := asked.Lease == model.LeaseLeaderElection || asked.IsHealthCheck()
		moments.mark(rest, moment{clients: bitOf(xxhash.Sum64String(witnessOf(asked))), hasProbe: isProbe})
		if isProbe {
			s.plane.moments.mark(rest, moment{isInDoubt: true})
		}
	}
}

// witnessOf is equal for requests that may all wait for one other thing than storage:
// those of one client, and those that need the KMS plugin, which the health checks ask too.
func witnessOf(r *model.Request) string {
	if r.IsHealthCheck() || r.Resource == "secrets" {
		return "kms"
	}
	return cmp.Or(r.User, r.Program)
}

// isKMSFailure reports whether a request ended because the KMS plugin did not answer.
func isKMSFailure(t *model.Trace) bool {
	failure := t.Root().Failure
	if failure == nil || failure.Webhook != "" || !strings.Contains(failure.Message, "rpc error: ") {
		return false
	}
	return strings.Contains(strings.ToLower(failure.Message), "kms") || strings.Contains(failure.Message, "DEK")
}

// storageStep returns the measured wait on storage, if it is long enough to count.
func storageStep(t *model.Trace) *model.Item {
	for i := 1; i < len(t.Items); i++ {
		if item := &t.Items[i]; item.IsEstimated && item.Cause == model.CauseStorage && item.Length() >= minWait {
			return item
		}
	}
	return nil
}

// mayHideWait reports whether the time that no log has measured may have been a wait on storage.
func mayHideWait(t *model.Trace, r *request) bool {
	switch t.Request.Status {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests:
		return false // Most likely it was turned away before it came near storage.
	}
	return !r.isStorageMeasured && !isKMSFailure(t) && (mayHaveWaited(t) || t.Request.IsHealthCheck())
}

// isEtcdTimeout reports whether a request waited until etcd itself gave up.
func isEtcdTimeout(t *model.Trace) bool {
	failure := t.Root().Failure
	return failure != nil && failure.IsFromEtcd && (failure.Type == model.ErrTimeout || failure.Type == model.ErrNoLeader)
}

// explainMeasured finds the cause from all that the logs have said of a request,
// and returns the stretch that it spent on storage, if that is known.
func explainMeasured(s *server, t *model.Trace, r *request) (found explanation, onStorage model.Interval) {
	all, rest := slices.Clone(r.measured), r.unmeasured()
	if read := storageStep(t); read != nil {
		onStorage = read.Interval
	}
	slowStorage := time.Duration(0)
	if rest.Length() >= minWait {
		slowStorage = slowStorageTime(s, rest)
	}
	switch {
	case rest.Length() < minWait:
	case t.Root().Failure != nil && t.Root().Failure.Type == model.ErrThrottled:
		all.add(explanation{model.CauseQueue, detailTurnedAway, rest.Length()})
	case t.Request.IsAggregated && slowStorage == 0 && !isServerInDoubt(s, rest):
		// During a stall it may as well have waited in the queue.
		all.add(explanation{model.CauseAggregatedAPI, t.Request.Group, rest.Length()})
	case isKMSFailure(t):
		all.add(explanation{model.CauseEncryption, detailKMSError, rest.Length()})
	case !mayHideWait(t, r):
	case isEtcdTimeout(t):
		all.add(explanation{model.CauseStorage, detailEtcdError, rest.Length()})
		onStorage = rest
	case slowStorage > rest.Length()/2:
		all.add(explanation{model.CauseStorage, detailOtherWaits, slowStorage})
		onStorage = rest
	}
	all.fitInto(r.Length())
	found, _ = all.main(r.Length())
	return found, onStorage
}
