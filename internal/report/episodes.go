package report

import (
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// episodeGap is the longest calm within one episode.
	episodeGap = time.Minute
	// maxEpisodes is how many episodes of a server are kept apart while reading.
	maxEpisodes = 8
	// maxEpisodeLeases is how many leases an episode names.
	maxEpisodeLeases = 128
	// maxCountedRequests is how many requests are remembered, in case the next stalls hold them too.
	maxCountedRequests = 1024
)

// episode is a run of stalls. Its Tally counts the stalls.
type episode struct {
	Tally
	requests int
	// leases counts the stalls that held up each lease.
	leases map[string]int
	// mayRepeat is set if a stall had more requests than links, so that those in
	// two stalls could not all be told. moreLeases is set if leases is not whole.
	mayRepeat, moreLeases bool
}

func (e *episode) merge(other *episode) {
	e.add(&other.Tally)
	e.requests += other.requests
	e.mayRepeat, e.moreLeases = e.mayRepeat || other.mayRepeat, e.moreLeases || other.moreLeases
	if e.leases == nil {
		e.leases = map[string]int{}
	}
	for _, name := range slices.Sorted(maps.Keys(other.leases)) {
		if e.leases[name] > 0 || len(e.leases) < maxEpisodeLeases || isControlPlaneLease(name) {
			e.leases[name] += other.leases[name]
		} else {
			e.moreLeases = true
		}
	}
}

// isControlPlaneLease reports whether the lease's holder exits when it cannot renew it.
func isControlPlaneLease(name string) bool {
	return name == "kube-controller-manager" || name == "kube-scheduler"
}

// episodes holds one server's worst episodes, its latest, and the sum of the rest.
type episodes struct {
	kept    []*episode
	rest    episode
	counted *simplelru.LRU[model.SpanID, struct{}]
}

func (b *Builder) addStall(s *server, found *model.Stall) {
	one := b.tallyOf(found.Interval, found.Ref.Trace)
	stall := &episode{Tally: one, requests: found.Requests, leases: map[string]int{}, mayRepeat: found.Requests > len(found.Links)}
	b.stalls++
	b.keepStall(s, found)
	for _, name := range found.Leases {
		stall.leases[keep(name, maxName)] = 1
	}
	stall.moreLeases = stall.mayRepeat && len(found.Leases) >= len(found.Links)
	s.episodes.add(stall, found.Links)
}

func (e *episodes) add(stall *episode, requests []model.Ref) {
	if e.counted == nil {
		e.counted, _ = simplelru.NewLRU[model.SpanID, struct{}](maxCountedRequests, nil) // Only a size below 1 fails.
	}
	repeats := 0
	for _, request := range requests {
		if e.counted.Contains(request.Span) {
			repeats++
		}
		e.counted.Add(request.Span, struct{}{})
	}
	// Stalls close out of order, so a late one can join two episodes.
	joined := stall
	e.kept = slices.DeleteFunc(e.kept, func(other *episode) bool {
		if !other.isNear(&joined.Tally, episodeGap) {
			return false
		}
		other.merge(joined)
		joined = other
		return true
	})
	if joined != stall {
		joined.requests -= repeats
	}
	e.keepWorst(maxEpisodes - 1)
	e.kept = append(e.kept, joined)
}

// keepWorst sorts the episodes by the time that they stalled, and folds all but n into the rest.
func (e *episodes) keepWorst(n int) {
	slices.SortStableFunc(e.kept, func(a, b *episode) int { return compareWeight(&a.Tally, &b.Tally) })
	for len(e.kept) > n {
		e.rest.merge(e.kept[n])
		e.kept = slices.Delete(e.kept, n, n+1)
	}
}

// mayCover reports whether a stall may have been going on at some time in t.
func (e *episodes) mayCover(t *Tally) bool {
	return t.First.IsZero() || (e.rest.Count > 0 && e.rest.isNear(t, 0)) ||
		slices.ContainsFunc(e.kept, func(kept *episode) bool { return kept.isNear(t, 0) })
}

func (e *episodes) requests() int {
	requests := e.rest.requests
	for _, kept := range e.kept {
		requests += kept.requests
	}
	return requests
}

func (e *episodes) longest() Millis {
	longest := e.rest.Longest
	for _, kept := range e.kept {
		longest = max(longest, kept.Longest)
	}
	return longest
}
