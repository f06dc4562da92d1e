package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

const (
	// maxTimelineRequests is how many of the slowest requests a Timeline holds.
	maxTimelineRequests = 2000
	maxTimelineStalls   = 1000
	maxMarks            = 1500
	finestMark          = 100 * time.Millisecond
)

// Timeline holds what a page draws.
type Timeline struct {
	// Requests and Stalls hold the longest, longest first.
	Requests []Request
	Stalls   []Stall
	// Marks holds every failure and error, in order of time.
	Marks []Mark
}

// Stall is one stretch in which storage held up several requests.
type Stall struct {
	Server   string    `json:"server"`
	Start    time.Time `json:"start"`
	Duration Millis    `json:"duration_ms"`
	Requests int       `json:"requests"`
}

// Mark stands for records of one kind that lie close together, on any server.
type Mark struct {
	Kind trouble.Kind `json:"kind"`
	Tally
}

// marks counts records in slots of time, which widen as the log grows.
type marks struct {
	// widenings is how often the slots have doubled.
	widenings int
	slots     map[markSlot]*Mark
}

type markSlot struct {
	kind  trouble.Kind
	index int64
}

func (m *marks) add(kind trouble.Kind, at time.Time) {
	if at.IsZero() {
		return
	}
	m.put(&Mark{kind, Tally{Count: 1, First: at, Last: at}})
	for len(m.slots) > maxMarks {
		narrow := m.slots
		m.widenings, m.slots = m.widenings+1, nil
		for _, mark := range narrow {
			m.put(mark)
		}
	}
}

func (m *marks) put(mark *Mark) {
	if m.slots == nil {
		m.slots = map[markSlot]*Mark{}
	}
	slot := markSlot{mark.Kind, (mark.First.UnixNano() / int64(finestMark)) >> m.widenings}
	if there := m.slots[slot]; there != nil {
		there.add(&mark.Tally)
	} else {
		m.slots[slot] = mark
	}
}

func (b *Builder) timeline() Timeline {
	t := Timeline{Requests: b.kept.requests.first(maxTimelineRequests), Stalls: b.kept.stalls.first(maxTimelineStalls), Marks: []Mark{}}
	for _, mark := range b.kept.marks.slots {
		t.Marks = append(t.Marks, *mark)
	}
	slices.SortFunc(t.Marks, func(a, b Mark) int { return cmp.Or(a.First.Compare(b.First), cmp.Compare(a.Kind, b.Kind)) })
	return t
}
