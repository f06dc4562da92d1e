package kube

import (
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// beginnings finds the row of a table by the beginning of a message. It is a radix tree, so
// a search takes as long as the message is like some row, however many rows there are.
type beginnings[Row any] struct {
	// text leads here from the node before.
	text string
	// row is that of the beginning which ends here, if any.
	row  *Row
	next []*beginnings[Row]
	// places holds the place in next for the first byte of each text there, counted from 1.
	places [256]uint8
}

// add leaves a message that has several of the beginnings to the row that was added first.
func (b *beginnings[Row]) add(text string, row *Row) {
	for b.row == nil && text != "" {
		if b.places[text[0]] == 0 {
			b.link(&beginnings[Row]{text: text})
		}
		next := &b.next[b.places[text[0]]-1]
		if !strings.HasPrefix(text, (*next).text) {
			*next = (*next).split(text)
		}
		b, text = *next, text[len((*next).text):]
	}
	if b.row == nil {
		b.row = row
	}
}

func (b *beginnings[Row]) link(next *beginnings[Row]) {
	b.next = append(b.next, next)
	b.places[next.text[0]] = uint8(len(b.next)) //nolint:gosec // No table has all 256 bytes at one place.
}

// split returns a new node before b, for what its text shares with another.
func (b *beginnings[Row]) split(other string) *beginnings[Row] {
	shared := 0
	for shared < len(other) && other[shared] == b.text[shared] {
		shared++
	}
	before := &beginnings[Row]{text: b.text[:shared]}
	b.text = b.text[shared:]
	before.link(b)
	return before
}

// rowOf returns the row of a message, or nil. It does not allocate.
func rowOf[Row any, T scan.Text](b *beginnings[Row], message T) (row *Row) {
	for len(message) > 0 && b.places[message[0]] > 0 {
		if b = b.next[b.places[message[0]]-1]; len(b.text) > 1 && !scan.HasPrefix(message, b.text) {
			break
		}
		if message = message[len(b.text):]; b.row != nil {
			row = b.row
		}
	}
	return row
}
