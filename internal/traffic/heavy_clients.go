package traffic

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// maxClients is how many clients are told apart in one second, and as many again that list or are
	// refused. The rest count only in the total, and so do the ordinary requests of nodes.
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
	// A storm has minWritesInFlight writes under way. A controller's workers have fewer.
	minWritesInFlight = 8
	// A client that floods sends minRounds times as many requests as it has under way. One that reads slowly does not.
	minRounds = 3
	// More lists at once than manyInFlight are a flood however they are read.
	manyInFlight = 5
	// longestFilling is how long a watch may last that was opened only for its first events. An informer's lasts for minutes.
	longestFilling = 15 * time.Second
)

type clientName struct{ user, program string }

// usage is what one client, or all of them, did in some time.
type usage struct {
	// busy sums the time that its requests were under way, listing that of its lists without a limit, and writing that of its writes.
	busy, listing, writing time.Duration
	// written counts the writes that succeeded then.
	written int
	// The counts are of the requests that began then.
	requests, wholeLists, streamedLists, writes, throttled, slow int
}

func (u *usage) add(other *usage) {
	u.busy, u.listing = u.busy+other.busy, u.listing+other.listing
	u.requests, u.wholeLists = u.requests+other.requests, u.wholeLists+other.wholeLists
	u.writing, u.written, u.writes = u.writing+other.writing, u.written+other.written, u.writes+other.writes
	u.streamedLists += other.streamedLists
	u.throttled, u.slow = u.throttled+other.throttled, u.slow+other.slow
}

// second is the usage of one second of the log.
type second struct {
	start    model.Instant
	total    usage
	byClient map[clientName]*usage
	// usual is set when it is judged. It is all that is kept of byClient, once the next second is judged too.
	usual []sent
}

// sent is how many requests a client sent in a second in which it was not heavy.
type sent struct {
	client   clientName
	requests int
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

func (f *heavyClientFinder) add(served *model.Served) {
	isFilling := served.IsWholeList && served.Length() <= longestFilling && served.Status == http.StatusOK && served.User != ownUser
	if !served.IsComplete || (served.IsStream && !isFilling) {
		return
	}
	first, isWrite := usage{requests: 1}, isWrite(served)
	if isWrite {
		first.writes = 1
	}
	if served.IsStream {
		first.streamedLists = 1
	}
	if served.IsWholeList {
		first.wholeLists = 1
	}
	if served.Status == http.StatusTooManyRequests {
		first.throttled = 1
	}
	if served.Length() >= model.SlowRequest && !served.IsStream {
		first.slow = 1
	}
	start := max(served.Start, served.End-model.LongestRequest).Truncate(time.Second)
	for part := first; start <= served.End; start, part = start+time.Second, (usage{}) {
		part.busy = served.Overlap(model.Interval{Start: start, End: start + time.Second})
		if served.IsWholeList {
			part.listing = part.busy
		}
		if isWrite {
			part.writing = part.busy
			if served.End < start+time.Second && served.Status < http.StatusBadRequest {
				part.written = 1
			}
		}
		if s := f.secondAt(start); s != nil {
			s.add(clientName{served.User, served.Program}, &part)
		}
	}
}

// ownUser is the server itself.
const ownUser = "system:apiserver"

func isWrite(served *model.Served) bool {
	if served.Action == nil || served.Action.Resource == "" || served.User == ownUser {
		return false
	}
	switch served.Action.Verb {
	case "create", "update", "patch", "delete":
		// Reviews are asked with a create, and store nothing.
		return !strings.HasSuffix(served.Action.Resource, "reviews")
	}
	return false
}

func (s *second) add(client clientName, part *usage) {
	s.total.add(part)
	if own := s.byClient[client]; own != nil {
		own.add(part)
		return
	}
	room := maxClients
	switch isNode := strings.HasPrefix(client.user, "system:node:"); {
	case part.listing > 0 && !isNode:
		room = 2 * maxClients
	case part.listing > 0 || part.throttled > 0:
		room = 3 * maxClients / 2
	case isNode:
		return
	}
	if len(s.byClient) < room {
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
		now.noteUsual(client, isHeavy)
		if last := len(f.judged) - 1; last >= 0 {
			f.judged[last].byClient = nil
		}
		f.seconds, f.judged = f.seconds[1:], append(f.judged[max(0, len(f.judged)+1-usualSeconds):], now)
	}
	if f.current != nil && until-f.current.End > 3*time.Second {
		f.endStretch(found)
	}
}

func (s *second) noteUsual(heaviest clientName, isHeavy bool) {
	s.usual = make([]sent, 0, min(len(s.byClient), s.total.requests))
	for client, own := range s.byClient {
		if own.requests > 0 && (!isHeavy || client != heaviest) {
			s.usual = append(s.usual, sent{client, own.requests})
		}
	}
}

// heaviest returns the client that took over half of the time of all lists or of all requests, or got
// over half of the refusals. Beside thousands of nodes, no flood takes half of the time of all requests.
func (s *second) heaviest() (heaviest clientName, found bool) {
	for client, own := range s.byClient {
		isMost := own.busy >= minInFlight*time.Second && 2*own.busy > s.total.busy
		// Writes that never end are no load: they wait for something else.
		isWriting := own.writing >= minWritesInFlight*time.Second && own.written > 0
		if isMost && (own.throttled > 0 || isWriting) {
			return client, true
		}
		if own.listing >= minInFlight*time.Second && 2*own.listing > s.total.listing {
			heaviest, found = client, true
		}
	}
	if found {
		return heaviest, true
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
		i := slices.IndexFunc(s.usual, func(s sent) bool { return s.client == client })
		if i >= 0 && s.start < now-time.Second && now-s.start <= usualSeconds*time.Second {
			requests += s.usual[i].requests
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
