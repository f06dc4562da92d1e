package jsonscan

import "bytes"

// Nesting finds the end of one value that it gets piece by piece. The zero value stands at its first byte.
type Nesting struct {
	// Depth counts the brackets that are open.
	Depth int
	// arrays has a bit for each of the innermost of those, set for an array.
	arrays                        uint64
	inString, isEscaped, inScalar bool
}

// InString reports whether the latest piece ended inside a string.
func (n *Nesting) InString() bool { return n.inString }

// InArray reports whether the innermost open bracket is an array's.
func (n *Nesting) InArray() bool { return n.arrays&1 == 1 }

// Scan returns how much of the piece belongs to the value, and whether that ends there.
func (n *Nesting) Scan(piece []byte) (length int, isWhole bool) {
	for i := 0; i < len(piece); {
		if n.inString {
			if i += n.skipString(piece[i:]); !n.inString && n.Depth == 0 {
				return i, true
			}
			continue
		}
		switch c := piece[i]; {
		case n.inScalar:
			i += scalarLen(piece[i:])
			return i, i < len(piece)
		case c == '"':
			n.inString = true
		case c == '{':
			n.Depth, n.arrays = n.Depth+1, n.arrays<<1
		case c == '[':
			n.Depth, n.arrays = n.Depth+1, n.arrays<<1|1
		case n.Depth == 0:
			n.inScalar = true
			continue
		case c == '}' || c == ']':
			if n.Depth, n.arrays = n.Depth-1, n.arrays>>1; n.Depth == 0 {
				return i + 1, true
			}
		}
		i++
	}
	return len(piece), false
}

// skipString passes over the piece up to its next quote, and returns how far that is.
func (n *Nesting) skipString(piece []byte) int {
	end := bytes.IndexByte(piece, '"')
	hasQuote := end >= 0
	if !hasQuote {
		end = len(piece)
	}
	backslashes := 0
	for backslashes < end && piece[end-1-backslashes] == '\\' {
		backslashes++
	}
	if n.isEscaped && backslashes == end {
		backslashes++
	}
	if n.isEscaped = backslashes%2 == 1; !hasQuote {
		return end
	}
	n.inString, n.isEscaped = n.isEscaped, false
	return end + 1
}
