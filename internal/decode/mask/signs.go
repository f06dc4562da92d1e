package mask

import "strings"

// This file has the one pass over a text. Names, paths and IDs go through it without a stop.

// signs are the texts after which a secret is worth looking for. In them # is a small letter or
// a digit, and ^ is what parts words. A row also matches mixtures of its texts, so rules check again.
var signs = [8][]string{
	strings.Fields(": = ? @ | % [ B J"),
	{"^-"},
	{"^######."},
	{"/proxy/", "/token/"},
	{"/services/T"},
	{"bearer ", "ssword ", "token "},
	tokenPrefixes,
}

// window holds what the last eight bytes of a text rule out, a byte for each and a bit for each
// row of signs (the shift-or algorithm). A zero in its highest byte shows that a sign ends there.
type window uint64

const noSign window = 0xff << 56

var ruledOutBy = func() (table [256]window) {
	for c := range table {
		table[c] = ^window(0)
		for row, texts := range signs {
			for _, sign := range texts {
				for back := range 8 {
					if back >= len(sign) || matches(sign[len(sign)-1-back], byte(c)) {
						table[c] &^= 1 << (56 - 8*back + row)
					}
				}
			}
		}
	}
	return table
}()

func matches(inSign, c byte) bool {
	switch inSign {
	case '#':
		return isLowerOrDigit[c]
	case '^':
		return !isLetterOrDigit[c]
	}
	return c == inSign
}

// atStart is the window before a text, which begins as a word does.
var atStart = func() (w window) {
	for range 8 {
		w = w.add(' ')
	}
	return w
}()

func (w window) add(c byte) window { return w<<8 | ruledOutBy[c] }

// hasSign is the quick test for the many short texts of a trace. It has no branch that depends on a byte.
func hasSign(text string) bool {
	w, all := atStart, noSign
	for ; len(text) >= 4; text = text[4:] {
		a := w.add(text[0])
		b := a.add(text[1])
		c := b.add(text[2])
		w = c.add(text[3])
		all &= a & b & c & w
	}
	for i := range len(text) {
		w = w.add(text[i])
		all &= w
	}
	return all != noSign
}
