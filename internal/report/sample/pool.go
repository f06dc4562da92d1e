package sample

import (
	"cmp"
	"slices"

	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/report/table"
)

const (
	// leadingIncidents is how many incidents of a problem get the full share.
	leadingIncidents = 3
	// wideShare is how many places the slowest of all, and the latest, get for each place of one class.
	wideShare = 16
	// stallShare is the same for the stalls of an incident, and the requests that they held up.
	stallShare = 8
)

// pool keeps some of a log's requests, stalls or records, in bounded memory.
//
// Findings are known only at the end, so it keeps what a finding may come to cite:
// the longest of each class, and the members of each problem's heaviest incidents.
// Keeping only the longest of all would lose most of a stall's requests.
type pool[T any] struct {
	// limit is a number of entries, and budget their bytes.
	limit, budget int
	// entries is in order of arrival.
	entries []*pooled[T]
	cost    int
	// added counts all entries that it was ever given.
	added int
}

// class is what the members of a finding have in common. There are few classes.
type class struct {
	server string
	kind   model.ProblemKind
	detail string
}

// pooled is one entry of a pool.
type pooled[T any] struct {
	item   *T
	class  class
	member *model.Member
	length table.Millis
	cost   int
	// rank is lower for an entry that is more worth keeping.
	rank int
}

func (p *pool[T]) add(item *T, c class, member *model.Member, length table.Millis, cost int) {
	p.entries = append(p.entries, &pooled[T]{item: item, class: c, member: member, length: length, cost: cost})
	p.cost += cost
	p.added++
}

// isFull leaves room above the limits, so that the pool is seldom sorted.
func (p *pool[T]) isFull() bool { return len(p.entries) > p.limit*3/2 || p.cost > p.budget*3/2 }

// shrink makes room while the log is still being read. It spares the latest
// entries, since their incidents and the full weight of those are yet to come.
func (p *pool[T]) shrink() {
	p.rank()
	for i, e := range p.entries {
		e.rank = min(e.rank, (len(p.entries)-i)/wideShare)
	}
	kept := map[*pooled[T]]bool{}
	p.cost = 0
	for _, e := range p.best() {
		kept[e] = true
		p.cost += e.cost
	}
	p.entries = slices.DeleteFunc(p.entries, func(e *pooled[T]) bool { return !kept[e] })
}

// items returns what fits within the limits, with what is most worth keeping first.
func (p *pool[T]) items() (items []*T) {
	p.rank()
	for _, e := range p.best() {
		items = append(items, e.item)
	}
	return items
}

func (p *pool[T]) best() []*pooled[T] {
	sorted := slices.Clone(p.entries)
	slices.SortStableFunc(sorted, func(a, b *pooled[T]) int { return cmp.Compare(a.rank, b.rank) })
	cost := 0
	for i, e := range sorted {
		cost += e.cost
		if i == p.limit || cost > p.budget {
			return sorted[:i]
		}
	}
	return sorted
}

// rank gives each entry the best of its places: in its class, in its incident, and among all.
func (p *pool[T]) rank() {
	longestFirst := slices.Clone(p.entries)
	slices.SortStableFunc(longestFirst, func(a, b *pooled[T]) int { return cmp.Compare(b.length, a.length) })
	places, inClass, inIncident := p.incidentPlaces(), map[class]int{}, map[*model.Incident]int{}
	for i, e := range longestFirst {
		whole := e.member.Incident()
		e.rank = inClass[e.class]
		inClass[e.class]++
		if whole != nil {
			inIncident[whole]++
			tier := 1 + places[whole]/leadingIncidents
			rank := inIncident[whole] * tier * tier
			if whole.Problem.Kind == problem.StorageStall {
				rank /= stallShare
			}
			e.rank = min(e.rank, rank)
		}
		if e.length > 0 {
			e.rank = min(e.rank, i/wideShare)
		}
	}
}

// incidentPlaces numbers the incidents of each problem from 0, the gravest first.
func (p *pool[T]) incidentPlaces() map[*model.Incident]int {
	var incidents []*model.Incident
	places := map[*model.Incident]int{}
	for _, e := range p.entries {
		if whole := e.member.Incident(); whole != nil {
			if _, isKnown := places[whole]; !isKnown {
				places[whole], incidents = 0, append(incidents, whole)
			}
		}
	}
	slices.SortStableFunc(incidents, incident.CompareHarm)
	inProblem := map[model.ProblemID]int{}
	for _, whole := range incidents {
		places[whole] = inProblem[whole.Problem]
		inProblem[whole.Problem]++
	}
	return places
}
