package stream

import (
	"bytes"
	"slices"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format"
	"github.com/klogtrace/klogtrace/internal/decode/format/audit"
	"github.com/klogtrace/klogtrace/internal/decode/format/traceblock"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

// staleAfter is how many lines of other sources may pass before an open entry
// is given up. A block is written at once, but the old dialect has no end line.
const staleAfter = 1000

// Cut returns the length of a beginning of data that a Decoder can read and then
// flush without harm: one that ends with a line, outside every entry, and as late as
// is quick to find. A reader that saves its position only at such cuts never saves it
// inside a block. atEOF says that data reaches the end of what is written so far.
func Cut(data []byte, atEOF bool) int {
	start := auditEventsLen(data)
	if start > 0 && bytes.IndexByte(data[start:], '\n') < 0 && !atEOF {
		return start // Its only other line is not whole.
	}
	if lone := lastLoneEntry(data); lone > 0 {
		if start = lone; !atEOF {
			return start // The rest comes again, with the text behind it.
		}
	}
	c := &cutter{cut: start, lineEnd: start}
	c.framer = newFramer(envelope.Origin{}, c)
	c.framer.stats = &model.Stats{}
	for c.lineEnd < len(data) {
		line, _, whole := bytes.Cut(data[c.lineEnd:], []byte{'\n'})
		// An end line needs no new line to be whole. Any other may still grow.
		if !whole && (!atEOF || !scan.HasSuffix(line, traceblock.EndMark)) {
			break
		}
		c.lineStart, c.lineEnd = c.lineEnd, min(len(data), c.lineEnd+len(line)+1)
		c.lineNumber++
		c.isLineFresh = !c.framer.reader.Holding()
		c.framer.reader.ReadLine(line, &c.framer)
		if len(c.open) > 0 && c.lineNumber-c.open[0].lastLine > staleAfter {
			c.open = c.open[1:]
		}
		if c.isClear() && (c.latest.source == nil || c.lineNumber-c.latest.lastLine > staleAfter) {
			c.cut = c.lineEnd
		}
	}
	// klog writes an entry at once, so the last one is whole unless it says
	// otherwise. Holding it back would lose it if its file is then removed.
	if atEOF && c.isClear() {
		return c.lineEnd
	}
	return c.cut
}

// lastLoneEntry returns the start of the last whole line that begins an entry
// in a log of one program, bare or from a container runtime. Nothing before it
// can be open, which saves reading it twice. For other logs it returns 0.
func lastLoneEntry(data []byte) int {
	const maxLines = 100
	var class format.Line
	end := bytes.LastIndexByte(data, '\n')
	for range maxLines {
		if end <= 0 {
			break
		}
		start := bytes.LastIndexByte(data[:end], '\n') + 1
		format.Classify(envelope.WithoutCRI(data[start:end]), &class)
		if class.Kind == format.KlogText || class.Kind == format.KlogJSON {
			return start
		}
		if class.Kind == format.Audit {
			break // Its lines are long, and quicker to read forwards.
		}
		end = start - 1
	}
	return 0
}

// auditEventsLen returns the length of the whole audit events that data begins with. None
// of them leaves an entry open, so they need not be framed twice.
func auditEventsLen(data []byte) (length int) {
	for {
		line, _, isWhole := bytes.Cut(data[length:], []byte{'\n'})
		if !isWhole || !scan.HasSuffix(line, "}") || audit.ShapeOf(line) != audit.OneEvent {
			return length
		}
		length += len(line) + 1
	}
}

// cutter follows the framer, and notes the places that lie outside every entry.
type cutter struct {
	framer             framer
	lineStart, lineEnd int
	lineNumber         int
	// isLineFresh is set until some text of the current line has gone into an entry.
	isLineFresh bool
	cut         int
	// open lists the entries that are known to have more lines.
	open []entryInProgress
	// latest is the latest entry, while it may go on without having said so.
	latest entryInProgress
}

type entryInProgress struct {
	source   *source
	lastLine int
}

func (c *cutter) isClear() bool { return len(c.open) == 0 && !c.framer.reader.Holding() }

func (*cutter) addSource(*source) {}

func (*cutter) removeSource(*source) {}

func (*cutter) foreign(*source, *envelope.Line) {}

func (c *cutter) single(*source, *envelope.Line, *format.Line) {
	if len(c.open) == 0 && c.isLineFresh {
		c.cut = c.lineStart
	}
	c.isLineFresh, c.latest = false, entryInProgress{}
}

func (c *cutter) begin(s *source, line *envelope.Line, class *format.Line) {
	c.single(s, line, class)
	c.extend(s, nil)
}

func (c *cutter) extend(s *source, _ []byte) {
	c.end(s)
	c.isLineFresh, c.latest = false, entryInProgress{s, c.lineNumber}
	if s.isOpen() {
		c.open = append(c.open, c.latest)
	}
}

func (c *cutter) end(s *source) {
	c.open = slices.DeleteFunc(c.open, func(e entryInProgress) bool { return e.source == s })
	if c.latest.source == s {
		c.latest = entryInProgress{}
	}
}
