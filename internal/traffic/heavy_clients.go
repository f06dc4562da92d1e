package traffic

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// maxClients is how many clients are told apart in one second. The rest count only in the total.
	maxClients = 256
	// usualSeconds is how many earlier seconds give a client's usual rate.
	usualSeconds = 60
	// A heavy client has minInFlight requests under way, or has minThrottled of them refused each second.
	minInFlight  = 3
	minThrottled = 5
	// It goes on for minHeavySeconds, and sends minHeavyRequests or minHeavyLists without a limit.
	// The worse a flood of lists, the longer each takes, and the fewer there are.
	minHeavySeconds  = 3
	minHeavyRequests = 10
	minHeavyLists    = 2 * minInFlight
)

type clientName struct{ user, program string }

// usage is what one client, or all of them, did in some time.
type usage struct {
	// busy sums the time that its requests were under way, and listing that of its lists without a limit.
	busy, listing time.Duration
	// The counts are of the requests that began then.
	requests, wholeLists, throttled, slow int
}

func (u *usage) add(other *usage) {
	u.busy, u.listing = u.busy+other.busy, u.listing+other.listing
	u.requests, u.wholeLists = u.requests+other.requests, u.wholeLists+other.wholeLists
	u.throttled, u.slow = u.throttled+other.throttled, u.slow+other.slow
}

// second is the usage of one second of the log.
type second struct {
	start    model.Instant
	total    usage
	byClient map[clientName]*usage
}

// heavyClientFinder finds the clients that take most of a server's time, in all
// requests of one log. Like pauseFinder it judges a second once that is
// model.LongestRequest old.
type heavyClientFinder struct {
	// seconds holds those that are not judged yet, in order, and judged the latest of the others.
	seconds []*second
	judged  []*second
	current *heavyStretch
}

// heavyStretch is a series of seconds in which one client took the most.
type heavyStretch struct {
	client clientName
	model.Interval
	own, total usage
	// usualRate is how many requests the client sent each second before.
	usualRate float64
	// found is set once it is known to be heavy.
	found *model.HeavyClient
}

func (f *heavyClientFinder) add(served *model.Served) {
	if !served.IsComplete || served.IsStream {
		return
	}
	first := usage{requests: 1}
	if served.IsWholeList {
		first.wholeLists = 1
	}
	if served.Status == http.StatusTooManyRequests {
		first.throttled = 1
	}
	if served.Length() >= model.SlowRequest {
		first.slow = 1
	}
	start := max(served.Start, served.End-model.LongestRequest).Truncate(time.Second)
	for part := first; start <= served.End; start, part = start+time.Second, (usage{}) {
		part.busy = served.Overlap(model.Interval{Start: start, End: start + time.Second})
		if served.IsWholeList {
			part.listing = part.busy
		}
		if s := f.secondAt(start); s != nil {
			s.add(clientName{served.User, served.Program}, &part)
		}
	}
}

func (s *second) add(client clientName, part *usage) {
	s.total.add(part)
	if own := s.byClient[client]; own != nil {
		own.add(part)
	} else if len(s.byClient) < maxClients {
		s.byClient[client] = new(*part)
	}
}

// secondAt returns the second that begins then, or nil if that has been judged.
func (f *heavyClientFinder) secondAt(start model.Instant) *second {
	if len(f.judged) > 0 && start <= f.judged[len(f.judged)-1].start {
		return nil
	}
	if last := len(f.seconds) - 1; last >= 0 && f.seconds[last].start == start {
		return f.seconds[last]
	}
	i, known := slices.BinarySearchFunc(f.seconds, start, func(s *second, start model.Instant) int { return cmp.Compare(s.start, start) })
	if !known {
		f.seconds = slices.Insert(f.seconds, i, &second{start: start, byClient: map[clientName]*usage{}})
	}
	return f.seconds[i]
}

// advance judges the seconds that ended before a time. It gives a heavy client as soon
// as that is known, and the same value again each time that its figures change.
func (f *heavyClientFinder) advance(until model.Instant, found func(*model.HeavyClient)) {
	for len(f.seconds) > 0 && f.seconds[0].start < until-time.Second {
		now := f.seconds[0]
		client, isHeavy := now.heaviest()
		if f.current != nil && ((isHeavy && client != f.current.client) || now.start-f.current.End > time.Second) {
			f.endStretch(found)
		}
		if isHeavy {
			f.extendStretch(client, now)
			f.current.report(found)
		}
		f.seconds, f.judged = f.seconds[1:], append(f.judged[max(0, len(f.judged)+1-usualSeconds):], now)
	}
	if f.current != nil && until-f.current.End > 3*time.Second {
		f.endStretch(found)
	}
}

// heaviest returns the client that took over half of the time with lists, or got
// over half of the refusals. Many slow writes at once are no load: they wait for something else.
func (s *second) heaviest() (clientName, bool) {
	for client, own := range s.byClient {
		isListing := own.listing >= minInFlight*time.Second && 2*own.listing > s.total.busy
		isQueueing := own.throttled > 0 && own.busy >= minInFlight*time.Second && 2*own.busy > s.total.busy
		if isListing || isQueueing {
			return client, true
		}
	}
	for client, own := range s.byClient {
		if own.throttled >= minThrottled && 2*own.throttled > s.total.throttled && 2*own.requests > s.total.requests {
			return client, true
		}
	}
	return clientName{}, false
}

func (f *heavyClientFinder) extendStretch(client clientName, now *second) {
	if f.current == nil {
		f.current = &heavyStretch{client: client, Interval: model.Interval{Start: now.start}, usualRate: f.usualRate(client, now.start)}
		// Its first requests may have begun late in the second before.
		if last := len(f.judged) - 1; last >= 0 && f.judged[last].start == now.start-time.Second && f.judged[last].byClient[client] != nil {
			f.current.Start = f.judged[last].start
			f.current.own, f.current.total = *f.judged[last].byClient[client], f.judged[last].total
		}
	}
	f.current.End = now.start + time.Second
	f.current.own.add(now.byClient[client])
	f.current.total.add(&now.total)
}

// usualRate leaves out the seconds in which the client was heavy.
func (f *heavyClientFinder) usualRate(client clientName, now model.Instant) float64 {
	requests := 0
	for _, s := range f.judged {
		heaviest, isHeavy := s.heaviest()
		if own := s.byClient[client]; own != nil && s.start < now-time.Second && now-s.start <= usualSeconds*time.Second && (!isHeavy || heaviest != client) {
			requests += own.requests
		}
	}
	if requests == 0 {
		return 0
	}
	return float64(requests) / min(usualSeconds, (now-f.judged[0].start).Seconds())
}

func (f *heavyClientFinder) endStretch(found func(*model.HeavyClient)) {
	if client := f.current.found; client != nil {
		client.IsOver = true
		found(client)
	}
	f.current = nil
}

func (s *heavyStretch) report(found func(*model.HeavyClient)) {
	if s.found == nil && !s.isHeavy() {
		return
	}
	s.found = cmp.Or(s.found, &model.HeavyClient{User: s.client.user, Program: s.client.program})
	c := s.found
	c.Interval, c.Requests, c.WholeLists, c.Throttled = s.Interval, s.own.requests, s.own.wholeLists, s.own.throttled
	c.Share = float64(s.own.busy) / float64(max(1, s.total.busy))
	found(c)
}

// isHeavy reports whether the client did harm, and sent more than it usually does.
// When storage is slow, a busy client's requests pile up without any change of its own.
func (s *heavyStretch) isHeavy() bool {
	isFew := s.own.requests < minHeavyRequests && s.own.wholeLists < minHeavyLists
	return s.Length() >= minHeavySeconds*time.Second && !isFew && s.total.slow+s.total.throttled > 0 &&
		float64(s.own.requests) >= 2*s.usualRate*s.Length().Seconds()
}
