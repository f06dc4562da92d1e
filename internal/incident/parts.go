package incident

import (
	"container/heap"
	"math/bits"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

const (
	// maxParts is how many parts may wait in one list. Past it, they are placed earlier.
	maxParts = 50_000
	// earlyWait is how long a part waits if no trace can explain it.
	earlyWait = 12 * time.Second
	// layerWait is how much longer a part waits for each service below the one that
	// it shows. So a cause has its place before its effects, also if it is logged a little after them.
	layerWait = 1500 * time.Millisecond
)

// waitingParts holds what has yet to join an incident.
type waitingParts struct {
	// early goes by the clock, and late by the time up to which the traces have been judged.
	early, late agenda
}

// placeLater has a part of a problem placed once all that could explain it has been.
func (t *Timeline) placeLater(p *problem.Problem, at model.Instant, place func()) {
	list, due := &t.parts.late, at+time.Duration(bits.Len16(uint16(p.Shows)))*layerWait
	switch {
	case p.IsAtEnd:
		due = model.Never
	case p.Shows&^problem.Tunnel == 0 && len(p.Signs) > 0:
		list, due = &t.parts.early, due+earlyWait
	}
	t.schedule(list, due, place)
}

func (t *Timeline) schedule(list *agenda, due model.Instant, do func()) {
	list.added++
	heap.Push(list, task{due, list.added, do})
	if len(list.tasks) > maxParts {
		t.out.Forgotten.Hurried++
		heap.Pop(list).(task).do()
	}
}

// agenda holds tasks in order of time, and those of one time in order of arrival.
type agenda struct {
	tasks []task
	added uint64
}

type task struct {
	due    model.Instant
	number uint64
	do     func()
}

// run does the tasks that are due before a time.
func (a *agenda) run(until model.Instant) {
	for len(a.tasks) > 0 && (a.tasks[0].due < until || until == model.Never) {
		heap.Pop(a).(task).do()
	}
}

func (a *agenda) Len() int { return len(a.tasks) }

func (a *agenda) Less(i, j int) bool {
	x, y := &a.tasks[i], &a.tasks[j]
	return x.due < y.due || (x.due == y.due && x.number < y.number)
}

func (a *agenda) Swap(i, j int) { a.tasks[i], a.tasks[j] = a.tasks[j], a.tasks[i] }

func (a *agenda) Push(added any) { a.tasks = append(a.tasks, added.(task)) }

func (a *agenda) Pop() any {
	last := len(a.tasks) - 1
	popped := a.tasks[last]
	a.tasks[last], a.tasks = task{}, a.tasks[:last]
	return popped
}
