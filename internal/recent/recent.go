// Package recent has a map that holds only its latest additions.
package recent

import (
	"hash/maphash"
	"iter"
)

// Map holds only its latest additions. Every trace adds to it,
// so unlike an LRU cache it allocates and deletes nothing: a new entry overwrites
// the oldest in a ring, and a link to an overwritten entry is known by its number.
type Map[K comparable, V any] struct {
	size uint64
	seed maphash.Seed
	// added is the number of the latest entry. The first has the number 1.
	added uint64
	// trimmed is what added was at the latest Trim.
	trimmed uint64
	ring    []entry[K, V]
	// latest holds, for each hash, the number of the latest entry with it.
	latest []link
}

// link is the low half of an entry's number, or 0. No entry that is held lies so far back that this could mean another.
type link uint32

type entry[K comparable, V any] struct {
	key K
	// earlier is the number of the entry before this one with the same hash.
	earlier link
	value   V
}

// New returns a Map for that many additions. It takes its memory as it fills.
func New[K comparable, V any](size uint64) *Map[K, V] {
	return &Map[K, V]{size: size, seed: maphash.MakeSeed(), latest: make([]link, 16)}
}

func (r *Map[K, V]) latestFor(key K) *link {
	return &r.latest[maphash.Comparable(r.seed, key)%uint64(len(r.latest))]
}

// Add keeps the earlier values of the key.
func (r *Map[K, V]) Add(key K, value V) {
	if r.added < r.size && len(r.ring) == len(r.latest) {
		r.widen()
	}
	latest := r.latestFor(key)
	if added := (entry[K, V]{key, *latest, value}); r.added < r.size {
		r.ring = append(r.ring, added)
	} else {
		r.ring[r.added%r.size] = added
	}
	r.added++
	*latest = link(r.added)
}

// widen makes room for more entries and hashes. The ring is not full yet, so an entry's number is its place.
func (r *Map[K, V]) widen() {
	r.latest = make([]link, min(4*uint64(len(r.latest)), r.size))
	r.ring = append(make([]entry[K, V], 0, len(r.latest)), r.ring...)
	for i := range r.ring {
		latest := r.latestFor(r.ring[i].key)
		r.ring[i].earlier, *latest = *latest, link(i+1)
	}
}

// All gives the values of a key, the latest first.
func (r *Map[K, V]) All(key K) iter.Seq[V] {
	return func(yield func(V) bool) {
		for next := *r.latestFor(key); next != 0; {
			age := uint64(link(r.added) - next)
			if age >= r.size {
				return
			}
			entry := &r.ring[(r.added-age-1)%r.size]
			if entry.key == key && !yield(entry.value) {
				return
			}
			next = entry.earlier
		}
	}
}

// Get returns the latest value of a key.
func (r *Map[K, V]) Get(key K) (value V, found bool) {
	for value := range r.All(key) {
		return value, true
	}
	return value, false
}

// Trim forgets what was added before the previous call of Trim, and frees its memory.
func (r *Map[K, V]) Trim() {
	if first := r.trimmed + 1; r.trimmed > 0 && r.added-r.trimmed < r.size {
		rest := New[K, V](r.size)
		for number := first; number <= r.added; number++ {
			entry := &r.ring[(number-1)%r.size]
			rest.Add(entry.key, entry.value)
		}
		*r = *rest
	}
	r.trimmed = r.added
}
