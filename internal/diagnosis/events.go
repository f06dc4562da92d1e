package diagnosis

import (
	"net/http"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

const (
	// startUp is how long a program may log before it announces its start, and an API server after that before it serves.
	startUp = 10 * time.Second
	// slowStartUp is how long it may log before it serves.
	slowStartUp = time.Minute
	// maxFailedRequests is how many failed requests are known when a second log tells of them.
	maxFailedRequests = 20_000
)

// eventJudge says what kind of trouble an event is, where that depends on the events before it.
type eventJudge struct {
	lives *simplelru.LRU[model.ServerKey, *life]
	// failed holds the source that told of each failed request.
	failed *simplelru.LRU[failedRequest, failure]

	apiServerStarts, storageStops []serverTime
}

// life is what is known of one program's starts.
type life struct {
	server *model.Server
	// firstSeen is the time of its earliest line that is known, and firstStart that of its first start, or 0.
	firstSeen, firstStart model.Instant
	hasFailedToStart      bool
	// isToldLate is set if firstStart is only when the program began to serve.
	isToldLate bool
}

type serverTime struct {
	server *model.Server
	at     model.Instant
}

type failedRequest struct {
	auditID uint64
	status  int
}

type failure struct {
	at     model.Instant
	source model.Source
}

func newEventJudge() (j eventJudge) {
	// Only a size below 1 fails.
	j.lives, _ = simplelru.NewLRU[model.ServerKey, *life](maxServers, nil)
	j.failed, _ = simplelru.NewLRU[failedRequest, failure](maxFailedRequests, nil)
	return j
}

// noteActivity takes a time at which a program logged anything.
func (j *eventJudge) noteActivity(server *model.Server, at model.Instant) *life {
	known, isKnown := j.lives.Get(server.Key())
	if !isKnown {
		known = &life{server: server, firstSeen: model.Never}
		j.lives.Add(server.Key(), known)
	}
	if at > 0 {
		known.firstSeen = min(known.firstSeen, at)
	}
	return known
}

// lateFirstStarts returns the starts that were a program's first in its log,
// though the log began before. That may show only once the log has been read.
func (j *eventJudge) lateFirstStarts() (restarts []serverTime) {
	for _, l := range j.lives.Values() {
		if before := l.firstStart - l.firstSeen; before > slowStartUp || (before > startUp && !l.isToldLate) {
			restarts = append(restarts, serverTime{l.server, l.firstStart})
		}
	}
	return restarts
}

var webhookTrouble = map[model.Outcome]trouble.Kind{
	model.FailedClosed:     trouble.WebhookFailedClosed,
	model.ConversionFailed: trouble.ConversionFailed,
	model.FailedOpen:       trouble.WebhookFailedOpen,
	model.Canceled:         trouble.WebhookCanceled,
	model.Rejected:         trouble.WebhookRejected,
}

// plainTrouble holds the events that are always the same kind of trouble.
var plainTrouble = map[model.EventKind]trouble.Kind{
	model.LeaseFailure:          trouble.LeaseFailure,
	model.EtcdFailure:           trouble.EtcdFailure,
	model.RequestTimeout:        trouble.RequestTimeout,
	model.AggregatedAPIFailure:  trouble.AggregatedAPIFailure,
	model.AuthenticationFailure: trouble.AuthenticationFailure,
	model.EncryptionFailure:     trouble.EncryptionFailure,
	model.WatchCacheFailure:     trouble.WatchCacheFailure,
	model.LeaderElectionLost:    trouble.LeaderElectionLost,
}

// add notes an event and returns its trouble: "" if it is none, or repeats another event.
func (j *eventJudge) add(e *model.Event, at model.Instant) trouble.Kind {
	life := j.noteActivity(e.Server, at)
	switch {
	case e.Kind == model.ProcessStart:
		return j.start(life, e, at)
	case e.Kind == model.ProcessStop:
		return j.stop(life, e, at)
	case e.IsRepeat || e.Kind == model.ProcessServing || e.Kind == model.Fragment || (e.Kind == model.RequestFailure && j.addFailure(e, at)):
		return ""
	case e.ErrorType == model.ErrNoSpace && e.Kind != model.LeaseFailure:
		return trouble.StorageFull
	case e.IsFirstStart:
		return trouble.FirstStart
	case e.Kind == model.WebhookFailure:
		return webhookTrouble[e.Outcome]
	case e.Kind == model.RequestFailure:
		return requestTrouble(e.Request)
	case e.Kind != "":
		return plainTrouble[e.Kind]
	case e.Severity == model.Fatal:
		return trouble.FatalError
	case e.Why != "":
		return trouble.OtherTrouble
	case e.Severity == model.Error:
		return trouble.OtherErrors
	}
	return ""
}

func requestTrouble(r *model.Request) trouble.Kind {
	switch {
	case r.Status == http.StatusTooManyRequests:
		return trouble.Throttling
	case r.Status == http.StatusServiceUnavailable && r.IsAggregated:
		return trouble.AggregatedAPIFailure
	}
	return trouble.ServerErrors
}

// addFailure notes a failed request, and reports whether another log has told of it.
func (j *eventJudge) addFailure(e *model.Event, at model.Instant) (isRepeat bool) {
	if e.AuditID == "" {
		return false
	}
	// The two logs may give a timeout different statuses.
	key, own := failedRequest{xxhash.Sum64String(e.AuditID), e.Request.Status / 100}, failure{at, e.Source}
	if earlier, known := j.failed.Peek(key); known && earlier.source != own.source && (at-earlier.at).Abs() < incidentGap {
		j.failed.Remove(key)
		return true
	}
	j.failed.Add(key, own)
	return false
}

func (j *eventJudge) start(life *life, e *model.Event, at model.Instant) trouble.Kind {
	if life.server.Service == model.APIServer && len(j.apiServerStarts) < maxIncidents {
		j.apiServerStarts = append(j.apiServerStarts, serverTime{life.server, at})
	}
	switch {
	case life.firstStart == 0:
		life.firstStart, life.isToldLate = at, e.IsToldLate
		return ""
	case life.hasFailedToStart:
		life.hasFailedToStart = false
		return "" // It is one more try, and the failures tell of those.
	}
	return trouble.Restart
}

func (j *eventJudge) stop(life *life, e *model.Event, at model.Instant) trouble.Kind {
	switch {
	case e.IsFailedStart:
		life.hasFailedToStart = true
		return trouble.StartFailure
	case e.ErrorType != "":
		return trouble.FatalError
	case e.Server.IsStorage() && len(j.storageStops) < maxIncidents:
		j.storageStops = append(j.storageStops, serverTime{e.Server, at})
	}
	return ""
}
