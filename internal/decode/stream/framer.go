package stream

import (
	"cmp"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format"
	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/decode/format/traceblock"
	"github.com/klogtrace/klogtrace/internal/decode/kube"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

// framer decides where the entries of an input begin and end. The Decoder and
// Cut both go by it, so a file is never cut where the Decoder would read on.
// It looks at lines alone, never at settings.
type framer struct {
	reader *envelope.Reader
	to     entrySink
	stats  *model.Stats
	// place is that of the current line.
	place model.Place

	// sources is in order of appearance, which keeps the output stable.
	sources []*source
	index   map[envelope.Source]*source
	latest  *source
	// class is that of the current line.
	class format.Line
	edge  screenEdge
	// hasSections is set once the input has had a title.
	hasSections bool
}

// entrySink is told of entries. The source's frame is up to date at each call.
type entrySink interface {
	// addSource comes before any other call for that source.
	addSource(*source)
	// removeSource comes after all others.
	removeSource(*source)
	begin(*source, *envelope.Line, *format.Line)
	extend(s *source, text []byte)
	end(*source)
	// single is for an entry that is one line by its nature.
	single(*source, *envelope.Line, *format.Line)
	// foreign is for a whole line of another logger.
	foreign(*source, *envelope.Line)
}

func newFramer(origin envelope.Origin, to entrySink) framer {
	return framer{reader: envelope.NewReader(origin, format.Syntax{}), to: to, index: map[envelope.Source]*source{}}
}

// maxBlanks is how many blank lines in a row an entry keeps.
const maxBlanks = 16

// countLine comes before each line of the file, or each record.
func (f *framer) countLine() {
	f.place.Line++
	f.reader.Number = f.place.Line
}

// Line is the path that every line takes. It must not allocate for a line that is dropped.
func (f *framer) Line(line *envelope.Line) {
	current := f.place.Line
	f.place.Line = cmp.Or(line.FirstPiece, current)
	f.takeLine(line)
	f.place.Line = current
}

func (f *framer) takeLine(line *envelope.Line) {
	if line.Fault == envelope.TooManySources {
		f.stats.Lines++
		f.stats.Skip(model.TooManySources, 1, f.place)
		return
	}
	s := f.source(line.Source)
	f.latest = s
	if len(scan.TrimRight(line.Text)) == 0 {
		f.blankLine(s, line.Text)
		return
	}
	f.stats.Lines++
	s.blanks = 0
	format.Classify(line.Text, &f.class)
	s.audit.note(f.class.Kind, line.Text)
	if line.Fault == 0 && f.class.IsJoined() {
		f.joinedLines(s, line)
		return
	}
	s.isInDump = s.isInDump && (f.class.Kind == format.Plain || f.class.Kind == format.Foreign)
	if s.named == "" || s.isOfCluster() {
		f.watchForDamage(s, line)
	}
	f.frameLine(s, line)
}

// frameLine takes the line that f.class describes.
func (f *framer) frameLine(s *source, line *envelope.Line) {
	switch kind := f.class.Kind; {
	case line.Fault == envelope.TooLong:
		f.longLine(s, line)
	case line.IsAboutProcess:
		f.foreignLine(s, line)
	case kind == format.KlogText:
		f.headerLine(s, line)
	case kind == format.BlockLine && !f.isQuotedBlock(s):
		f.blockLine(s, line)
	case kind == format.Audit && s.inValue && line.Text[0] != '{':
		f.goOn(s, line.Text) // The error of an audit backend lists the events that it lost, in the legacy format.
	case kind == format.KlogJSON || kind.IsBesideKlog():
		f.singleLine(s, line)
	default:
		f.otherLine(s, line)
	}
}

func (f *framer) singleLine(s *source, line *envelope.Line) {
	if f.class.Kind == format.KlogJSON || !s.isInBlock() {
		f.end(s)
	}
	f.to.single(s, line, &f.class)
}

func (f *framer) foreignLine(s *source, line *envelope.Line) {
	if !s.isInBlock() {
		f.end(s)
	}
	f.to.foreign(s, line)
}

func (f *framer) blankLine(s *source, text []byte) {
	if s.kind == noEntry || s.blanks >= maxBlanks {
		return
	}
	s.blanks++
	if !s.inValue {
		text = nil
	}
	f.to.extend(s, text)
}

func (f *framer) headerLine(s *source, line *envelope.Line) {
	f.end(s)
	s.hasSeenHeader = true
	if f.class.Block.Role == traceblock.HeaderLine {
		f.beginBlock(s, line)
		return
	}
	// Info lines are many, and end in a colon or a bracket without going on.
	f.beginText(s, textEntry, line, f.class.Header.Severity > model.Info)
}

func (f *framer) beginText(s *source, kind entryKind, line *envelope.Line, mayOpenValue bool) {
	message := f.class.Message
	s.frame = frame{kind: kind, inQuotedValue: scan.HasSuffix(message, "=<"), isStructured: scan.HasPrefix(message, `"`)}
	s.inValue = s.inQuotedValue || (mayOpenValue && klog.PromisesMore(message))
	s.promised = klog.PromisedLines(message)
	f.to.begin(s, line, &f.class)
}

func (f *framer) beginBlock(s *source, line *envelope.Line) {
	s.frame = frame{
		kind: blockEntry, number: f.class.Block.Number, hasHeader: f.class.Kind == format.KlogText,
		inValue: !traceblock.Finished(f.class.Message),
	}
	f.to.begin(s, line, &f.class)
}

// isQuotedBlock reports whether the current line is part of an error that quotes some other block.
func (f *framer) isQuotedBlock(s *source) bool {
	block := f.class.Block
	return s.kind == blockEntry && s.inValue && s.number != block.Number &&
		(s.hasHeader || block.Role != traceblock.HeaderLine) && f.sourceInBlock(block.Number) == nil
}

func (f *framer) blockLine(s *source, line *envelope.Line) {
	block := f.class.Block
	if block.Role == traceblock.HeaderLine {
		f.end(s)
		f.beginBlock(s, line)
		return
	}
	if !s.awaits(block.Number) {
		s = cmp.Or(f.sourceInBlock(block.Number), s)
		f.latest = s
	}
	// A file without a last new line may have been joined with another.
	text, joined := line.Text, []byte(nil)
	if block.Role == traceblock.EndLine {
		text, joined = text[:block.Len], scan.TrimRight(text[block.Len:])
	}
	if s.awaits(block.Number) {
		f.stats.Known++
		s.strays, s.inValue = 0, !traceblock.Finished(text)
		f.to.extend(s, text)
	} else {
		f.end(s)
		s.frame, f.class.Message = frame{kind: fragmentEntry, number: block.Number, inValue: !traceblock.Finished(text)}, text
		f.to.begin(s, line, &f.class)
	}
	if block.Role == traceblock.EndLine {
		f.end(s)
	}
	if len(joined) == 0 {
		return
	}
	if format.Classify(joined, &f.class); f.class.Kind == format.KlogText {
		f.stats.Lines++
		line.Text = joined
		f.headerLine(s, line)
	}
}

// maxSourceSearch keeps the time linear in an input with very many sources.
const maxSourceSearch = 64

// sourceInBlock finds the source that is in the middle of Trace[number]. Tools
// do not always give a block's later lines the prefix of its first.
func (f *framer) sourceInBlock(number int64) *source {
	for _, s := range f.sources[max(0, len(f.sources)-maxSourceSearch):] {
		if s.awaits(number) {
			return s
		}
	}
	return nil
}

// otherLine takes a line whose meaning depends on the lines before it.
func (f *framer) otherLine(s *source, line *envelope.Line) {
	if f.auditText(s, line) {
		return
	}
	// Before 1.14 a component ends with a small letter, as kubectl and many others do.
	if !s.isBeside && s.named != "" && scan.HasPrefix(line.Text, "error: ") {
		f.class.Kind = format.ExitError
	}
	switch {
	case f.class.Kind == format.Crash && !s.inQuotedValue && (!s.isInBlock() || !s.inValue):
		f.end(s)
		f.beginText(s, crashDump, line, false)
	case s.inValue:
		f.goOn(s, line.Text)
	case f.class.Kind == format.ExitError && !s.isInBlock() && s.kind != crashDump:
		f.end(s)
		f.beginText(s, textEntry, line, false)
	case line.Caller != nil, !s.hasSeenHeader && s.kind != blockEntry && kube.MayBeEvent(line.Text, false):
		// A shipper has taken the header off, and may have kept what it said.
		f.end(s)
		f.beginText(s, textEntry, line, true)
	case !s.isInBlock() && (f.class.Kind == format.Foreign || scan.HasPrefix(line.Text, "Usage:") || s.isEtcdInJournal(line.Text)):
		f.foreignLine(s, line)
	default:
		f.goOn(s, line.Text)
	}
}

// goOn adds a line that begins no entry to the one before it, if that can have more.
func (f *framer) goOn(s *source, text []byte) {
	switch {
	case s.kind == crashDump:
	case s.kind == textEntry && (s.inValue || !s.isStructured):
		isStillOpen := s.inValue && !klog.ClosesValue(text)
		s.inQuotedValue = (s.inQuotedValue && isStillOpen) || scan.HasSuffix(text, "=<")
		s.inValue, s.promised = isStillOpen || klog.PromisesMore(text), max(0, s.promised-1)
	case s.isInBlock() && s.inValue:
		s.inValue = !traceblock.Finished(text)
	case s.isInBlock() && s.strays < traceblock.MaxStrayLines:
		// This is most likely foreign, but the parser decides: an error can imitate the end of a step.
		s.strays++
	default:
		f.stats.Skipped[s.reasonToSkip(text)]++
		return
	}
	f.to.extend(s, text)
}

// longLine takes the beginning of a line that is over the limit.
func (f *framer) longLine(s *source, line *envelope.Line) {
	switch {
	case f.class.Kind == format.Plain && s.kind == document:
		f.documentLine(s, line)
		return
	case f.class.Kind == format.Audit:
		f.singleLine(s, line) // The first events of a list are whole.
	case f.class.Kind == format.KlogText && f.class.Block.Role == traceblock.NotInBlock:
		f.headerLine(s, line) // The sink sees the fault, and drops the whole entry.
		return
	case f.class.Kind == format.KlogText, f.class.Kind != format.Plain && !s.isInBlock():
		// The other lines of a block are not lost with its first: they become a fragment.
		f.stats.Known++
		f.end(s)
	default:
		s.isDamaged = s.kind == blockEntry
	}
	f.stats.Skip(model.LineTooLong, 1, f.place)
}

func (f *framer) end(s *source) {
	if s.kind != noEntry {
		f.to.end(s)
		s.frame = frame{}
	}
}

// InValue reports whether the latest line ended in the middle of a value.
func (f *framer) InValue() bool { return f.latest != nil && f.latest.inValue }
