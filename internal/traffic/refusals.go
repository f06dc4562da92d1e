package traffic

import (
	"cmp"
	"net/http"
	"slices"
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

const (
	// A client's run of 401s ends after refusalGap, and is told of every longestRun while it lasts.
	refusalGap = 10 * time.Second
	longestRun = 30 * time.Second
	// A shorter run than shortestRun is not worth a name.
	shortestRun = 3
	// maxRefused is how many refused clients of one log are followed at a time.
	maxRefused = 64
)

// refusedClients holds the clients that fail to authenticate, in order of appearance. The server's own log does not say who they are.
type refusedClients []refusedClient

type refusedClient struct {
	program, sender string
	model.Interval
	count int
}

func (r *refusedClients) add(served *model.Served) {
	if served.Status != http.StatusUnauthorized || !served.IsComplete {
		return
	}
	i := slices.IndexFunc(*r, func(c refusedClient) bool {
		return c.program == served.Program && c.sender == served.Sender && c.Overlap(served.Interval) > -refusalGap
	})
	if i < 0 && len(*r) == maxRefused {
		return
	}
	if i < 0 {
		i, *r = len(*r), append(*r, refusedClient{program: served.Program, sender: served.Sender, Interval: served.Interval})
	}
	c := &(*r)[i]
	c.Interval, c.count = c.Union(served.Interval), c.count+1
}

func (r *refusedClients) advance(now model.Instant, found func(model.Refusals)) {
	*r = slices.DeleteFunc(*r, func(c refusedClient) bool {
		isDue := now-c.End > refusalGap || c.Length() >= longestRun
		name := cmp.Or(c.program, c.sender)
		if c.program != "" && c.sender != "" {
			name += " (" + c.sender + ")"
		}
		if isDue && c.count >= shortestRun && name != "" {
			found(model.Refusals{Client: name, Interval: c.Interval, Count: c.count})
		}
		return isDue
	})
}
