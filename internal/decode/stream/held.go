package stream

import (
	"bytes"
	"strconv"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format"
	"github.com/klogtrace/klogtrace/internal/decode/format/audit"
	"github.com/klogtrace/klogtrace/internal/decode/kube"
	"github.com/klogtrace/klogtrace/internal/model"
)

// MaxBlockSize is the most text that one block, or any other entry, may hold.
// It also bounds the entries of all sources together.
const MaxBlockSize = 8 << 20

// heldEntry is what the Decoder keeps of an entry until it ends.
type heldEntry struct {
	// isKept is false if the entry's lines are only counted, under skipReason.
	isKept     bool
	skipReason model.SkipReason
	// isReleased is set if a block has come out as it stands.
	isReleased bool

	text  []byte
	lines int64
	place model.Place
	// time is that of an entry's header, or when a block was printed according to its wrapper.
	time time.Time

	// These describe a text entry. messageAt, fileAt and fileEnd are offsets into text.
	messageAt, fileAt, fileEnd int
	codeLine                   int
	severity                   model.Severity
	mayBeWarning               bool
	// request is what the entry gives as a request line.
	request requestOutput
	// bodies keeps the bodies out of a document.
	bodies audit.BodyFilter
}

// maxIdleBuffer is the largest buffer that is kept for the next entry.
const maxIdleBuffer = 64 << 10

func (h *heldEntry) reset() {
	text := h.text[:0]
	if cap(text) > maxIdleBuffer {
		text = nil
	}
	*h = heldEntry{text: text}
}

// isWaiting reports whether the entry has yet to come out.
func (h *heldEntry) isWaiting() bool { return h.isKept && !h.isReleased }

func (d *Decoder) begin(s *source, line *envelope.Line, class *format.Line) {
	if s.kind == document {
		d.keep(s, line.Text)
		return
	}
	d.noteEntry(s, line, class)
	d.observe(s, line, class)
	if (s.kind == crashDump || class.Kind == format.ExitError) && !s.calendar.hasTime() && line.Caller == nil && !s.isOurs(line.Text) {
		d.skip(s, s.reasonToSkip(line.Text))
		return
	}
	d.out.Stats.Known++
	s.coverage.hasKnownLine = true
	switch {
	case line.Fault == envelope.TooLong:
		d.skip(s, model.LineTooLong)
	case s.isInBlock():
		s.held.time = printedAt(line)
		d.keep(s, class.Message)
	case class.Kind == format.KlogText:
		d.beginEntry(s, line, class)
	case s.kind == crashDump:
		d.beginHeaderless(s, line, class, envelope.Caller{Severity: model.Fatal})
	case line.Caller != nil:
		d.beginHeaderless(s, line, class, *line.Caller)
	case class.Kind == format.ExitError:
		d.beginHeaderless(s, line, class, envelope.Caller{Severity: model.Error})
	default:
		d.beginHeaderless(s, line, class, envelope.Caller{Severity: model.Warning})
	}
}

// noteEntry is noteLine. Time that runs backwards warns of joined logs, but in the log of one container it was the clock.
func (d *Decoder) noteEntry(s *source, line *envelope.Line, class *format.Line) {
	stats := &d.out.Stats
	count, first := stats.TimeWentBack, stats.Where.TimeWentBack
	d.noteLine(s, line, class)
	if origin := s.key.Origin; origin.Pod != "" || (d.framer.hasSections && (origin.Container != "" || s.isBeside)) {
		stats.TimeWentBack, stats.Where.TimeWentBack = count, first
	}
}

// isOurs reports whether a program is of a cluster, though it ends before it has logged anything.
func (s *source) isOurs(lastWords []byte) bool {
	return s.isOfCluster() || (s.named == "" && !s.isBeside && kube.MayEndStart(lastWords))
}

// printedAt returns the wrapper's time if that has a zone.
func printedAt(line *envelope.Line) time.Time {
	if written, ok := line.Time.Read(); ok && written.Zoned {
		return written.Instant()
	}
	return time.Time{}
}

// wants is the quick test of whether an entry may be needed.
func (d *Decoder) wants(severity model.Severity, mayBeWarning bool, message []byte) bool {
	return severity >= min(d.options.MinSeverity, model.Error) || kube.MayBeEvent(message, mayBeWarning) || kube.MayTellOfLife(message)
}

// admit decides at an entry's first line whether anything may come of it, and skips it if not.
func (d *Decoder) admit(s *source, line *envelope.Line, class *format.Line, severity model.Severity) bool {
	reason := model.BelowSeverity
	if severity == model.Info && d.beginRequestLine(s, line, class) {
		reason = model.BelowDuration
	}
	mayBeError := line.Caller != nil && line.Caller.HasLostSeverity
	if s.held.request.any() || mayBeError || d.wants(severity, severity == model.Warning, class.Message) {
		if !audit.IsEnd(class.Message) {
			return true
		}
		reason = model.AuditIncomplete // Its header is quoted in a body.
	}
	s.held.request = requestOutput{}
	d.skip(s, reason)
	return false
}

func (d *Decoder) beginEntry(s *source, line *envelope.Line, class *format.Line) {
	header, h := &class.Header, &s.held
	if !d.admit(s, line, class, header.Severity) {
		return
	}
	h.time, h.severity, h.codeLine = s.calendar.headerTime(d, line.Time), header.Severity, header.Line
	h.messageAt, h.fileAt = header.Len, cap(line.Text)-cap(header.File)
	h.fileEnd = h.fileAt + len(header.File)
	d.keep(s, line.Text[:header.Len+len(audit.Before(class.Message))])
}

// beginHeaderless begins an entry that has no header, or one that a shipper has taken apart.
func (d *Decoder) beginHeaderless(s *source, line *envelope.Line, class *format.Line, caller envelope.Caller) {
	if !d.admit(s, line, class, caller.Severity) {
		return
	}
	h := &s.held
	h.severity, h.codeLine, h.mayBeWarning = caller.Severity, caller.Line, caller.HasLostSeverity
	h.time = d.timeOfWrapper(s, line)
	// The time and the file stand in for the header, also in the record's ID.
	d.text = append(strconv.AppendInt(d.text[:0], h.time.UnixMicro(), 10), ' ')
	h.fileAt = len(d.text)
	d.text = append(d.text, bytes.ReplaceAll(caller.File, []byte("\n"), nil)...)
	h.fileEnd, h.messageAt = len(d.text), len(d.text)+1
	d.text = append(append(d.text, ' '), audit.Before(line.Text)...)
	d.keep(s, d.text)
}

// skip drops an entry at its first line.
func (d *Decoder) skip(s *source, reason model.SkipReason) {
	s.held.skipReason = reason
	d.out.Stats.Skip(reason, 1, d.framer.place)
}

// keep holds an entry's first line.
func (d *Decoder) keep(s *source, text []byte) {
	h := &s.held
	h.isKept, h.place, h.lines, h.text = true, d.framer.place, 1, append(h.text, text...)
	d.heldSize += len(text)
}

func (d *Decoder) extend(s *source, text []byte) {
	h := &s.held
	if h.isKept && s.kind == document {
		text = d.documentText(s, text)
	}
	if h.isKept && len(h.text)+len(text) >= MaxBlockSize {
		d.refuse(s)
	}
	isBlank := s.blanks > 0
	switch {
	case h.isKept:
		h.text = append(append(h.text, '\n'), text...)
		d.heldSize += len(text) + 1
		if !isBlank {
			h.lines++
			h.isReleased = h.isReleased && s.strays > 0
		}
	case !isBlank:
		d.out.Stats.Skipped[h.skipReason]++
	}
}

func (d *Decoder) end(s *source) {
	if !s.held.isKept {
		return // The common case, with nothing to reset.
	}
	if !s.held.isReleased {
		d.emitHeld(s)
	}
	d.heldSize -= len(s.held.text)
	s.held.reset()
}
