package verdict

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// A stall needs this many blocks waiting at once, or two for a longWait.
	minWaitsAtOnce = 3
	// MaxStallLinks bounds a stall's links and lease names. It is the default
	// limit on links of the OpenTelemetry SDKs, which backends expect.
	MaxStallLinks = 128
)

// stall returns the stall that the group is, or nil. The unsure waits that lie
// within it were held up by it too.
func (g *group) stall(unsureWaits []wait) *model.Stall {
	if len(g.waits) == 1 && len(unsureWaits) == 0 {
		return nil
	}
	g.waits = distinct(g.waits)
	waits := slices.Clip(g.waits)
	// With no step to show it, only long reads side by side are proof enough.
	if !slices.ContainsFunc(waits, func(w wait) bool { return w.evidence == shown }) && !ranAtOnce(waits, len(waits)+1) {
		return nil
	}
	found := &model.Stall{Interval: extent(waits)}
	own := len(waits)
	var counted map[model.Ref]bool
	for i := range unsureWaits {
		w := &unsureWaits[i]
		if w.Overlap(found.Interval) < w.Length()*4/5 {
			continue
		}
		// Several logs may each have given a wait for one request.
		if counted == nil {
			counted = refsOf(waits)
		}
		if !counted[w.ref] {
			waits, counted[w.ref] = append(waits, *w), true
		}
	}
	if len(waits) > own {
		sortByStart(waits)
	}
	if !ranAtOnce(waits, minWaitsAtOnce) {
		return nil
	}
	countRequests(found, waits)
	if g.moreRequests > 0 {
		found.Requests, found.End = found.Requests+g.moreRequests, g.End
	}
	if found.Requests < 2 {
		return nil
	}
	return found
}

// countRequests finds the requests and leases among the waits. A request can have several.
func countRequests(s *model.Stall, waits []wait) {
	s.Links = make([]model.Ref, 0, min(len(waits), MaxStallLinks))
	var leases []leaseName
	spans := make([]uint64, 0, len(waits))
	for i := range waits {
		w := &waits[i]
		if !w.isRequest {
			continue
		}
		if spans = append(spans, binary.BigEndian.Uint64(w.ref.Span[:])); len(s.Links) < MaxStallLinks && !slices.Contains(s.Links, w.ref) {
			s.Links = append(s.Links, w.ref)
		}
		if w.lease.name != "" && len(leases) < MaxStallLinks && !slices.Contains(leases, w.lease) {
			leases = append(leases, w.lease)
		}
	}
	slices.Sort(spans)
	s.Requests, s.Leases = len(slices.Compact(spans)), nameLeases(leases)
}

// nameLeases gives a lease its namespace only where another has the same name.
func nameLeases(leases []leaseName) []string {
	names := make([]string, len(leases))
	for i, lease := range leases {
		names[i] = lease.name
		if slices.ContainsFunc(leases, func(other leaseName) bool { return other.name == lease.name && other != lease }) {
			names[i] = lease.namespace + "/" + lease.name
		}
	}
	return names
}

func refsOf(waits []wait) map[model.Ref]bool {
	refs := make(map[model.Ref]bool, len(waits))
	for i := range waits {
		refs[waits[i].ref] = true
	}
	return refs
}

// sortByStart is quick where only the last waits are out of order, as in a stall that is looked at again and again.
func sortByStart(waits []wait) {
	sorted := 1
	for sorted < len(waits) && compareStarts(&waits[sorted-1], &waits[sorted]) <= 0 {
		sorted++
	}
	for i := sorted; i < len(waits); i++ {
		for sorted > 0 && compareStarts(&waits[sorted-1], &waits[i]) > 0 {
			sorted--
		}
	}
	if sorted < len(waits) {
		slices.SortFunc(waits[sorted:], func(a, b wait) int { return compareStarts(&a, &b) })
	}
}

func compareStarts(a, b *wait) int {
	if a.Start != b.Start {
		return cmp.Compare(a.Start, b.Start)
	}
	return bytes.Compare(a.ref.Span[:], b.ref.Span[:])
}

// distinct drops the waits that are there twice: delivered again, or seen in
// both a request and its own etcd call.
func distinct(waits []wait) []wait {
	var calls map[model.Ref]bool
	for i := range waits {
		for _, ref := range waits[i].calls {
			if calls == nil {
				calls = map[model.Ref]bool{}
			}
			calls[ref] = true
		}
	}
	if calls != nil {
		waits = slices.DeleteFunc(waits, func(w wait) bool { return calls[w.ref] })
	}
	sortByStart(waits)
	return slices.CompactFunc(waits, func(a, b wait) bool { return a.ref == b.ref && a.Start == b.Start })
}

// extent returns the time that the waits, sorted by start, cover. A list may be slow for its size
// alone, so lists count only as far as a second wait confirms them.
func extent(waits []wait) model.Interval {
	// outer is the time of any wait, and confirmed that of two or of one that is no list.
	outer, confirmed := waits[0].Interval, model.Interval{Start: math.MaxInt64, End: 0}
	for i := range waits {
		w := &waits[i]
		if !w.isList {
			confirmed = confirmed.Union(w.Interval)
		}
		if i > 0 {
			confirmed = confirmed.Union(model.Interval{Start: w.Start, End: min(w.End, outer.End)})
		}
		outer = outer.Union(w.Interval)
	}
	if confirmed.Length() <= 0 {
		return outer
	}
	return confirmed
}

// ranAtOnce reports whether that many of the waits, which are sorted by start, ran
// at the same time, or two did for a longWait.
func ranAtOnce(waits []wait, many int) bool {
	running := make([]*wait, 0, minWaitsAtOnce)
	for i := range waits {
		w := &waits[i]
		running = slices.DeleteFunc(running, func(r *wait) bool { return r.End-w.Start < minOverlap })
		if len(running) >= many-1 || slices.ContainsFunc(running, func(r *wait) bool { return r.Overlap(w.Interval) >= longWait }) {
			return true
		}
		running = append(running, w)
	}
	return false
}
