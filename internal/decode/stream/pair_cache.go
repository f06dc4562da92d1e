package stream

import "hash/maphash"

// pairCache holds what was worked out for some of the latest pairs of texts. It knows a pair
// by its hash alone, so a new one costs no allocation. The zero value is empty.
type pairCache[V any] struct {
	// seeds keep a client from choosing a text with the hash of another.
	seeds [2]maphash.Seed
	slots *[pairSlots]pairSlot[V]
}

const pairSlots = 256

type pairSlot[V any] struct {
	hash  uint64
	value V
}

// at returns the place of a pair's value, which the caller must set unless it is known. It is valid until the next call.
func (c *pairCache[V]) at(first, second []byte) (value *V, isKnown bool) {
	if c.slots == nil {
		c.seeds, c.slots = [...]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}, &[pairSlots]pairSlot[V]{}
	}
	hash := maphash.Bytes(c.seeds[0], first) ^ maphash.Bytes(c.seeds[1], second)
	slot := &c.slots[hash%pairSlots]
	isKnown, slot.hash = slot.hash == hash, hash
	return &slot.value, isKnown
}
