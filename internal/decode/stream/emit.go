package stream

import (
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format"
	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/decode/format/traceblock"
	"github.com/klogtrace/klogtrace/internal/decode/kube"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

func (d *Decoder) emitHeld(s *source) {
	h := &s.held
	switch s.kind {
	case blockEntry:
		d.emitBlock(s, &s.frame, h, validString(h.text))
	case fragmentEntry:
		d.out.Stats.Headless++
		d.out.Stats.Where.Headless.Note(h.place)
		// A file that begins inside a block has no earlier time than that of its first header.
		if next := &d.framer.class; !s.hasSeenHeader && next.Kind == format.KlogText && d.framer.latest == s {
			s.calendar.observe(next.Header.Stamp)
		}
		d.emitHeadless(s, s.number, h, validString(h.text))
	case document:
		d.emitDocument(s)
	default:
		d.emitText(s)
	}
}

// validString copies text, with U+FFFD for bytes that OTLP does not allow. It
// uses the same decoder as file_log, so IDs agree with those of the connector.
func validString(text []byte) string {
	if !utf8.Valid(text) {
		text, _ = unicode.UTF8.NewDecoder().Bytes(text) // It replaces, and never fails.
	}
	return string(text)
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return scan.TrimRight(line)
}

func (d *Decoder) emitText(s *source) {
	h := &s.held
	var text, file, message string
	if utf8.Valid(h.text) {
		text = string(h.text)
		file, message = text[h.fileAt:h.fileEnd], text[h.messageAt:]
	} else {
		text = validString(h.text)
		file, message = validString(h.text[h.fileAt:h.fileEnd]), validString(h.text[h.messageAt:])
	}
	d.entry.Severity, d.entry.File, d.entry.Line = h.severity, file, h.codeLine
	d.entry.SetText(scan.TrimRight(message))
	if h.request.any() {
		d.emitRequestLine(s, message)
		if h.severity < d.options.MinSeverity {
			return
		}
	}
	d.emitEntry(s, h, firstLine(text))
}

func (d *Decoder) single(s *source, line *envelope.Line, class *format.Line) {
	s.coverage.hasKnownLine = s.coverage.hasKnownLine || class.Kind != format.Storage
	if class.Kind == format.Audit {
		d.auditLine(s, line.Text, d.framer.place)
		return
	}
	d.out.Stats.Known++
	if class.Kind == format.Storage {
		d.storageLine(s, line, &class.Storage)
		return
	}
	d.observe(s, line, class)
	d.jsonEntry(s, line.Text, class)
}

// jsonEntry takes a line of the JSON logger, or of etcd's client.
func (d *Decoder) jsonEntry(s *source, text []byte, class *format.Line) {
	entry := &class.JSON
	d.noteTime(s, entry.Time)
	whole := heldEntry{lines: 1, place: d.framer.place, time: entry.Time, mayBeWarning: entry.MayBeWarning}
	switch {
	case class.Block.Role != traceblock.NotInBlock:
		d.text = entry.Message.AppendText(d.text[:0])
		d.emitBlock(s, &frame{number: class.Block.Number}, &whole, validString(d.text))
	case d.jsonRequestLine(s, text, class):
	case entry.FromEtcdClient || d.wants(entry.Severity, false, class.Message) || (entry.MayBeWarning && kube.MayBeEvent(text, true)):
		valid := validString(text)
		if len(valid) != len(text) {
			*entry, _ = klog.ScanJSON([]byte(valid))
		}
		entry.Fill(&d.entry)
		d.emitEntry(s, &whole, scan.TrimRight(valid))
	default:
		d.out.Stats.Skipped[model.BelowSeverity]++
	}
}

// emitEntry emits d.entry, if it means something or is severe enough.
func (d *Decoder) emitEntry(s *source, h *heldEntry, identity string) {
	d.maskEntry()
	meaning, isEcho := s.history.Meaning(&d.entry, h.time, h.mayBeWarning)
	if isEcho {
		d.out.Stats.Skipped[model.WebhookEcho] += h.lines
		return
	}
	server, event := d.writerOf(s, &d.entry, &meaning), kube.Event(&d.entry, &meaning, d.out.Arena)
	if event.Severity >= d.options.MinSeverity || kube.ShowsTrouble(server, event) {
		d.addEntryOf(s, server, event, h.time, h.place, identity)
	} else {
		d.out.Stats.Skipped[model.BelowSeverity] += h.lines
	}
}

func (d *Decoder) emitBlock(s *source, f *frame, h *heldEntry, text string) {
	stats := &d.out.Stats
	block, isCut, err := d.parseBlock(s, f, text)
	if errors.Is(err, traceblock.ErrTooDeep) {
		stats.Skip(model.BlockTooDeep, h.lines, h.place)
		return
	}
	if err != nil {
		d.emitHeadless(s, f.number, h, text)
		return
	}
	block.Incomplete = block.Incomplete || f.isDamaged
	year := s.calendar.year
	start := s.calendar.blockStart(d.options.Zone, block, f.hasHeader, h.time)
	if d.options.Year != 0 {
		s.calendar.year = year
	}
	d.passed = start
	d.noteBlock(s, block, start)
	stats.Blocks++
	stats.Skipped[model.NotKlog] += int64(block.Stray)
	if block.Incomplete {
		stats.Incomplete++
		stats.Where.Incomplete.Note(h.place)
	}
	if isCut {
		d.addTrace(s, s.history.TraceOfCutBlock(block, start, d.out.Arena), h.place)
	} else {
		d.addTrace(s, s.history.Trace(block, start, d.out.Arena), h.place)
	}
	if len(block.Unparsed) > 0 {
		d.emitFragment(s, f.number, h, strings.Join(block.Unparsed, "\n"))
	}
}

func (d *Decoder) emitFragment(s *source, number int64, h *heldEntry, text string) *model.Event {
	d.out.Stats.Fragments++
	if s.kind != fragmentEntry {
		d.out.Stats.Where.Unparsed.Note(h.place)
	}
	at := h.time
	if at.IsZero() {
		at = s.calendar.latestTime(d)
	}
	text = scan.TrimRight(text)
	event := &model.Event{Severity: model.Warning, Message: text, Summary: text, Meaning: model.Meaning{Kind: model.Fragment, BlockNumber: number}}
	d.addEvent(s, event, at, h.place, firstLine(text))
	return event
}
