package terminal

import (
	"io"
	"strings"

	"github.com/klogtrace/klogtrace/internal/runbook"
)

// WriteEntries prints what the runbook says of some problems.
func WriteEntries(w io.Writer, entries []runbook.Entry, screen Screen) error {
	p := newPrinter(nil, screen)
	for i := range entries {
		e := &entries[i]
		if i > 0 {
			p.line("")
		}
		p.line(p.paint(bold, e.Name()))
		p.field("Meaning", e.Meaning)
		p.field("Severity", e.Severity)
		p.field("Next", e.Advice)
	}
	_, err := io.WriteString(w, p.String())
	return err
}

// WriteCatalog lists the problems, each with the first sentence about it.
func WriteCatalog(w io.Writer, entries []runbook.Entry, screen Screen) error {
	p := newPrinter(nil, screen)
	for i := range entries {
		first, _, _ := strings.Cut(entries[i].Meaning, ". ")
		p.line(p.paint(bold, entries[i].Name()))
		p.paragraph("    ", "    ", plain, strings.TrimSuffix(first, ".")+".")
	}
	_, err := io.WriteString(w, p.String())
	return err
}
