package problem

import (
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// Bar is what an incident must reach to be of some severity: all the fields that are set.
type Bar struct {
	// Count counts its signs, and Failed those that are answers to requests.
	Count, Failed int
	// Lasting is the time from its first sign to its last.
	Lasting time.Duration
	// Gap is the longest that may lie between its signs on average.
	Gap time.Duration
	// Longest is about one stall or request, and Total about all of one server.
	Longest, Total time.Duration
	// IsDown asks that its program was not seen again.
	IsDown bool
	// IsOngoing asks that the logs end in it, so that it may have lasted for any time.
	IsOngoing bool
	// IsUnplanned asks that no signal to stop came before it.
	IsUnplanned bool
	// IsVital asks that the API cannot do without its program.
	IsVital bool
}

const (
	// halfADeadline is half the time for which a leader goes on trying to renew its lease, by default.
	halfADeadline = 5 * time.Second
	// feltRequest is twice the latency objective of Kubernetes for a call on one object.
	feltRequest = 2 * time.Second
	// A few failures are part of any cluster's day. A run of them is not.
	runOfFailures = 3
)

var (
	always = []Bar{{}}
	aRun   = []Bar{{Count: runOfFailures}}
	// persisting is for errors that any start brings in bursts, also one of which the log has lost the first lines.
	persisting = []Bar{{Count: runOfFailures, Lasting: 45 * time.Second}}
)

// HarmOf returns how grave an incident of the problem is by its own figures.
func (p *Problem) HarmOf(i *model.Incident) model.Harm {
	isReached := func(b Bar) bool { return b.isReachedBy(i) }
	switch {
	case slices.ContainsFunc(p.Critical, isReached):
		return model.HarmCritical
	case slices.ContainsFunc(p.Warning, isReached):
		return model.HarmWarning
	}
	return model.HarmNote
}

func (b *Bar) isReachedBy(i *model.Incident) bool {
	// Each of its servers adds the same stall to the total.
	total := max(i.Total/time.Duration(len(i.Servers)), i.Longest)
	return i.Count >= b.Count && i.Failed >= b.Failed && i.Length() >= b.Lasting && i.Longest >= b.Longest && total >= b.Total &&
		(b.Gap == 0 || i.Length()/time.Duration(max(1, i.Count)) <= b.Gap) &&
		(i.IsDown || !b.IsDown) && (i.IsOngoing || !b.IsOngoing) && (i.Stop == nil || !b.IsUnplanned) &&
		(ProvidedBy(i.Servers[0]) != 0 || !b.IsVital)
}
