package terminal

import (
	"strings"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/report"
)

// The limits on the columns of a line. Below minWidth a trace ID leaves no room
// for its request, and above maxWidth a sentence is hard to follow.
const (
	defaultWidth = 100
	minWidth     = 80
	maxWidth     = 120
)

// Screen describes where the text goes.
type Screen struct {
	// Width is the terminal's, or 0 if there is none.
	Width  int
	Colour bool
}

// style is the parameter of an SGR escape sequence.
type style string

const (
	plain style = ""
	bold  style = "1"
	faint style = "2"
	red   style = "31"
	blue  style = "36"
)

var severityStyles = map[model.Harm]style{model.HarmCritical: "1;31", model.HarmWarning: "1;33", model.HarmNote: "1;36"}

// labelIndent is as wide as the longest severity and a gutter.
const labelIndent = "          "

type printer struct {
	strings.Builder
	report *report.Report
	width  int
	colour bool
}

func newPrinter(r *report.Report, screen Screen) *printer {
	p := &printer{report: r, width: defaultWidth, colour: screen.Colour}
	if screen.Width > 0 {
		p.width = min(max(screen.Width, minWidth), maxWidth)
	}
	return p
}

func (p *printer) line(text string) { p.WriteString(strings.TrimRight(text, " ") + "\n") }

func (p *printer) paint(s style, text string) string {
	if !p.colour || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// paragraph wraps text. Its first line follows lead, which is as wide as indent.
func (p *printer) paragraph(lead, indent string, s style, text string) {
	for _, line := range wrap(text, p.width-len(indent)) {
		p.line(lead + p.paint(s, line))
		lead = indent
	}
}

// section begins a part that has a title.
func (p *printer) section(title string) {
	p.line("")
	p.line(p.paint(bold, title))
}

// finding writes a finding or an incident: its title, and if isFull the rest.
func (p *printer) finding(f *report.Trouble, isFull bool) {
	label, title, titleStyle := strings.ToUpper(f.Severity.String()), f.Title, plain
	if tag := p.report.Tag(f.Server); tag != "" {
		title = tag + ": " + title
	}
	if isFull {
		titleStyle = bold
	}
	p.paragraph(p.paint(severityStyles[f.Severity], label)+labelIndent[len(label):], labelIndent, titleStyle, title)
	if !isFull {
		return
	}
	for _, evidence := range f.Evidence {
		p.paragraph(labelIndent, labelIndent, plain, evidence)
	}
	if f.Next != "" {
		p.paragraph(labelIndent, labelIndent, plain, "Next: "+f.Next)
	}
}
