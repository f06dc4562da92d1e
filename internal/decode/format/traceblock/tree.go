// Package traceblock turns the text that k8s.io/utils/trace prints into a tree
// of timed items.
//
//	block  = header { "\n" prefix item } [ "\n" prefix end ]
//	prefix = "Trace[" number "]: "
//	end    = "[" duration "] [" duration "] END"
//
// From Kubernetes 1.19 on:
//
//	header = prefix quoted [ " " fields ] " (" dd-Mon-yyyy clock ") (total time: " ms "):"
//	item   = indent ( "---" | "[" ) quoted [ " " fields ] " " ms " (" clock ")" { "]" }
//
// Up to 1.18, where the end line is often left out:
//
//	header = prefix quoted [ " " fields ] " (started: " time ") (total time: " duration "):"
//	item   = "[" since start "] [" duration "] " text [ " " fields ]
//
// Fields are key:value joined by commas, with nothing escaped. A value may hold
// new lines, so a header or item is read from both ends.
package traceblock

import (
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

// Kind says what an item is.
type Kind uint8

// The kinds of item.
const (
	Root Kind = iota
	Nested
	Step
)

// Block is one parsed block. Its strings point into the parsed text.
type Block struct {
	// Number is the N of Trace[N].
	Number int64
	// FirstLine is the block's first line, from "Trace[" on.
	FirstLine string
	// Started is the start as printed. Only the old dialect prints a zone.
	Started scan.DateTime
	// Items holds the root and then the rest in printed order, so that a parent
	// comes before its children.
	Items []Item
	// Incomplete is set if lines are missing or damaged.
	Incomplete bool
	// Unparsed holds the block's own lines that could not be read.
	Unparsed []string
	// Stray counts lines among the block's that belong to none of its items.
	Stray int
}

// Item is the root, a nested trace or a step.
type Item struct {
	Kind Kind
	// Parent is an index into Block.Items, and -1 for the root.
	Parent int
	Name   string
	Fields []Field
	// Start and End count from the start of the block. They lie within the parent's.
	Start, End time.Duration
	// Printed is the duration as printed.
	Printed time.Duration

	// clock is the printed time of day: a step's end, a nested trace's start.
	clock time.Duration
	// next is the index of the following sibling, or 0.
	next int
	// lastActivity is the latest moment at which the item is seen to be running.
	lastActivity time.Duration
	hints        *model.Hints
}

// Field is one key:value.
type Field struct{ Key, Value string }

// IsError reports whether the field is the error, as the server or client-go calls it.
// It is always printed last.
func (f Field) IsError() bool { return f.Key == "err" || f.Key == "error" }

// Field returns the value of the item's field with that key.
func (it *Item) Field(key string) (value string, printed bool) {
	for i := range it.Fields {
		if it.Fields[i].Key == key {
			return it.Fields[i].Value, true
		}
	}
	return "", false
}

// Err returns the error that the item printed, or "".
func (it *Item) Err() string {
	if last := len(it.Fields) - 1; last >= 0 && it.Fields[last].IsError() && it.Fields[last].Value != "<nil>" {
		return it.Fields[last].Value
	}
	return ""
}

// Duration returns the length of the whole block.
func (b *Block) Duration() time.Duration { return b.Items[0].End }
