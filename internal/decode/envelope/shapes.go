package envelope

import "github.com/klogtrace/klogtrace/internal/decode/scan"

// shapes remembers the latest prefixes. The second line of an error has no
// header to show where its prefix ends, but the prefix looks like one seen before.
type shapes struct {
	seen [16]string
	next int
}

func (s *shapes) add(prefix []byte) {
	s.seen[s.next] = string(prefix)
	s.next = (s.next + 1) % len(s.seen)
}

// match returns the length of the longest prefix of line that has a known shape.
func (s *shapes) match(line []byte) int {
	longest := 0
	for _, shape := range &s.seen {
		if shape == "" {
			break
		}
		longest = max(longest, matchShape(line, shape))
	}
	return longest
}

// matchShape compares the start of line with shape. Numbers and their padding
// may differ, and so may CRI's flag and grep's separator.
func matchShape(line []byte, shape string) int {
	i := 0
	for j := 0; j < len(shape); {
		if i == len(line) {
			// An empty line that was trimmed lacks the space after its prefix.
			if scan.TrimRight(shape[j:]) == "" {
				return i
			}
			return 0
		}
		if m, n := paddedNumberLen(line[i:]), paddedNumberLen(shape[j:]); m > 0 && n > 0 {
			i, j = i+m, j+n
			continue
		}
		if alike(line[i]) != alike(shape[j]) {
			return 0
		}
		i, j = i+1, j+1
	}
	return i
}

func paddedNumberLen[T scan.Text](s T) int {
	padding := 0
	for padding < len(s) && s[padding] == ' ' {
		padding++
	}
	if n := scan.Digits(s[padding:]); n > 0 {
		return padding + n
	}
	return 0
}

func alike(c byte) byte {
	switch c {
	case 'P':
		return 'F'
	case '-':
		return ':'
	}
	return c
}
