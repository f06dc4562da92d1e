package traffic

import (
	"net/http"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// It takes minRefusals in at least a refusalWindow before their share says anything.
const (
	minRefusals   = 20
	refusalWindow = time.Minute
)

// refusals counts the requests of one log that got 401 or 403. They are quick
// and give no record, and any cluster has a few. If most get it, nothing works.
type refusals struct {
	model.Interval
	refused, all int
	// since is when the count began.
	since model.Instant
}

func (r *refusals) add(served *model.Served) {
	// An audit log has no later stage for a request that failed to authenticate.
	if !served.IsComplete && served.Status != http.StatusUnauthorized {
		return
	}
	if r.all == 0 || served.End < r.since {
		r.since = served.End
	}
	r.all++
	if served.Status != http.StatusUnauthorized && served.Status != http.StatusForbidden {
		return
	}
	if r.refused == 0 {
		r.Interval = served.Interval
	}
	r.refused, r.Interval = r.refused+1, r.Union(served.Interval)
}

// isEnough reports whether so many requests, over so long, can be judged.
func (r *refusals) isEnough(now model.Instant) bool {
	return r.all >= minRefusals && now-r.since >= refusalWindow
}

// judge begins a new count, and reports whether most of the old one were refused.
func (r *refusals) judge() (_ model.Refusals, areMost bool) {
	found, areMost := model.Refusals{Interval: r.Interval, Count: r.refused}, r.refused >= minRefusals && 2*r.refused > r.all
	*r = refusals{}
	return found, areMost
}
