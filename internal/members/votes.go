package members

import (
	"cmp"
	"math/bits"
	"slices"
	"time"
)

// This file works out how the clock of an API server differs from etcd's. Each two marks that
// may tell of one thing vote for the time between them, and only a clear winner is believed.

// vote is for the time between a mark of an API server and one of a member, by the members' clock.
type vote struct {
	ahead time.Duration
	sort  markSort
	// call is the place of the API server's mark among those of its sort.
	call   int
	answer *mark
	// isAgainst is set for two calls for one object whose lengths differ.
	isAgainst bool
}

func (v *vote) agreesWith(ahead time.Duration) bool {
	return (v.ahead - ahead).Abs() <= markRules[v.sort].within
}

func (c *clocks) votesOn(asked *marks) (votes []vote) {
	for sort := range markSorts {
		for i := range c.answers.bySort[sort] {
			answer := &c.answers.bySort[sort][i]
			at := answer.at - c.amongMembers[answer.host]
			if asked.latest-at > 3*MaxSkew {
				continue
			}
			for n, call := range asked.bySort[sort] {
				if ahead := call.at - at; call.name == answer.name && ahead.Abs() <= MaxSkew && asked.latest-call.at <= 2*MaxSkew {
					longer := call.length - answer.length
					votes = append(votes, vote{ahead, sort, n, answer, longer < -ownWork/10 || longer > ownWork})
				}
			}
		}
	}
	slices.SortStableFunc(votes, func(a, b vote) int { return cmp.Compare(a.ahead, b.ahead) })
	return votes
}

// pointsFor counts the votes that agree with a difference. Clients that ask at a fixed beat, and timeouts,
// make calls look alike in any two stalls. So calls count by their different lengths and objects.
func pointsFor(ahead time.Duration, votes []vote) (points int) {
	const widest, sameLength = 100 * time.Millisecond, 50 * time.Millisecond
	var seen [markSorts]uint64
	var names uint64
	var calls, against int
	first, _ := slices.BinarySearchFunc(votes, ahead-widest, func(v vote, at time.Duration) int { return cmp.Compare(v.ahead, at) })
	for _, v := range votes[first:] {
		if v.ahead > ahead+widest {
			break
		}
		switch {
		case !v.agreesWith(ahead):
		case v.isAgainst:
			against++
		case v.sort == slowCall:
			calls, names = calls+1, names|1<<(v.answer.name%64)
			seen[slowCall] |= 1 << (uint64(v.answer.length.Round(sameLength)/sameLength) % 64)
		default:
			// All members log one death or one election, so it counts by the API server's line.
			seen[v.sort] |= 1 << (v.call % 64)
		}
	}
	if against <= 2*calls {
		points = markRules[slowCall].points * min(bits.OnesCount64(seen[slowCall]), bits.OnesCount64(names))
	}
	for sort := slowCall + 1; sort < markSorts; sort++ {
		points += markRules[sort].points * bits.OnesCount64(seen[sort])
	}
	return points
}

// elect returns the vote with the most points, if it has enough. isClear is set unless another difference has half as many.
func elect(votes []vote) (winner *vote, isClear bool) {
	points, most := make([]int, len(votes)), leastPoints-1
	for i := range votes {
		if !votes[i].isAgainst {
			points[i] = pointsFor(votes[i].ahead, votes)
		}
		if points[i] > most {
			winner, most = &votes[i], points[i]
		}
	}
	for i, v := range votes {
		if winner != nil && (v.ahead-winner.ahead).Abs() > sameSkew && 2*points[i] >= most {
			return winner, false
		}
	}
	return winner, winner != nil
}

// compareWith counts the votes on an API server's clock, and reports whether what is believed has changed.
// Two stalls can look alike by chance, so what one moment has shown yields to any doubt, and overturns nothing that two have.
func (c *clocks) compareWith(asker *caller) (hasChanged bool) {
	votes := c.votesOn(&asker.marks)
	winner, isClear := elect(votes)
	if !isClear {
		isInDoubt := winner != nil && asker.isBelieved && !asker.isConfirmed
		asker.isBelieved = asker.isBelieved && !isInDoubt
		return isInDoubt
	}
	if asker.winner.at == 0 || (winner.ahead-asker.winner.ahead).Abs() > sameSkew {
		asker.winner.ahead, asker.winner.at = winner.ahead, winner.answer.at
	}
	isConfirmed := slices.ContainsFunc(votes, func(v vote) bool {
		return v.agreesWith(winner.ahead) && !v.isAgainst && (v.answer.at-asker.winner.at).Abs() >= twoMoments
	})
	switch believed := asker.ahead + c.amongMembers[asker.of]; {
	case asker.isBelieved && (winner.ahead-believed).Abs() <= sameSkew:
		asker.isConfirmed = asker.isConfirmed || isConfirmed
		return false
	case asker.isConfirmed && !isConfirmed:
		return false
	}
	c.wasSet = c.wasSet || asker.isConfirmed
	asker.ahead, asker.of = winner.ahead-c.amongMembers[winner.answer.host], winner.answer.host
	asker.isBelieved, asker.isConfirmed = true, isConfirmed
	return true
}
