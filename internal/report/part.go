package report

import (
	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/model"
)

// Part is what a report says of one server.
type Part struct {
	Verdict string
	// Findings leaves out those about the input.
	Findings []Finding
}

// PartOf sums up the incidents of one server. sums has been given that server's events, and is used up.
func (r *Report) PartOf(incidents []Incident, sums *incident.Findings) Part {
	for i := range incidents {
		sums.Add(incidents[i].Source)
	}
	w, narrowed := *r.writer, *r
	w.sums, w.isPart, narrowed.Incidents, narrowed.Recurring = sums.Sorted(), true, incidents, recurring(incidents)
	part := Part{Verdict: "This log shows nothing grave by itself."}
	for _, sum := range w.sums {
		part.Findings = append(part.Findings, w.findingOf(sum))
	}
	switch {
	case len(w.sums) > 0 && w.sums[0].Harm > model.HarmNote:
		part.Verdict = w.headline(&narrowed)
	case r.headline != nil:
		part.Verdict += " Others do: choose every server."
	default:
		part.Verdict += " Of all logs together: " + r.Verdict
	}
	return part
}
