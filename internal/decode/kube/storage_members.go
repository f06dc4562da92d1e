package kube

import (
	"bytes"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/format/etcd"
)

// This file picks the info lines from which package members learns who belongs to
// etcd's cluster, who reaches whom, and who has a leader.

const (
	configuration = " switched to configuration voters=("
	takesOver     = " received MsgTimeoutNow from "
	ownName       = "name = "
	addedMember   = "added member"
)

// mayBeMembership is the quick test for the lines that no wording and no sign of an election covers.
func mayBeMembership(message []byte) bool {
	return bytes.Contains(message, []byte(configuration)) || bytes.Contains(message, []byte(takesOver)) ||
		bytes.HasPrefix(message, []byte(ownName)) || string(message) == addedMember
}

// isMembership leaves out all of a cluster of one member, whose elections are a formality.
func (h *StorageHistory) isMembership(e *etcd.Entry) bool {
	message := e.Message
	if _, rest, found := strings.Cut(message, configuration); found {
		voters, _, _ := strings.Cut(rest, ")")
		h.isAlone = !strings.Contains(voters, " ")
		return !h.isAlone
	}
	switch {
	case e.Program != etcd.Etcd || h.life.isTemporary:
		return false
	case message == addedMember:
		return e.Value("added-peer-id") != e.Value("local-member-id")
	case strings.HasPrefix(message, "peer "):
		return strings.HasSuffix(message, " became active")
	case strings.HasPrefix(message, ownName):
		return true
	}
	return !h.isAlone && (strings.HasPrefix(message, "raft.node: ") || strings.Contains(message, campaign) || strings.Contains(message, takesOver))
}
