package traffic

import (
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// Reporter runs a Watcher on one live log, and gathers what it finds for a Timeline
// elsewhere. The zero value is ready. It is not safe for concurrent use.
type Reporter struct {
	watcher *Watcher
	// latest is the end of the latest request, and advanced the log's time when the Watcher was last told of it.
	latest, advanced model.Instant
	found            model.Traffic
	// growing holds the starved servers and the heavy clients that have been reported and may go on.
	growing []*growth
}

// growth is one pause or client.
type growth struct {
	// of is equal for all its reports.
	of any
	// report is nil unless it has grown since the latest report, which was at the log's time reported.
	report   func()
	reported model.Instant
}

// Add takes the log's next requests.
func (r *Reporter) Add(requests []model.Served) {
	if r.watcher == nil && len(requests) > 0 {
		r.watcher = NewWatcher(reporterSink{r})
	}
	for i := range requests {
		// It takes two requests to move the time, so that one with a wrong date moves nothing.
		r.advance(min(r.latest, requests[i].End))
		r.latest = requests[i].End
		r.watcher.Add(&requests[i])
	}
}

// Pass lets the log's time run on for that long after its latest request.
func (r *Reporter) Pass(silence time.Duration) {
	if r.watcher != nil && silence > 0 {
		r.advance(r.latest + silence)
	}
}

func (r *Reporter) advance(now model.Instant) {
	if (now - r.advanced).Abs() >= time.Second {
		r.advanced = now
		r.watcher.Advance(now - model.LongestRequest)
		r.reportGrowth(now - model.GrowthInterval)
	}
}

// Flush judges all requests, as at the end of a log.
func (r *Reporter) Flush() {
	if r.watcher != nil {
		r.watcher.Advance(model.Never)
		r.reportGrowth(model.Never)
	}
}

// Take returns what was found since the last call.
func (r *Reporter) Take() (found model.Traffic) {
	found, r.found = r.found, model.Traffic{}
	return found
}

// reportGrowth reports those that have grown since a report up to that time, and forgets those that have not.
func (r *Reporter) reportGrowth(until model.Instant) {
	r.growing = slices.DeleteFunc(r.growing, func(g *growth) bool {
		if g.reported > until {
			return false
		}
		if g.report == nil {
			return true
		}
		g.report()
		g.report, g.reported = nil, r.advanced
		return false
	})
}

// note reports what is new or final at once, and what has only grown a little later.
func (r *Reporter) note(of any, isFinal bool, report func()) {
	switch i := slices.IndexFunc(r.growing, func(g *growth) bool { return g.of == of }); {
	case i < 0:
		report()
		r.growing = append(r.growing, &growth{of: of, reported: r.advanced})
	case isFinal:
		report()
		r.growing[i].report = nil
	default:
		r.growing[i].report = report
	}
}

// reporterSink keeps the methods of a Sink from those who use a Reporter.
type reporterSink struct{ *Reporter }

func (s reporterSink) AddPause(pause model.Pause) {
	beginning := pause
	beginning.End = 0
	s.note(beginning, false, func() { s.found.Pauses = append(s.found.Pauses, pause) })
}

func (s reporterSink) AddHeavyClient(client *model.HeavyClient) {
	s.note(client, client.IsOver, func() { s.found.HeavyClients = append(s.found.HeavyClients, *client) })
}

func (s reporterSink) AddRefusals(run model.Refusals) {
	s.found.Refusals = append(s.found.Refusals, run)
}
