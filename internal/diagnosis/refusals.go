package diagnosis

import (
	"net/http"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

// minRefusals is how many refused requests it takes before their share says anything.
const minRefusals = 20

// refusals counts the requests of one log that got 401 or 403. They are quick
// and give no record, and any cluster has a few. If most get it, nothing works.
type refusals struct {
	model.Interval
	refused, all int
}

func (r *refusals) add(served *model.Served) {
	// An audit log has no later stage for a request that failed to authenticate.
	if !served.IsComplete && served.Status != http.StatusUnauthorized {
		return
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

func (l *incidentList) addRefusals(server *model.Server, r *refusals) {
	const why = "the server refused most requests with 401 or 403"
	if r.refused >= minRefusals && 2*r.refused > r.all {
		incident := &model.Incident{Kind: trouble.OtherTrouble, Interval: r.Interval, Servers: []*model.Server{server}, Count: r.refused}
		incident.Whys.Add(why, r.refused)
		l.add(incident, why)
	}
}
