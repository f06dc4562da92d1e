package verdict

import (
	"math/bits"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	momentLength   = 100 * time.Millisecond
	momentsPerPage = 64
	// maxPages is how many of the latest stretches with slow requests are
	// remembered. Together they cover about seven minutes.
	maxPages = 64
)

// moment says who was waiting during one momentLength. Its sets have one bit for
// each member, by a hash, so they take the same room however many there are.
type moment struct {
	// shown holds the reads, and the requests in etcd's log, that are seen to have waited on storage.
	shown uint64
	// clients holds the clients of requests that were slow and do not show why.
	clients uint64
	// hasProbe is set if one of those passes no webhook and no shared queue, so
	// that little but storage can hold it up: a leader election or a health check.
	hasProbe bool
	// isBlocked is set if etcd's log shows work that holds up every request to a member.
	isBlocked bool
	// isInDoubt is set if storage may have been slow: a probe was slow, on any server.
	isInDoubt bool
	// isStarting is set if an API server had just started. Every request waits for its caches then.
	isStarting bool
}

func (m *moment) merge(other moment) {
	m.shown, m.clients = m.shown|other.shown, m.clients|other.clients
	m.hasProbe, m.isBlocked = m.hasProbe || other.hasProbe, m.isBlocked || other.isBlocked
	m.isInDoubt, m.isStarting = m.isInDoubt || other.isInDoubt, m.isStarting || other.isStarting
}

// bitOf returns a member's bit in the sets of a moment.
func bitOf(hash uint64) uint64 { return 1 << (hash % 64) }

// slowMoments holds the recent moments at which anything was slow. What it
// says does not depend on the order in which it was told.
type slowMoments struct {
	pages *simplelru.LRU[int64, []moment]
}

// momentsIn returns the numbers of the moments that lie mostly within an interval.
func momentsIn(during model.Interval) (first, end int64) {
	start := max(0, during.Start, during.End-model.LongestRequest)
	return int64((start + momentLength/2) / momentLength), int64((during.End + momentLength/2) / momentLength)
}

func (s *slowMoments) mark(during model.Interval, with moment) {
	if s.pages == nil {
		s.pages, _ = simplelru.NewLRU[int64, []moment](maxPages, nil) // Only a size below 1 fails.
	}
	for n, end := momentsIn(during); n < end; n++ {
		page, known := s.pages.Get(n / momentsPerPage)
		if !known {
			page = make([]moment, momentsPerPage)
			s.pages.Add(n/momentsPerPage, page)
		}
		page[n%momentsPerPage].merge(with)
	}
}

// takeOver moves another's moments here.
func (s *slowMoments) takeOver(other *slowMoments) {
	if other.pages == nil {
		return
	}
	for _, number := range other.pages.Keys() {
		page, _ := other.pages.Peek(number)
		for i, m := range page {
			start := time.Duration(number*momentsPerPage+int64(i)) * momentLength
			s.mark(model.Interval{Start: start, End: start + momentLength}, m)
		}
	}
	other.pages = nil
}

func (s *slowMoments) at(n int64) moment {
	if s.pages != nil {
		if page, known := s.pages.Peek(n / momentsPerPage); known {
			return page[n%momentsPerPage]
		}
	}
	return moment{}
}

// minClientsAtOnce is how many clients must be slow together before that says anything about storage.
const minClientsAtOnce = 3

// slowStorageTime returns for how much of an interval a server's storage is
// known to have been slow. One slow read proves too little, and so do many
// slow clients alone: they may share a queue, or a way to authenticate.
func slowStorageTime(s *server, during model.Interval) time.Duration {
	var shown, withManyClients, either int
	var all moment
	for n, end := momentsIn(during); n < end; n++ {
		m := s.moments.at(n)
		m.merge(s.plane.moments.at(n))
		isShown, hasManyClients := m.shown != 0 || m.isBlocked, bits.OnesCount64(m.clients) >= minClientsAtOnce && !m.isStarting
		if isShown {
			shown++
		}
		if hasManyClients {
			withManyClients++
		}
		if isShown || hasManyClients {
			either++
			all.merge(m)
		}
	}
	isProven := all.isBlocked || bits.OnesCount64(all.shown) >= 2
	switch {
	case withManyClients > 0 && (all.hasProbe || isProven):
		return min(during.Length(), time.Duration(either)*momentLength)
	case isProven:
		return min(during.Length(), time.Duration(shown)*momentLength)
	}
	return 0
}

// isServerInDoubt reports whether, for most of an interval, there are signs that
// the server or its storage was slow for others too. They need not prove it.
func isServerInDoubt(s *server, during model.Interval) bool {
	first, end := momentsIn(during)
	var inDoubt int64
	for n := first; n < end; n++ {
		m := s.moments.at(n)
		m.merge(s.plane.moments.at(n))
		if m.isInDoubt || bits.OnesCount64(m.clients) >= minClientsAtOnce {
			inDoubt++
		}
	}
	return 2*inDoubt > end-first
}
