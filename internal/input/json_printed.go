package input

import (
	"bytes"
	"encoding/json"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format"
)

// printedJSON undoes what jq does to some lines of a log: it indents an entry, and
// without -r it prints a text as a JSON string. All other lines pass unchanged.
type printedJSON struct {
	// use takes whole lines, and the number of the first.
	use func(lines []byte, line int64)
	// line is the number of the next line to come.
	line int64
	// held has the lines of an indented object that is still open, from heldLine on.
	held     []byte
	heldLine int64
	// isAfterString says that the last line was a log's text in quotes.
	isAfterString bool
	plain         []byte
	class         format.Line
}

func (p *printedJSON) add(lines []byte) {
	// lines[from:at] have been looked at, and pass unchanged.
	from, at, fromLine := 0, 0, p.line
	for line := range bytes.Lines(lines) {
		if len(p.held) > 0 || p.isAfterString || line[0] == '"' || line[0] == '\x1b' || opensDocument(line) {
			p.use(lines[from:at], fromLine)
			p.addLine(line)
			from, fromLine = at+len(line), p.line+1
		}
		at += len(line)
		p.line++
	}
	p.use(lines[from:], fromLine)
}

func (p *printedJSON) addLine(line []byte) {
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
		p.finish()
	}
	var text []byte
	text, p.isAfterString = unquoteLogText(plain, p.isAfterString)
	switch {
	case p.isAfterString:
		for part := range bytes.Lines(text) {
			p.use(part, p.line)
		}
	case string(plain) == "{":
		p.held, p.heldLine = append(p.held, line...), p.line
	default:
		p.use(line, p.line)
	}
}

// passObject leaves an object of no known format as it is: it may be part of an error's text.
func (p *printedJSON) passObject() {
	var compact bytes.Buffer
	if json.Compact(&compact, envelope.AppendWithoutColour(nil, p.held)) == nil {
		if format.Classify(compact.Bytes(), &p.class); p.class.Kind != format.Plain {
			p.held = compact.Bytes()
		}
	}
	p.finish()
}

// finish passes on what is held.
func (p *printedJSON) finish() {
	p.use(p.held, p.heldLine)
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
	return text, isAfterString || indexLogText(text) >= 0 || (format.Syntax{}).Begins(text)
}
