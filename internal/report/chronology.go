package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// maxSteps is how many steps a chronology has.
const maxSteps = 50

// Step is one sentence of the chronology: an incident, and those that followed from it.
type Step struct {
	Time     time.Time  `json:"time"`
	Severity model.Harm `json:"severity"`
	Text     string     `json:"text"`
	// Incidents are indexes into Report.Incidents, the cause first.
	Incidents []int `json:"incidents"`
}

// families returns, for each listed incident that follows from no other listed one, its index and then those of its effects.
func families(incidents []Incident) (all [][]int) {
	indexes := make(map[*model.Incident]int, len(incidents))
	for n := range incidents {
		indexes[incidents[n].Source] = n
	}
	effects := make([][]int, len(incidents))
	var roots []int
	for n := range incidents {
		// A filter may have left out a cause.
		root := n
		for cause := incidents[n].Source.Cause(); cause != nil; cause = cause.Cause() {
			if index, isListed := indexes[cause]; isListed {
				root = index
			}
		}
		if root == n {
			roots = append(roots, n)
		} else {
			effects[root] = append(effects[root], n)
		}
	}
	for _, root := range roots {
		all = append(all, append([]int{root}, effects[root]...))
	}
	return all
}

func sourcesOf(incidents []Incident, indexes []int) (sources []*model.Incident) {
	for _, n := range indexes {
		sources = append(sources, incidents[n].Source)
	}
	return sources
}

// chronology tells the incidents that are more than notes, each effect together with its cause.
func (w *writer) chronology(incidents []Incident) (steps []Step) {
	for _, family := range families(incidents) {
		if cause := &incidents[family[0]]; cause.Severity > model.HarmNote && !cause.First.IsZero() {
			text := w.teller.Step(cause.Source, sourcesOf(incidents, family[1:]))
			steps = append(steps, Step{Time: cause.First, Severity: cause.Severity, Text: text, Incidents: family})
		}
	}
	return steps
}

func (r *Report) causeOf(step Step) *model.Incident { return r.Incidents[step.Incidents[0]].Source }

// gravestSteps returns up to maxSteps, in order of time.
func gravestSteps(all []Step, r *Report) []Step {
	steps := inTurns(all, r.causeOf)
	steps = append([]Step{}, steps[:min(len(steps), maxSteps)]...)
	slices.SortFunc(steps, func(a, b Step) int { return cmp.Compare(a.Incidents[0], b.Incidents[0]) })
	return steps
}

// StepsByWeight returns the indexes of the chronology, for where there is no room
// for all of it. The step that the verdict tells of goes first.
func (r *Report) StepsByWeight() []int {
	order := make([]int, len(r.Chronology))
	for i := range order {
		order[i] = i
	}
	order = inTurns(order, func(step int) *model.Incident { return r.causeOf(r.Chronology[step]) })
	if i := slices.IndexFunc(order, func(step int) bool { return r.causeOf(r.Chronology[step]) == r.headline }); i > 0 {
		order = slices.Concat(order[i:i+1], order[:i], order[i+1:])
	}
	return order
}
