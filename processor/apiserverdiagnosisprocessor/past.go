package apiserverdiagnosisprocessor

import (
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/waiting"
)

const (
	// keepPast is longer than any stall stays open.
	keepPast = 7 * time.Minute
	// maxPastSize is about how many bytes its traces may take, and maxSent how many stalls it knows.
	maxPastSize = 2 << 20
	maxSent     = 10_000
)

// past holds what was judged lately, from which the next process finds the open stalls again. Its methods do nothing on nil.
type past struct {
	judged []judged
	size   int
	sent   []sentStall
	// sentBefore holds those of the process before.
	sentBefore []sentStall
}

type judged struct {
	waiting.Item
	size int
	when time.Time
}

// sentStall is stored, so its fields keep their names.
type sentStall struct {
	Cluster  string        `json:"cluster"`
	Instance string        `json:"instance"`
	Start    model.Instant `json:"start"`
	End      model.Instant `json:"end"`
	when     time.Time
}

func (p *past) add(it waiting.Item, size int, now time.Time) {
	if p == nil {
		return
	}
	p.judged, p.size = append(p.judged, judged{it, size, now}), p.size+size
	p.forget(now)
}

func (p *past) addStalls(stalls []*model.Stall, now time.Time) {
	if p == nil {
		return
	}
	for _, s := range stalls {
		p.sent = append(p.sent[max(0, len(p.sent)+1-maxSent):], sentStall{s.Server.Cluster, s.Server.Instance, s.Start, s.End, now})
	}
}

func (p *past) forget(now time.Time) {
	if p == nil {
		return
	}
	for len(p.judged) > 0 && (p.size > maxPastSize || now.Sub(p.judged[0].when) > keepPast) {
		p.size -= p.judged[0].size
		p.judged[0], p.judged = judged{}, p.judged[1:]
	}
	// After a restart, its requests may be judged again two waits later, and are then kept anew.
	for _, list := range [...]*[]sentStall{&p.sent, &p.sentBefore} {
		for len(*list) > 0 && now.Sub((*list)[0].when) > keepPast+patience.Longest+model.LookAhead {
			*list = (*list)[1:]
		}
	}
}

// wasSent reports whether the process before has sent a stall. Of an old one, only the last requests may be left.
func (p *past) wasSent(s *model.Stall) bool {
	return p != nil && slices.ContainsFunc(p.sentBefore, func(sent sentStall) bool {
		return sent.Cluster == s.Server.Cluster && sent.Instance == s.Server.Instance && sent.Start <= s.Start && s.End <= sent.End
	})
}
