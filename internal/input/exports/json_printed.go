package exports

import (
	"bytes"
	"encoding/json"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format"
)

// PrintedJSON undoes what jq does to some lines of a log: it indents an entry, and
// without -r it prints a text as a JSON string. All other lines pass unchanged.
type PrintedJSON struct {
	// Use takes whole lines, and the number of the first.
	Use func(lines []byte, line int64)
	// Line is the number of the next line to come.
	Line int64
	// held has the lines of an indented object that is still open, from heldLine on.
	held     []byte
	heldLine int64
	// isAfterString says that the last line was a log's text in quotes.
	isAfterString bool
	plain         []byte
	class         format.Line
}

// Add takes whole lines.
func (p *PrintedJSON) Add(lines []byte) {
	// lines[from:at] have been looked at, and pass unchanged.
	from, at, fromLine := 0, 0, p.Line
	for line := range bytes.Lines(lines) {
		if len(p.held) > 0 || p.isAfterString || line[0] == '"' || line[0] == '\x1b' || opensDocument(line) {
			p.Use(lines[from:at], fromLine)
			p.addLine(line)
			from, fromLine = at+len(line), p.Line+1
		}
		at += len(line)
		p.Line++
	}
	p.Use(lines[from:], fromLine)
}

func (p *PrintedJSON) addLine(line []byte) {
	p.plain = envelope.AppendWithoutColour(p.plain[:0], line)
	plain := bytes.TrimRight(p.plain, " \r\n")
	if len(p.held) > 0 {
		isLast, isIndented := string(plain) == "}", len(plain) > 0 && isSpace(plain[0])
		if (isLast || isIndented) && len(p.held)+len(line) <= maxRecordSize {
			p.held = append(p.held, line...)
			if isLast {
				p.passObject()
			}
			return
		}
		p.Finish()
	}
	var text []byte
	text, p.isAfterString = unquoteLogText(plain, p.isAfterString)
	switch {
	case p.isAfterString:
		for part := range bytes.Lines(text) {
			p.Use(part, p.Line)
		}
	case string(plain) == "{":
		p.held, p.heldLine = append(p.held, line...), p.Line
	default:
		p.Use(line, p.Line)
	}
}

// passObject leaves an object of no known format as it is: it may be part of an error's text.
func (p *PrintedJSON) passObject() {
	var compact bytes.Buffer
	if json.Compact(&compact, envelope.AppendWithoutColour(nil, p.held)) == nil {
		if format.Classify(compact.Bytes(), &p.class); p.class.Kind != format.Plain {
			p.held = compact.Bytes()
		}
	}
	p.Finish()
}

// Finish passes on what is held.
func (p *PrintedJSON) Finish() {
	p.Use(p.held, p.heldLine)
	p.held = p.held[:0]
}

// unquoteLogText reads a line that is one JSON string. Its text must be visibly a
// log's, unless it follows such a string.
func unquoteLogText(line []byte, isAfterString bool) (text []byte, ok bool) {
	var unquoted string
	if !bytes.HasPrefix(line, []byte(`"`)) || json.Unmarshal(line, &unquoted) != nil {
		return nil, false
	}
	text = []byte(unquoted)
	return text, isAfterString || indexLogText(text) >= 0 || beginsLogText(text)
}
