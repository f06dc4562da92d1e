package members

import (
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file says from when to when a member missed a peer or a leader.

const (
	// longestSilence is how long an episode goes on without a line. A member looks at a healthy peer's probes every 30 s.
	longestSilence = 40 * time.Second
	// probeSilence is the same for probes that fail. They are logged every 5 s, or 4 s after a timeout of 7 s.
	probeSilence = 15 * time.Second
	// staleProbe is how old a failed probe can be when it is logged. A member probes every 4 s, and logs at another beat.
	staleProbe = 5 * time.Second
)

// episode lasts from its first line to the line that ends it, or else to its latest.
type episode struct {
	model.Interval
	peer      string
	isEnded   bool
	campaigns int
	// term is that in which a member lost its leader. hasSameTerm is set if it found one again without a new one.
	term        string
	hasSameTerm bool
	// leader is the one that it lost, and wasLeader is set if that was itself.
	leader    string
	wasLeader bool
	// isRefused is set if nothing listened at the peer's port, and isClosed if the peer's end closed a connection.
	isRefused, isClosed bool
	// hasOnlyProbes is set if the peer has not become inactive. No line will say then that it is back.
	hasOnlyProbes bool
}

func (e *episode) isOpenAt(at model.Instant) bool {
	if e.hasOnlyProbes {
		return !e.isEnded && at-e.End <= probeSilence
	}
	return !e.isEnded && at-e.End <= longestSilence
}

// isJustBack reports whether a failed probe of a peer may be from before its return.
func (l *memberLog) isJustBack(peer string, at model.Instant) bool {
	return openAt(l.away, peer, at) == nil && slices.ContainsFunc(l.away, func(e episode) bool {
		return e.peer == peer && e.isEnded && at-e.End <= staleProbe
	})
}

func openAt(episodes []episode, peer string, at model.Instant) *episode {
	for i := len(episodes) - 1; i >= 0; i-- {
		if e := &episodes[i]; e.peer == peer && e.isOpenAt(at) {
			return e
		}
	}
	return nil
}

// extend returns the episode that goes on at a time, which may be a new one.
func extend(episodes *[]episode, peer string, at model.Instant) *episode {
	e := openAt(*episodes, peer, at)
	if e == nil {
		*episodes = keepLatest(*episodes, episode{Interval: model.Interval{Start: at, End: at}, peer: strings.Clone(peer)})
		e = &(*episodes)[len(*episodes)-1]
	}
	e.End = max(e.End, at)
	return e
}

func (c *Cluster) end(episodes []episode, peer string, at model.Instant) {
	if e := openAt(episodes, peer, at); e != nil {
		e.End, e.isEnded, c.troubled = max(e.End, at), true, max(c.troubled, at)
	}
}
