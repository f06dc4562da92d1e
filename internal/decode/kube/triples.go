package kube

// tripleSet is the set of each three bytes in a row in a text, by a hash. A text can hold
// another only if it has all its triples, which spares most searches through a long table.
type tripleSet [1 << tripleBits]bool

const tripleBits = 11

// triples are those of a text in a table.
type triples []uint16

// nextTriple moves a hash on by one byte. The fourth pushes the last bits of the first out.
func nextTriple(hash uint, c byte) uint { return (hash<<4 ^ uint(c)) % (1 << tripleBits) }

// triplesOf returns some from all parts of each text. A few rule out nearly as much as all would.
func triplesOf(texts ...string) (some triples) {
	for _, text := range texts {
		for end := len(text); end >= 3; end -= 3 {
			some = append(some, uint16(nextTriple(nextTriple(uint(text[end-3]), text[end-2]), text[end-1]))) //nolint:gosec // It has tripleBits.
		}
	}
	return some
}

func (s *tripleSet) add(text string) {
	var hash uint
	for i := range len(text) {
		hash = nextTriple(hash, text[i])
		s[hash] = true
	}
}

func (s *tripleSet) hasAll(wanted triples) bool {
	for _, hash := range wanted {
		if !s[hash%(1<<tripleBits)] {
			return false
		}
	}
	return true
}
