package members

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file works out how the clocks of the members' hosts differ. Some things happen on
// several members at once: a new leader, a compaction, a connection between two, the end of a third. A member
// that is busy or away logs them late, so only two different ones that agree are believed.

const (
	// MaxSkew is by how much two clocks can be found to differ.
	MaxSkew = 30 * time.Second
	// Two measurements agree within sameSkew. A difference below leastSkew harms no rule, and is not corrected.
	sameSkew  = 300 * time.Millisecond
	leastSkew = 500 * time.Millisecond
	// maxSightings is how many of the latest lines wait for the same line of another member.
	maxSightings = 64
)

// moment is something that several members log at once.
type moment struct {
	sort momentSort
	// name tells it from others of its sort.
	name string
}

type momentSort uint8

const (
	newTerm momentSort = iota
	compaction
	connection
	// departure is the end of a member's process, which closes its connections to all the others.
	departure
)

// recurs reports whether a moment's name may come again, for another moment.
func (m moment) recurs() bool { return m.sort == connection || m.sort == departure }

func compactionOf(revision int64) moment { return moment{compaction, strconv.FormatInt(revision, 10)} }

type sighting struct {
	moment
	host string
	at   model.Instant
	// isPaired is set for a moment that recurs, once another member has logged it.
	isPaired bool
}

// pair holds the hosts of two members.
type pair struct{ from, to string }

// skew is by how much the clock of one member is ahead of another's.
type skew struct {
	latest     measurement
	believed   time.Duration
	isBelieved bool
}

type measurement struct {
	ahead time.Duration
	of    moment
	// at is when the member that is ahead logged it.
	at model.Instant
}

// confirms reports whether two measurements agree, and not just because a member woke and logged both late.
func (m measurement) confirms(other measurement) bool {
	// A leader hands over just before it ends.
	isOneStop := (m.of.sort == departure || other.of.sort == departure) && (m.at-other.at).Abs() < electionTimeout
	return m.of != other.of && !isOneStop && (m.ahead-other.ahead).Abs() <= sameSkew
}

func areTerms(a, b measurement) bool { return a.of.sort == newTerm && b.of.sort == newTerm }

type clocks struct {
	sightings []sighting
	skews     map[pair]skew
	// amongMembers holds by how much the clock of each member's host is ahead of most others, unless that is little.
	amongMembers map[string]time.Duration
	// answers holds what the members have logged of the calls of the API servers, which are the callers.
	answers marks
	callers []*caller
	// hasChanged is set if something is believed that is not yet in force, and wasSet once a belief has replaced another.
	hasChanged, wasSet bool
}

func (c *clocks) add(log *memberLog, m moment, at model.Instant) {
	m.name = strings.Clone(m.name[:min(len(m.name), 32)])
	added := sighting{moment: m, host: log.host, at: at}
	// A connection has several streams, and may flap while they come up.
	if slices.ContainsFunc(c.sightings, func(s sighting) bool {
		return s.moment == m && s.host == log.host && (!m.recurs() || (at-s.at).Abs() < time.Second)
	}) {
		return
	}
	for i := range c.sightings {
		if s := &c.sightings[i]; s.moment == m && s.host != log.host && !s.isPaired && !added.isPaired && (at-s.at).Abs() <= MaxSkew {
			s.isPaired, added.isPaired = m.recurs(), m.recurs()
			c.measure(s, &added)
		}
	}
	c.sightings = append(c.sightings[max(0, len(c.sightings)+1-maxSightings):], added)
}

func (c *clocks) measure(a, b *sighting) {
	there, back := pair{a.host, b.host}, pair{b.host, a.host}
	forward, backward := measurement{b.at - a.at, a.moment, b.at}, measurement{a.at - b.at, a.moment, a.at}
	known, isKnown := c.skews[there]
	// A leader that was frozen twice for as long hears of two terms equally late, so those alone overturn nothing.
	isConfirmed := isKnown && forward.confirms(known.latest) && (!known.isBelieved || !areTerms(forward, known.latest))
	// That two clocks agree is believed at once: it corrects nothing.
	isFirst := !known.isBelieved && (forward.ahead.Abs() <= sameSkew || c.isConfirmedByThird(there, forward) || c.isConfirmedByThird(back, backward))
	if isFirst || (isConfirmed && (!known.isBelieved || (forward.ahead-known.believed).Abs() > sameSkew)) {
		c.hasChanged, c.wasSet = true, c.wasSet || known.isBelieved
		known.believed, known.isBelieved = forward.ahead, true
	}
	if c.skews == nil {
		c.skews = map[pair]skew{}
	}
	c.skews[there], c.skews[back] = skew{forward, known.believed, known.isBelieved}, skew{backward, -known.believed, known.isBelieved}
}

// isConfirmedByThird reports whether a third member, whose clock is known beside the first's, has measured the second's alike.
func (c *clocks) isConfirmedByThird(between pair, m measurement) bool {
	for other, known := range c.skews {
		if toThird := c.skews[pair{between.from, other.from}]; other.to == between.to && toThird.isBelieved {
			known.latest.ahead += toThird.believed
			if m.confirms(known.latest) && !areTerms(m, known.latest) {
				return true
			}
		}
	}
	return false
}

// settle takes the clock in the middle for the right one. Of two, it takes the later.
func (c *clocks) settle() map[string]time.Duration {
	aheadOfOthers := map[string][]time.Duration{}
	for between, known := range c.skews {
		if known.isBelieved {
			aheadOfOthers[between.to] = append(aheadOfOthers[between.to], known.believed)
		}
	}
	ahead := map[string]time.Duration{}
	for host, others := range aheadOfOthers {
		all := slices.Concat(others, []time.Duration{0})
		slices.Sort(all)
		if middle := all[(len(all)-1)/2]; middle.Abs() >= leastSkew {
			ahead[host] = middle
		}
	}
	return ahead
}

// areCompared reports whether it is known how the clocks of two members differ.
func (c *clocks) areCompared(a, b *memberLog) bool {
	return a.host == b.host || c.skews[pair{a.host, b.host}].isBelieved
}

func (c *clocks) forget(log *memberLog) {
	maps.DeleteFunc(c.skews, func(between pair, _ skew) bool { return between.from == log.host || between.to == log.host })
	c.sightings = slices.DeleteFunc(c.sightings, func(s sighting) bool { return s.host == log.host })
}
