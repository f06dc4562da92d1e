package sample

import (
	"cmp"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/report/table"
)

const (
	// maxMarks is above the number of lanes of all servers, so that widening always helps.
	maxMarks   = 2000
	finestMark = 100 * time.Millisecond
	otherLane  = "errors"
)

// lanes holds the rows of marks under a timeline, from the top. otherLane takes the
// kinds that have no row, and the last the records that count for no finding.
var lanes = []struct {
	name  string
	kinds []model.ProblemKind
}{
	{"etcd", []model.ProblemKind{problem.EtcdFailure, problem.EtcdPeerFailure, problem.StorageFull}},
	{"webhooks", []model.ProblemKind{problem.WebhookFailedClosed, problem.WebhookFailedOpen, problem.ConversionFailed, problem.WebhookCanceled}},
	{"denials", []model.ProblemKind{problem.WebhookRejected}},
	{"leases", []model.ProblemKind{problem.LeaseFailure, problem.LeaderElectionLost, problem.FirstStart}},
	{"429, 5xx", []model.ProblemKind{problem.Throttling, problem.ServerErrors}},
	{"timeouts", []model.ProblemKind{problem.RequestTimeout}},
	{"restarts", []model.ProblemKind{problem.Restart, problem.StartFailure, problem.FatalError, problem.PlannedStop}},
	{otherLane, nil},
	{"notices", []model.ProblemKind{""}},
}

func laneOf(kind model.ProblemKind) string {
	for _, lane := range lanes {
		if slices.Contains(lane.kinds, kind) {
			return lane.name
		}
	}
	return otherLane
}

// Mark stands for records or stalls of one server that lie close together.
type Mark struct {
	Server string `json:"server"`
	Lane   string `json:"lane"`
	table.Tally
}

// marks counts in slots of time, which widen as the log grows.
type marks struct {
	// widenings is how often the slots have doubled.
	widenings int
	slots     map[markSlot]*Mark
}

type markSlot struct {
	server, lane string
	index        int64
}

func (m *marks) add(server string, kind model.ProblemKind, first, last time.Time) {
	m.put(&Mark{server, laneOf(kind), table.Tally{Count: 1, First: first, Last: last}})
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
	slot := markSlot{mark.Server, mark.Lane, max(0, mark.First.UnixMilli()/finestMark.Milliseconds()) >> m.widenings}
	if there := m.slots[slot]; there != nil {
		there.Add(&mark.Tally)
	} else {
		m.slots[slot] = mark
	}
}

// sorted returns the marks in order of time.
func (m *marks) sorted() (all []*Mark) {
	for _, mark := range m.slots {
		all = append(all, mark)
	}
	slices.SortFunc(all, func(a, b *Mark) int {
		return cmp.Or(a.First.Compare(b.First), cmp.Compare(a.Server, b.Server), cmp.Compare(a.Lane, b.Lane))
	})
	return all
}
