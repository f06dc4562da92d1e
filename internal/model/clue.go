package model

import (
	"cmp"
	"slices"
)

// MaxClues is how many requests, and how many lines, an incident keeps for its reader.
const MaxClues = 10

// Clue is a request or a line of a log that an incident rests on.
type Clue struct {
	Server *Server
	Interval
	// Text is a line's message, or a span's name.
	Text string
	// Ref is zero for a line that is no span.
	Ref      Ref
	Position Place
}

// AddSlow keeps a request if it is among the slowest.
func (i *Incident) AddSlow(request Clue) {
	i.Slowest = keepFirst(i.Slowest, request, func(a, b Clue) int {
		return cmp.Or(cmp.Compare(b.Length(), a.Length()), cmp.Compare(a.Start, b.Start))
	})
}

// AddClue keeps a line if it is among the earliest.
func (i *Incident) AddClue(line Clue) {
	i.Clues = keepFirst(i.Clues, line, func(a, b Clue) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.Text, b.Text)) })
}

func keepFirst(sorted []Clue, added Clue, compare func(a, b Clue) int) []Clue {
	at, _ := slices.BinarySearchFunc(sorted, added, compare)
	if at >= MaxClues {
		return sorted
	}
	return slices.Insert(sorted[:min(len(sorted), MaxClues-1)], at, added)
}
