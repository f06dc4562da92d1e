package model

import "fmt"

// Place is a line of a file, counted from 1. The zero value is no place.
type Place struct {
	// Path is "" for standard input.
	Path string
	Line int64
}

// Note sets the place, unless it has been set before.
func (p *Place) Note(at Place) {
	if p.Line == 0 {
		*p = at
	}
}

func (p Place) String() string {
	if p.Path == "" {
		return fmt.Sprintf("line %d of standard input", p.Line)
	}
	return fmt.Sprintf("line %d of %s", p.Line, p.Path)
}

// Places holds the first line that each count of Stats concerns. Only a front
// end that reads files from their start gets true line numbers.
type Places struct {
	// Skipped is set for the reasons that deserve a warning.
	Skipped [SkipReasons]Place
	Damaged [Damages]Place
	// Unparsed is for the fragments that are not headless.
	Incomplete, Headless, Unparsed, TimeWentBack Place
}

func (p *Places) add(other *Places) {
	for reason, at := range &other.Skipped {
		p.Skipped[reason].Note(at)
	}
	for damage, at := range &other.Damaged {
		p.Damaged[damage].Note(at)
	}
	p.Incomplete.Note(other.Incomplete)
	p.Headless.Note(other.Headless)
	p.Unparsed.Note(other.Unparsed)
	p.TimeWentBack.Note(other.TimeWentBack)
}

// AsFirst ends a sentence about some lines with the place of the first, if that is known.
func (p Place) AsFirst() string {
	if p.Line == 0 {
		return ""
	}
	return ", first at " + p.String()
}
