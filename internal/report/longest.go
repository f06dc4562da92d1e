package report

import (
	"cmp"
	"slices"
)

// longest keeps the items that lasted longest. Of equals, it keeps the first.
type longest[T any] struct {
	limit int
	// items is sorted, longest first. Few items of a long log get in, so
	// inserting costs no more than a heap would.
	items []timed[T]
}

type timed[T any] struct {
	duration Millis
	item     *T
}

// admits reports whether an item that long would be kept, before it is built.
func (l *longest[T]) admits(duration Millis) bool {
	return len(l.items) < l.limit || (l.limit > 0 && duration > l.items[l.limit-1].duration)
}

func (l *longest[T]) add(duration Millis, item *T) {
	if !l.admits(duration) {
		return
	}
	at, _ := slices.BinarySearchFunc(l.items, duration, func(kept timed[T], d Millis) int {
		return cmp.Or(cmp.Compare(d, kept.duration), -1)
	})
	l.items = slices.Insert(l.items[:min(len(l.items), l.limit-1)], at, timed[T]{duration, item})
}

// all returns the items, longest first.
func (l *longest[T]) all() []T {
	items := make([]T, len(l.items))
	for i := range items {
		items[i] = *l.items[i].item
	}
	return items
}
