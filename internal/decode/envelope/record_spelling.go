package envelope

import (
	"slices"
	"strings"
	"unicode"
)

// NameLike returns the name that a Record knows for a column, whose title may
// have other capitals, spaces or punctuation. Any other title is returned as it is.
func NameLike(title string) string {
	if name, isKnown := byBareName[bareName(title)]; isKnown && meanings[title].slot == 0 {
		return name
	}
	return title
}

var byBareName = func() map[string]string {
	names := map[string]string{}
	for _, name := range slices.Backward(slices.Concat(slotNames[:]...)) {
		names[bareName(name)] = name
	}
	return names
}()

// bareName keeps the "@", which tells CloudWatch's "@log" from the text.
func bareName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '@' || unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}
