package traceblock

import (
	"errors"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

// The reasons for which Parse gives no tree.
var (
	ErrHeader  = errors.New("the block's first line is damaged")
	ErrTooDeep = errors.New("the block is nested too deeply")
)

// Parser parses blocks one after another and reuses its memory.
type Parser struct {
	block  Block
	fields []Field
	// open lists the traces whose closing bracket is still to come, root first.
	open []openTrace
	// indented is false for a block without nesting, and for one whose runs of
	// spaces were folded on the way, as in a web page.
	indented bool
	old      bool
	ended    bool
}

type openTrace struct{ index, lastChild int }

// Parse reads one block, from its "Trace[" on. The result is valid until the next call.
// hintsOf never returns nil.
func (p *Parser) Parse(text string, hintsOf func(name string) *model.Hints) (*Block, error) {
	text = scan.TrimRight(text)
	number, prefixLen := readPrefix(text)
	if prefixLen == 0 {
		return nil, ErrHeader
	}
	prefix := strings.TrimSuffix(text[:prefixLen], " ")
	firstLine, rest, _ := strings.Cut(text, "\n")
	if strings.HasPrefix(rest, "\n") && strings.HasSuffix(firstLine, "):") {
		// The logger never puts a blank line here, so all lines were double-spaced.
		text = strings.ReplaceAll(text, "\n\n", "\n")
	}
	p.begin(number, firstLine)
	part, rest := cutPart(text, prefix)
	if !p.readPart(part[prefixLen:], p.header) {
		return nil, ErrHeader
	}
	return p.readItems(rest, prefix, hintsOf)
}

func (p *Parser) begin(number int64, firstLine string) {
	p.block = Block{Number: number, FirstLine: scan.TrimRight(firstLine), Items: p.block.Items[:0]}
	p.fields, p.open, p.indented, p.ended = p.fields[:0], append(p.open[:0], openTrace{}), false, false
}

// readItems reads the lines after the header, and gives the items their times.
func (p *Parser) readItems(rest, prefix string, hintsOf func(name string) *model.Hints) (*Block, error) {
	b := &p.block
	for rest != "" {
		var part string
		part, rest = cutPart(rest, prefix)
		if !p.readPart(strings.TrimPrefix(part[len(prefix):], " "), p.item) {
			b.Incomplete = true
			b.Unparsed = append(b.Unparsed, scan.TrimRight(part))
		}
		if len(p.open) > model.MaxDepth+1 {
			return nil, ErrTooDeep
		}
	}
	// The old dialect leaves out the end line when the last stretch was short,
	// but then some step was long and is printed.
	if len(p.open) > 1 || (!p.ended && (!p.old || len(b.Items) == 1)) {
		b.Incomplete = true
	}
	if !p.old {
		b.placeByClock()
	}
	b.addHints(hintsOf)
	b.confine()
	return b, nil
}

// cutPart splits text before the next line that begins with prefix.
func cutPart(text, prefix string) (part, rest string) {
	for end := 0; ; end++ {
		i := strings.IndexByte(text[end:], '\n')
		if i < 0 {
			return text, ""
		}
		end += i
		if strings.HasPrefix(text[end+1:], prefix) {
			return text[:end], text[end+1:]
		}
	}
}

// MaxStrayLines is how many foreign lines may follow an item.
const MaxStrayLines = 32

// readPart offers read the part, and then the part less its last lines, which
// may be someone else's: a prompt, an ellipsis, grep's separator.
func (p *Parser) readPart(part string, read func(string) bool) bool {
	stray := 0
	for part = scan.TrimRight(part); !read(part); stray++ {
		i := strings.LastIndexByte(part, '\n')
		if i < 0 || stray == MaxStrayLines {
			return false
		}
		part = scan.TrimRight(part[:i])
	}
	p.block.Stray += stray
	return true
}

func (p *Parser) header(s string) bool {
	t, ok := readTimes(s)
	root := Item{Kind: Root, Parent: -1, End: t.total, Printed: t.total}
	if !ok || !p.nameAndFields(&root, strings.TrimSuffix(s[:t.at], " ")) {
		return false
	}
	p.block.Started, p.old = t.started, t.old
	p.block.Items = append(p.block.Items, root)
	return true
}

func (p *Parser) nameAndFields(it *Item, s string) bool {
	name, fields, ok := klog.Unquote(s)
	if !ok {
		return false
	}
	it.Name = name
	p.setFields(it, strings.TrimPrefix(fields, " "))
	return true
}

func (p *Parser) setFields(it *Item, text string) {
	from := len(p.fields)
	p.fields = appendFields(p.fields, text)
	it.Fields = p.fields[from:len(p.fields):len(p.fields)]
}

func (p *Parser) item(s string) bool {
	if isBracketed(s) {
		return p.bracketedLine(s)
	}
	t, ok := readTail(s)
	if !ok || p.old {
		return false
	}
	body := strings.TrimLeft(s[:t.at], " ")
	indent := t.at - len(body)
	it := Item{Kind: Step, Printed: t.duration, clock: t.clock}
	if body, ok = strings.CutPrefix(body, "---"); !ok {
		it.Kind = Nested
		body, ok = strings.CutPrefix(body, "[")
	}
	if !ok || !p.nameAndFields(&it, body) {
		return false
	}
	if p.indented = p.indented || indent > 0; p.indented && indent != len(p.open)-1 {
		p.block.Incomplete = true // The line with a bracket is missing.
		p.open = p.open[:min(len(p.open), indent+1)]
	}
	p.add(it)
	// A nested trace counts as a level even when it closes at once.
	if len(p.open) <= model.MaxDepth+1 {
		p.open = p.open[:max(1, len(p.open)-t.closes)]
	}
	return true
}

func (p *Parser) add(it Item) {
	parent, index := &p.open[len(p.open)-1], len(p.block.Items)
	if parent.lastChild != 0 {
		p.block.Items[parent.lastChild].next = index
	}
	it.Parent, parent.lastChild = parent.index, index
	p.block.Items = append(p.block.Items, it)
	if it.Kind == Nested {
		p.open = append(p.open, openTrace{index: index})
	}
}

func isBracketed(s string) bool { return len(s) > 1 && s[0] == '[' && scan.IsDigit(s[1]) }

// bracketedLine reads the end line, or a step of the old dialect.
func (p *Parser) bracketedLine(s string) bool {
	s, more, _ := strings.Cut(s, "\n")
	first, rest, ok1 := strings.Cut(s[1:], "] [")
	second, text, ok2 := strings.Cut(scan.TrimRight(rest), "] ")
	sinceStart, ok3 := parseDuration(first)
	own, ok4 := parseDuration(second)
	if !ok1 || !ok2 || !ok3 || !ok4 || (text != "END" && !p.old) {
		return false
	}
	for line := range strings.Lines(more) {
		if scan.TrimRight(line) != "" {
			p.block.Stray++
		}
	}
	if text == "END" {
		p.block.Items[0].End, p.ended = sinceStart, true
		return true
	}
	step := Item{Kind: Step, Start: sinceStart - own, End: sinceStart, Printed: own}
	name, fields := cutUnquotedName(text)
	step.Name = name
	p.setFields(&step, fields)
	p.add(step)
	return true
}

// cutUnquotedName splits "Writing http response done count:40".
func cutUnquotedName(s string) (name, fields string) {
	for i := range len(s) {
		if s[i] != ' ' {
			continue
		}
		if n := keyLen(s[i+1:]); n > 0 && i+n+2 < len(s) && s[i+n+2] != ' ' {
			return s[:i], s[i+1:]
		}
	}
	return s, ""
}
