package stream

import (
	"bytes"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/format"
	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// This file finds the zone of klog's headers from the lines between them that print
// one, such as those of k3s and its etcd. A header above such a line was written before
// it, and one below it after it. That bounds the offset from both sides.

const (
	// nearby is how close two lines must be in time, for one to confirm the zone that the other prints.
	nearby = 2 * time.Minute
	// sameMoment is how close they must be under some other zone, for that to be no chance.
	sameMoment = 2 * time.Second
	// quarter is the step between zones.
	quarter = 15 * time.Minute
)

// moment is a line that prints a time with its zone.
type moment struct {
	at time.Time
	// offset is 0 both for a host in UTC and for a program that always prints UTC.
	offset time.Duration
	source *source
}

// zoneEvidence is what one source's headers have shown beside such lines.
type zoneEvidence struct {
	// compared is the time of the latest moment that the headers were compared with.
	compared time.Time
	// The offset lies from low to high, give or take maxDisorder.
	low, high       time.Duration
	hasLow, hasHigh bool
	// printed is the offset of the source's latest line with a zone.
	printed time.Duration
	isShown bool
	// provenOffset is the first that was beyond doubt, and firstOffset what the first header got.
	provenOffset, firstOffset time.Duration
	isProven                  bool
}

// noteMoment takes the time of the current line, which has no header.
func (d *Decoder) noteMoment(s *source, at time.Time) {
	var written scan.DateTime
	switch class := &d.framer.class; {
	case class.Kind == format.Storage:
		written = class.Storage.Time
	case scan.HasPrefix(class.Message, `time="`):
		written, _ = scan.ReadDateTime(bytes.TrimPrefix(class.Message, []byte(`time="`)))
	default:
		written.Zoned = class.Kind == format.Audit || class.Kind == format.KlogJSON || class.Kind == format.EtcdClient
	}
	if !written.Zoned {
		return
	}
	c := &s.calendar
	isAfterHeader := d.needsZone(s) && (d.clues.moment.source != s || c.beside.compared.Equal(d.clues.moment.at))
	d.clues.moment, c.beside.printed = moment{at, written.Offset, s}, written.Offset
	if isAfterHeader {
		c.boundZone(c.latest, &d.clues.moment, false)
	}
}

func (d *Decoder) needsZone(s *source) bool {
	c := &s.calendar
	return c.latest.Month != 0 && d.options.Zone == nil && !c.isOffsetShown && !c.isOffsetPrinted && s.coverage.firstWrapper.IsZero()
}

// compareWithMoment runs for every header. The programs of one host share its journal, and so its order.
func (d *Decoder) compareWithMoment(s *source) {
	c, m := &s.calendar, &d.clues.moment
	if m.source == nil || c.beside.compared.Equal(m.at) {
		return
	}
	c.beside.compared = m.at
	if host := s.key.Origin.Host; !d.needsZone(s) || (m.source != s && (host == "" || host != m.source.key.Origin.Host || c.isSection)) {
		return
	}
	if m.source != s && c.previous.Month != 0 {
		c.boundZone(c.previous, m, false)
	}
	c.boundZone(c.latest, m, true)
}

// boundZone takes a header that stands below the moment, or above it.
func (c *calendar) boundZone(header klog.Stamp, m *moment, isBelow bool) {
	e, difference := &c.beside, header.In(nearestYear(header, m.at)).Sub(m.at)
	// Bounds cross when daylight saving begins or ends. The newer one holds.
	if isBelow && (!e.hasHigh || difference < e.high) {
		e.high, e.hasHigh, e.hasLow = difference, true, e.hasLow && e.low <= difference+2*maxDisorder
	} else if !isBelow && (!e.hasLow || difference > e.low) {
		e.low, e.hasLow, e.hasHigh = difference, true, e.hasHigh && e.high >= difference-2*maxDisorder
	}
	offset, isFound, isProven := e.offset(difference, m.offset)
	if isProven && !e.isProven {
		e.provenOffset, e.isProven = offset, true
	}
	if isProven || (isFound && !e.isProven) {
		c.offset, e.isShown = offset, true
	} else if !e.isProven && !e.allows(c.offset) {
		c.offset, e.isShown = 0, false
	}
}

func (e *zoneEvidence) allows(offset time.Duration) bool {
	return (!e.hasLow || offset >= e.low-maxDisorder) && (!e.hasHigh || offset <= e.high+maxDisorder)
}

// offset returns the zone that the bounds point to. difference is the newest of them.
func (e *zoneEvidence) offset(difference, printed time.Duration) (offset time.Duration, isFound, isProven bool) {
	isNear := func(offset time.Duration) bool {
		return e.allows(offset) && ((e.hasLow && offset-e.low < nearby) || (e.hasHigh && e.high-offset < nearby))
	}
	if middle, isZone := nearestZone((e.low + e.high) / 2); isZone && e.hasLow && e.hasHigh && e.high-e.low < quarter-2*maxDisorder && e.allows(middle) {
		return middle, true, true
	}
	switch nearest, isZone := nearestZone(difference); {
	case printed != 0 && isNear(printed):
		return printed, true, true
	case isNear(0):
		return 0, true, false
	case printed != 0 && e.allows(printed):
		return printed, true, false
	case isZone && e.allows(nearest) && (difference-nearest).Abs() < sameMoment && !e.isShown:
		return nearest, true, false
	}
	return 0, false, false
}

// nearestZone rounds the difference of two clocks, and reports whether there is such a zone. None is a quarter past the hour.
func nearestZone(difference time.Duration) (offset time.Duration, isZone bool) {
	offset = difference.Round(quarter)
	return offset, offset.Abs() <= widestZone && offset.Abs()%time.Hour != quarter
}
