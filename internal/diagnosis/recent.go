package diagnosis

import (
	"hash/maphash"
	"iter"
)

// recent is a map that holds only its latest additions. Every trace adds to it,
// so unlike an LRU cache it allocates and deletes nothing: a new entry overwrites
// the oldest in a ring, and a link to an overwritten entry is known by its number.
type recent[K comparable, V any] struct {
	size uint64
	seed maphash.Seed
	// added is the number of the latest entry. The first has the number 1.
	added uint64
	ring  []recentEntry[K, V]
	// latest holds, for each hash, the number of the latest entry with it.
	latest []uint64
}

type recentEntry[K comparable, V any] struct {
	key K
	// earlier is the number of the entry before this one with the same hash.
	earlier uint64
	value   V
}

func newRecent[K comparable, V any](size uint64) *recent[K, V] {
	return &recent[K, V]{size: size, seed: maphash.MakeSeed(), latest: make([]uint64, 2*size)}
}

func (r *recent[K, V]) latestFor(key K) *uint64 {
	return &r.latest[maphash.Comparable(r.seed, key)%uint64(len(r.latest))]
}

// add keeps the earlier values of the key.
func (r *recent[K, V]) add(key K, value V) {
	latest := r.latestFor(key)
	if entry := (recentEntry[K, V]{key, *latest, value}); r.added < r.size {
		r.ring = append(r.ring, entry)
	} else {
		r.ring[r.added%r.size] = entry
	}
	r.added++
	*latest = r.added
}

// all gives the values of a key, the latest first.
func (r *recent[K, V]) all(key K) iter.Seq[V] {
	return func(yield func(V) bool) {
		for number := *r.latestFor(key); number > 0 && r.added-number < r.size; {
			entry := &r.ring[(number-1)%r.size]
			if entry.key == key && !yield(entry.value) {
				return
			}
			number = entry.earlier
		}
	}
}

// get returns the latest value of a key.
func (r *recent[K, V]) get(key K) (value V, found bool) {
	for value := range r.all(key) {
		return value, true
	}
	return value, false
}
