package table

import (
	"cmp"
	"slices"
)

// Longest keeps the items that lasted longest. Of equals, it keeps the first.
type Longest[T any] struct {
	Limit int
	// items is sorted, longest first. Few items of a long log get in, so
	// inserting costs no more than a heap would.
	items []timed[T]
}

type timed[T any] struct {
	duration Millis
	item     *T
}

// Admits reports whether an item that long would be kept, before it is built.
func (l *Longest[T]) Admits(duration Millis) bool {
	return len(l.items) < l.Limit || (l.Limit > 0 && duration > l.items[l.Limit-1].duration)
}

// Add keeps an item if it is long enough.
func (l *Longest[T]) Add(duration Millis, item *T) {
	if !l.Admits(duration) {
		return
	}
	at, _ := slices.BinarySearchFunc(l.items, duration, func(kept timed[T], d Millis) int {
		return cmp.Or(cmp.Compare(d, kept.duration), -1)
	})
	l.items = slices.Insert(l.items[:min(len(l.items), l.Limit-1)], at, timed[T]{duration, item})
}

// All returns the items, longest first.
func (l *Longest[T]) All() []T {
	items := make([]T, len(l.items))
	for i := range items {
		items[i] = *l.items[i].item
	}
	return items
}
