package order

import (
	"cmp"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format"
	"github.com/klogtrace/klogtrace/internal/decode/format/audit"
	"github.com/klogtrace/klogtrace/internal/decode/format/etcd"
	"github.com/klogtrace/klogtrace/internal/decode/format/traceblock"
)

// judge counts the signs of a log's order: in its times, and where those are equal, in the lines of a block.
type judge struct {
	reader *envelope.Reader
	class  format.Line
	// Only lines of one source are compared, since one source's log may follow another's.
	sources map[envelope.Source]*previous

	rises, falls int
	// risesInTies is above 0 if lines of one time stand in their written order.
	risesInTies int
	hasMoved    bool
	hasSections bool
}

// previous is what a source showed last. Its clocks differ in their zones and in how exact they are.
type previous struct {
	wrapper, journal, header, dated, logrus time.Time
	block                                   traceblock.Line
}

func newJudge() *judge {
	return &judge{reader: envelope.NewReader(envelope.Origin{}, format.Syntax{}), sources: map[envelope.Source]*previous{}}
}

// isSure reports whether more lines would hardly change the verdict.
func (j *judge) isSure() bool {
	const lead = 64
	return j.hasSections || j.rises-j.falls >= lead || j.falls-2*j.rises >= lead
}

// isNewestFirst is never true of a bundle: no tool turns one round as a whole.
func (j *judge) isNewestFirst(minFalls int) bool {
	return !j.hasSections && ((j.falls >= minFalls && j.falls > 2*j.rises) || (j.risesInTies < 0 && j.falls >= j.rises && minFalls < minLiveFalls))
}

// takeTie reports whether the time has stood still since it was last called.
func (j *judge) takeTie() bool {
	isTie := !j.hasMoved
	j.hasMoved = false
	return isTie
}

func (j *judge) Line(line *envelope.Line) {
	format.Classify(line.Text, &j.class)
	before, isKnown := j.sources[line.Source]
	if !isKnown {
		before, j.hasMoved = &previous{}, true
		j.sources[line.Source] = before
	}
	change, inTie := j.advanceText(line, before), 0
	if written, isWrapped := line.Time.Read(); isWrapped {
		change, inTie = advance(&before.wrapper, written.Instant()), change
	} else if j.class.Kind == format.KlogText || j.class.Kind.IsBesideKlog() {
		j.hasMoved = true // An entry begins.
	}
	if block := j.class.Block; block.Role != traceblock.NotInBlock && block.Number == before.block.Number && change == 0 {
		inTie = cmp.Compare(block.Role, before.block.Role)
	}
	before.block = j.class.Block
	switch {
	case change > 0:
		j.rises, j.hasMoved = j.rises+1, true
	case change < 0:
		j.falls, j.hasMoved = j.falls+1, true
	default:
		j.risesInTies += inTie
	}
}

// advanceText is advance for the time in the line's own text, or else in the journal's prefix.
func (j *judge) advanceText(line *envelope.Line, before *previous) int {
	switch class := &j.class; class.Kind {
	case format.KlogText:
		const leapYear = 2000
		return advance(&before.header, class.Header.Stamp.In(leapYear))
	case format.KlogJSON:
		return advance(&before.dated, class.JSON.Time)
	case format.Storage:
		return advance(&before.dated, class.Storage.Time.Instant())
	case format.Audit:
		var event audit.Summary
		audit.Peek(class.Message, &event)
		return advance(&before.dated, event.StageTime)
	case format.BlockLine:
		return 0
	}
	if logged, ok := etcd.ScanLogrus(line.Text); ok && !logged.Time.Wall.IsZero() {
		return advance(&before.logrus, logged.Time.Instant())
	}
	if clock, err := time.Parse(time.Stamp, string(line.Clock)); err == nil {
		return advance(&before.journal, clock)
	}
	return 0
}

// advance compares a time with the one before it, and remembers it.
func advance(before *time.Time, at time.Time) (change int) {
	if at.IsZero() {
		return 0
	}
	if !before.IsZero() {
		change = at.Compare(*before)
	}
	*before = at
	return change
}

func (j *judge) Section() { j.hasSections = true }

func (*judge) InValue() bool { return false }

func (*judge) Rename(_, _ envelope.Source) {}
