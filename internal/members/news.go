package members

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file reads what a line of etcd says about the members. It needs only the
// message and the fields, which a record has too.

// topic is what a line is about.
type topic uint8

const (
	// ownName and peerAdded tell who is who, and voters who belongs to the cluster.
	ownName topic = iota + 1
	peerAdded
	voters
	peerLost
	peerBack
	leaderLost
	campaign
	leaderFound
	// handOver is a leader's request that this member take over, as it makes one before it stops.
	handOver
	lateHeartbeat
)

// news is one line. Its strings point into the event.
type news struct {
	topic topic
	// self is the ID of the member that wrote it, and peer that of the one that it is about.
	self, peer string
	// text is a name, a peer's URL, a term, or the IDs of the voters.
	text string
	// late is by how much a heartbeat was.
	late time.Duration
	// isProbe is set if a peer has only failed a probe, and its connection may still stand.
	isProbe bool
}

func readNews(e *model.Event) news {
	message := e.Message
	n := news{self: e.Fields.Text("local-member-id")}
	// raft begins each line with the member's ID.
	if id, rest, _ := strings.Cut(strings.TrimPrefix(message, "raft.node: "), " "); isID(id) {
		n.self = id
		n.readRaft(rest)
		return n
	}
	n.peer = cmp.Or(e.Fields.Text("peer-id"), e.Fields.Text("remote-peer-id"), e.Fields.Text("remote-member-id"), idAfter(message, "peer "), idAfter(message, "member "))
	switch {
	case e.Kind == model.ProcessStart:
		n.topic, n.text = ownName, e.Fields.Text("name")
	case strings.HasPrefix(message, "name = "):
		n.topic, n.text = ownName, strings.TrimPrefix(message, "name = ")
	case message == "added member":
		n.topic, n.peer, n.text = peerAdded, e.Fields.Text("added-peer-id"), firstURL(e.Fields.Text("added-peer-peer-urls"))
	case strings.Contains(message, "failed to send out heartbeat on time"):
		n.topic = lateHeartbeat
		n.late, _ = time.ParseDuration(cmp.Or(e.Fields.Text("exceeded-duration"), wordAfter(message, " timeout for "))) // It is 0 if the line does not say.
	case n.peer == "":
	case strings.HasPrefix(message, "peer ") && strings.HasSuffix(message, " became active"):
		n.topic = peerBack
	case e.Problem.Reason == model.ReasonUnreachable:
		n.topic, n.text = peerLost, strings.TrimSuffix(e.Fields.Text("address"), "/version")
		n.isProbe = !strings.Contains(message, " became inactive")
	}
	return n
}

func (n *news) readRaft(message string) {
	switch {
	case strings.HasPrefix(message, "lost leader "):
		n.topic, n.peer, n.text = leaderLost, idAfter(message, "leader "), wordAfter(message, " at term ")
	case strings.HasPrefix(message, "stepped down to follower since quorum"):
		n.topic, n.peer = leaderLost, n.self
	case strings.HasPrefix(message, "is starting a new election"):
		n.topic, n.text = campaign, wordAfter(message, " at term ")
	case strings.HasPrefix(message, "elected leader "), strings.HasPrefix(message, "changed leader "):
		n.topic, n.text = leaderFound, wordAfter(message, " at term ")
	case strings.Contains(message, "received MsgTimeoutNow from "):
		n.topic, n.peer = handOver, idAfter(message, " from ")
	case strings.HasPrefix(message, "switched to configuration voters=("):
		n.topic = voters
		n.text, _, _ = strings.Cut(strings.TrimPrefix(message, "switched to configuration voters=("), ")")
	}
}

// votersIn turns raft's decimal numbers into IDs as all other lines print them.
func votersIn(list string) (ids []string) {
	for number := range strings.FieldsSeq(list) {
		if id, err := strconv.ParseUint(number, 10, 64); err == nil && len(ids) < maxMembers {
			ids = append(ids, strconv.FormatUint(id, 16))
		}
	}
	return ids
}

// isID reports whether a word is a member's ID: a hash of 64 bits, without leading zeros.
func isID(word string) bool {
	return len(word) >= 10 && len(word) <= 16 && strings.Trim(word, "0123456789abcdef") == ""
}

func idAfter(text, label string) string {
	if word := wordAfter(text, label); isID(word) {
		return word
	}
	return ""
}

func wordAfter(text, label string) string {
	_, rest, _ := strings.Cut(text, label)
	word, _, _ := strings.Cut(rest, " ")
	return strings.TrimRight(word, ",")
}

// firstURL reads a list as JSON prints it.
func firstURL(list string) string {
	url, _, _ := strings.Cut(strings.TrimLeft(list, `["`), `"`)
	return url
}
