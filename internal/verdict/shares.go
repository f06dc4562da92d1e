package verdict

import (
	"slices"
	"time"
	"unique"

	"github.com/klogtrace/klogtrace/internal/model"
)

// explanation says what that much of a trace's time went to.
type explanation struct {
	cause  model.Cause
	detail string
	length time.Duration
}

// sharedCopy returns a detail that does not keep the text of its batch alive. The
// same few come again and again, so they share their memory.
func sharedCopy(detail string) string { return unique.Make(detail).Value() }

var unexplainable = explanation{cause: model.CauseUnknown}

// shares holds one explanation for each cause that took any time.
type shares []explanation

func (s shares) index(cause model.Cause) int {
	return slices.IndexFunc(s, func(e explanation) bool { return e.cause == cause })
}

func (s shares) of(cause model.Cause) time.Duration {
	if i := s.index(cause); i != none {
		return s[i].length
	}
	return 0
}

func (s shares) sum() (total time.Duration) {
	for i := range s {
		total += s[i].length
	}
	return total
}

// add gives a cause more time. The detail is that of the larger part.
func (s *shares) add(more explanation) {
	i := s.index(more.cause)
	if i == none {
		*s = append(*s, more)
		return
	}
	if more.length > (*s)[i].length {
		(*s)[i].detail = more.detail
	}
	(*s)[i].length += more.length
}

// keepLonger takes in what another log says of the same request. Each log sees
// only some of a cause's time, so the longer figure is the better one. Of two
// figures that nearly agree, the detail that came first stays.
func (s *shares) keepLonger(other shares) {
	for _, e := range other {
		i := s.index(e.cause)
		switch {
		case i == none:
			*s = append(*s, e)
		case e.length > 2*(*s)[i].length:
			(*s)[i] = e
		default:
			(*s)[i].length = max((*s)[i].length, e.length)
		}
	}
}

// fitInto shortens the time on storage until all fit into total. A block takes
// for storage what it does not print, such as several short calls to webhooks.
func (s shares) fitInto(total time.Duration) {
	if i := s.index(model.CauseStorage); i != none {
		s[i].length = max(0, s[i].length-max(0, s.sum()-total))
	}
}

// main names the cause that took the most time, if it would still do so were
// all the unexplained time another's. It also returns that time.
func (s shares) main(total time.Duration) (_ explanation, unexplained time.Duration) {
	var first, second explanation
	for _, e := range s {
		if e.length > first.length {
			first, second = e, first
		} else if e.length > second.length {
			second = e
		}
	}
	unexplained = max(0, total-s.sum())
	if first.length <= second.length+unexplained {
		return unexplainable, unexplained
	}
	return first, unexplained
}
