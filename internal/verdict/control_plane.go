package verdict

import (
	"encoding/binary"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// maxWork is how much of storage's latest work is remembered, to explain stalls.
	maxWork = 1024
	// electionTimeout is how long etcd's members wait, at most and by default, before they replace a silent leader.
	electionTimeout = 2 * time.Second
)

// controlPlane is what the servers of one cluster share: their storage.
type controlPlane struct {
	moments slowMoments
	// work holds the latest syncs, defragmentations and elections.
	work []model.Work
	// loads holds the latest heavy clients. Only a Timeline is told of them.
	loads []*model.HeavyClient
}

// observeStorage takes a trace from the log of etcd or kine.
func (p *controlPlane) observeStorage(t *model.Trace) {
	root := t.Root()
	switch t.Work {
	case model.WorkRequest:
		p.moments.mark(root.Interval, moment{shown: bitOf(binary.BigEndian.Uint64(root.ID[:]))})
	case model.WorkSync, model.WorkDefragmentation, model.WorkElection:
		p.moments.mark(root.Interval, moment{isBlocked: true})
		p.work = append(p.work[max(0, len(p.work)+1-maxWork):], model.Work{Server: t.Server, Kind: t.Work, Interval: root.Interval})
	}
}

// explainStall gives a stall its reason. A defragmentation can slow the disk,
// and a slow disk can cause an election, so they are asked about in that order.
func (p *controlPlane) explainStall(stall *model.Stall) {
	for _, rule := range [...]struct {
		reason   model.Reason
		work     model.StorageWork
		explains func(stall, work model.Interval) bool
	}{
		{model.ReasonDefragmentation, model.WorkDefragmentation, heldUp},
		{model.ReasonDisk, model.WorkSync, heldUp},
		{model.ReasonElection, model.WorkElection, beganWith},
	} {
		for _, work := range p.work {
			if work.Kind == rule.work && rule.explains(stall.Interval, work.Interval) && (stall.Work == nil || work.Length() > stall.Work.Length()) {
				stall.Reason, stall.Work = rule.reason, new(work)
			}
		}
		if stall.Work != nil {
			return
		}
	}
	stall.Reason = model.ReasonUnknown
	for _, client := range p.loads {
		// Writes pile up behind any stall, so they must have come first.
		isLoad := client.IsListing() || (client.IsWriting() && client.Throttled == 0 && client.Start <= stall.Start+time.Second)
		if isLoad && client.Overlap(stall.Interval) > stall.Length()/2 {
			stall.Reason, stall.Client = model.ReasonLoad, client
		}
	}
}

// heldUp reports whether some work ran for a good part of a stall, or when it began.
// Requests that a member has lost go on waiting until they time out.
func heldUp(stall, work model.Interval) bool {
	overlap := stall.Overlap(work)
	return overlap >= stall.Length()/4 || (overlap >= minWait && work.Start <= stall.Start+electionTimeout)
}

// beganWith reports whether an election can be why a stall began. One that
// starts only as the stall ends is its effect: the members had not heard of each other.
func beganWith(stall, election model.Interval) bool {
	isEarly := election.Start <= stall.Start+electionTimeout+printSlack && election.Start < stall.End-minWait
	return (isEarly && election.End >= stall.Start-printSlack) || stall.Overlap(election) > stall.Length()/2
}
