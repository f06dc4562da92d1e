package stream

import (
	"bytes"
	"unicode/utf8"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format"
	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/decode/format/traceblock"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// A screen has from minScreenWidth to maxScreenWidth columns. Most logs soon
	// have a line that is wider, which shows that they were not copied from one.
	minScreenWidth = 60
	maxScreenWidth = 400
	// raggedEdge is how far before the edge a line may end, if it was wrapped between words.
	raggedEdge = 40
)

// screenEdge finds the lines that were wrapped or cut off at the edge of a screen.
// Such a line is about as wide as the widest, and stops in the middle of something.
// The next line tells which: the rest of a wrapped line begins no entry.
type screenEdge struct {
	// widest is the width of the widest line that began an entry or was a block's, and ending its last bytes.
	widest int
	ending [8]byte
	// repeats counts the lines of just that width that ended otherwise.
	repeats int
	// hasWrapped is set once a line is known to be wrapped.
	hasWrapped bool
	// previous is about the line before the current one.
	previous edgeLine
}

type edgeLine struct {
	// source is nil unless the line may be wrapped or cut off.
	source *source
	// isWrapped and isCut say what it is, if more of it follows and if none does.
	isWrapped, isCut bool
}

// watchForDamage counts what a screen or an old version did to the lines. It runs before the line is framed.
func (f *framer) watchForDamage(s *source, line *envelope.Line) {
	edge, class := &f.edge, &f.class
	if edge.previous.source != nil {
		f.judgePrevious(class.Kind == format.Plain)
	}
	if class.Kind == format.BlockLine && edge.widest > maxScreenWidth {
		return
	}
	if class.Kind == format.KlogText && traceblock.IsUnnumbered(class.Message) {
		f.noteDamage(model.UnnumberedBlock)
	}
	isBrokenJSON := class.Kind != format.Plain && line.Fault == 0 && isUnclosedJSON(line.Text)
	if class.Kind == format.Plain || (class.Kind == format.Foreign && !isBrokenJSON) {
		return
	}
	if line.Width > edge.widest {
		edge.widest, edge.ending, edge.repeats = line.Width, endingOf(line.Text), 0
		if class.Kind == format.KlogText && format.HoldsEntries(class.Message) {
			f.noteDamage(model.JoinedLine)
		}
	}
	switch {
	case isBrokenJSON:
		edge.previous = edgeLine{source: s, isWrapped: true, isCut: true}
	case edge.widest >= minScreenWidth && edge.widest <= maxScreenWidth && line.Width >= edge.widest-raggedEdge:
		edge.previous = edge.examine(s, line, class)
	case class.Kind == format.KlogText && class.Block.Role == traceblock.HeaderLine && !traceblock.Finished(class.Message):
		edge.previous = edgeLine{source: s, isCut: line.Fault == 0}
	}
}

// examine looks at a line that ends near the edge.
func (e *screenEdge) examine(s *source, line *envelope.Line, class *format.Line) edgeLine {
	text := scan.TrimRight(class.Message)
	isAtEdge := line.Width == e.widest
	if isAtEdge && endingOf(line.Text) != e.ending {
		e.repeats++
	}
	// Two lines of one width may be chance, but hardly three, and both at the widest.
	isSure := e.hasWrapped || (isAtEdge && e.repeats >= 2)
	switch {
	case class.Block.Role != traceblock.NotInBlock && class.Kind != format.KlogJSON:
		isUnfinished := !traceblock.Finished(text)
		mayHoldLines := bytes.Contains(text, []byte("err:")) || bytes.Contains(text, []byte("error:"))
		return edgeLine{source: s, isWrapped: (isUnfinished && !mayHoldLines) || (isSure && (isUnfinished || isAtEdge)), isCut: isUnfinished}
	case class.Kind == format.KlogText && !klog.PromisesMore(text):
		isUnfinished := klog.CountQuotes(text)%2 == 1
		return edgeLine{source: s, isWrapped: isUnfinished || isSure, isCut: hasCutMark(text) && (isUnfinished || (isAtEdge && e.repeats > 0))}
	}
	return edgeLine{}
}

// judgePrevious counts the line before the current one. goesOn says that the current one may be more of it.
func (f *framer) judgePrevious(goesOn bool) {
	previous := f.edge.previous
	f.edge.previous = edgeLine{}
	switch {
	case goesOn && previous.isWrapped:
		f.edge.hasWrapped, previous.source.isWrapped = true, true
		f.noteDamage(model.WrappedLine)
	case !goesOn && previous.isCut:
		f.noteDamage(model.CutLine)
	}
}

func (f *framer) noteDamage(damage model.Damage) {
	f.stats.Damaged[damage]++
	at := f.place
	if damage == model.WrappedLine || damage == model.CutLine {
		at.Line = max(1, at.Line-1) // These show only in the line after them.
	}
	f.stats.Where.Damaged[damage].Note(at)
}

func endingOf(text []byte) (ending [8]byte) {
	copy(ending[:], text[max(0, len(text)-len(ending)):])
	return ending
}

// hasCutMark reports whether a line ends with the mark of less, nano or a table.
func hasCutMark(text []byte) bool {
	last, _ := utf8.DecodeLastRune(text)
	return (last == '>' && !scan.HasSuffix(text, "<nil>")) || last == '$' || last == '…'
}

// isUnclosedJSON reports whether a line begins as a JSON logger's do, and stops short.
func isUnclosedJSON(text []byte) bool {
	return scan.HasPrefix(text, `{"`) && !scan.HasSuffix(scan.TrimRight(text), "}")
}

// joinedLines frames the lines that one line holds.
func (f *framer) joinedLines(s *source, line *envelope.Line) {
	f.stats.Lines--
	for text := range format.SplitJoined(line.Text) {
		f.stats.Lines++
		line.Text = text
		format.Classify(text, &f.class)
		f.frameLine(s, line)
		// The wrapper's time is that of the first line alone.
		line.Time, line.Caller = envelope.Timestamp{}, nil
	}
}
