package kube

// bytePairs is a set of the neighbouring bytes in a text, by a hash. A text can hold
// another only if it has all its pairs, which spares most searches through a long table.
type bytePairs [8]uint64

func pairsOf(text string) (pairs bytePairs) {
	pairs.add(text)
	return pairs
}

func (p *bytePairs) add(text string) {
	for i := 1; i < len(text); i++ {
		bit := (uint(text[i-1])*31 + uint(text[i])) % uint(64*len(p))
		p[bit/64] |= 1 << (bit % 64)
	}
}

func (p *bytePairs) hasAll(other *bytePairs) bool {
	for i, word := range other {
		if word&^p[i] != 0 {
			return false
		}
	}
	return true
}
