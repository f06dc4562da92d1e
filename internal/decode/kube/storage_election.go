package kube

import (
	"bytes"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/format/etcd"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

// raftHistory follows what one member of etcd says about its leader:
//
//	raft.node: ME lost leader OLD at term 2
//	ME is starting a new election at term 2
//	ME became candidate at term 3
//	ME [term: 2] received a MsgVote message with higher term from OTHER [term: 3]
//	raft.node: ME elected leader NEW at term 3
//	raft.node: ME changed leader from OLD to NEW at term 3
type raftHistory struct {
	// term is that of the latest leader, or 0 if the log has shown none.
	term int64
	// isJoining is set from a start to the first leader, and isNewMember if the member began without data.
	isJoining, isNewMember bool
	began                  time.Time
	election
}

// election is what the member has said since it last had a leader.
type election struct {
	start      time.Time
	lostLeader string
	lostTerm   int64
	// hasVoted is set if the member stood or voted in a new term. A pre-vote changes no term.
	hasVoted  bool
	campaigns int
}

const (
	// firstTerm is the term in which a new cluster usually gets its first leader.
	firstTerm = 2
	// hopelessCampaigns is how many campaigns in a row show that there is no quorum.
	// A split vote takes one more, and each waits for over a second.
	hopelessCampaigns = 4

	campaign = " is starting a new election"
	stands   = " became candidate"
	isAsked  = " received a MsgVote message with higher term"
)

func mayBeElectionSign(message []byte) bool {
	return bytes.Contains(message, []byte(campaign)) || bytes.Contains(message, []byte(stands)) || bytes.Contains(message, []byte(isAsked))
}

func (e *election) begin(at time.Time) {
	if e.start.IsZero() {
		e.start = at
	}
}

// electionSign reads the lines of an election that is under way. One that never
// ends gives no trace, so it is told as a failure.
func (h *StorageHistory) electionSign(e *etcd.Entry, at time.Time) StorageReading {
	raft := &h.raft
	switch {
	case strings.Contains(e.Message, campaign):
		raft.begin(at)
		if h.waitsForFirstPeers(at) {
			break
		}
		if raft.campaigns++; raft.campaigns == hopelessCampaigns {
			return failedStorage(model.ErrNoLeader)
		}
	case strings.Contains(e.Message, stands), strings.Contains(e.Message, isAsked):
		raft.begin(at)
		raft.hasVoted = true
	}
	return StorageReading{}
}

// raftStart reads `newRaft ME [peers: [], term: N, ...`.
func (h *StorageHistory) raftStart(_ *etcd.Entry, rest string, at time.Time) StorageReading {
	h.raft = raftHistory{isJoining: true, isNewMember: wordAfter(rest, " term: ") == "0", began: at}
	return StorageReading{}
}

// waitsForFirstPeers reports whether the other members of a new cluster may still be being set up.
func (h *StorageHistory) waitsForFirstPeers(at time.Time) bool {
	const longestSetUp = 3 * time.Minute
	return h.raft.isNewMember && at.Sub(h.raft.began) < longestSetUp
}

func (h *StorageHistory) leaderChange(e *etcd.Entry, rest string, at time.Time) StorageReading {
	raft := &h.raft
	term, _ := scan.Number(wordAfter(rest, " at term "))
	if lost := wordAfter(rest, " lost leader "); lost != "" {
		raft.begin(at)
		raft.lostLeader, raft.lostTerm = strings.Clone(lost), term
		return StorageReading{}
	}
	leader := wordAfter(rest, " elected leader ")
	if leader == "" {
		leader = wordAfter(rest, " to ")
	}
	if leader == "" || term == 0 {
		return StorageReading{}
	}
	raft.begin(at)
	start, isNew := raft.start, raft.isNewTerm(term, leader)
	*raft = raftHistory{term: term}
	if !isNew {
		return StorageReading{}
	}
	if e.File == "" && at.Nanosecond() == 0 {
		at = at.Add(time.Second) // In 3.4's text, raft prints whole seconds.
	}
	t := newWork(e, model.WorkElection, string(model.WorkElection), start, at)
	t.Root().Fields = model.Fields{{Key: "term", Number: term}, {Key: "leader", Text: leader}}
	return StorageReading{Trace: t}
}

// isNewTerm reports whether the leader was elected just now, in a cluster that had one before.
func (r *raftHistory) isNewTerm(term int64, leader string) bool {
	switch {
	case term <= firstTerm || r.isNewMember:
		return false
	case r.isJoining:
		return r.hasVoted // Otherwise the member only learns what happened while it was away.
	case r.term != 0:
		return term > r.term
	}
	return r.hasVoted || leader != r.lostLeader || term > r.lostTerm
}
