package mask

import "strings"

// This file finds where a value ends.

var (
	isInCookieName = setOf(letters + digits + "!#$%&*+-.^_|~")
	mayEndPart     = setOf(`;,":\` + "\n")
	// afterHeaders show that a header has ended.
	afterHeaders = []string{`" `, ": ", `\n`, "\n"}
)

// bounds returns those of the quoted text or the word at that place, or of all the parts of a header.
func (m *masker) bounds(key string, at int) (start, end int) {
	if start, end, isQuoted := m.quoted(at); isQuoted {
		return start, end
	}
	start = at + m.anySchemeLength(key, at)
	switch secretEnding(key) {
	case "cookie", "cookies":
		end = m.endOfParts(start, ';')
	case "authorization":
		end = m.endOfParts(start, ',')
	default:
		end = m.endOfWord(start)
	}
	if end > start && m.text[end-1] == '"' {
		return start, end
	}
	return start, m.withoutPunctuation(start, start+isBackslash.skipBack(m.text[start:end], end-start))
}

// endOfParts returns the end of a=1; b="2"; c=3, as the cookies of a request or the parameters of a signature are written.
func (m *masker) endOfParts(at int, separator byte) int {
	for {
		end := m.endOfPart(at)
		next := m.nextPart(end, separator)
		if end == at || next == 0 {
			return end
		}
		at = next
	}
}

// endOfPart is endOfWord for NAME=VALUE, whose value may have quotes.
func (m *masker) endOfPart(at int) int {
	end := m.endOfWord(at)
	if equals := isBackslash.skipBack(m.text, end); equals > at && m.text[equals-1] == '=' {
		// The quote after a=YQ== may as well end the text around the header.
		if start, closing, isQuoted := m.quoted(equals); isQuoted && start < closing && isInToken[m.text[start]] {
			return min(len(m.text), isBackslash.skip(m.text, closing)+1)
		}
	}
	return end
}

// nextPart returns where another NAME= follows a part, or 0. Cookies may hold spaces, or have no value.
func (m *masker) nextPart(end int, separator byte) int {
	const longestGap = 256
	text := m.text[:min(len(m.text), end+longestGap)]
	if separator != ';' || strings.HasSuffix(text[:end], ":") {
		text = text[:min(len(text), end+1)]
	}
	for at := mayEndPart.find(text, max(0, end-1)); at < len(text); at = mayEndPart.find(text, at+1) {
		if text[at] == separator {
			name := isBlank.skip(m.text, at+1)
			if equals := isInCookieName.skip(m.text, name); equals > name && strings.HasPrefix(m.text[equals:], "=") {
				return name
			}
		} else if at >= end && hasAnyPrefix(text[at:], afterHeaders) {
			break
		}
	}
	return 0
}

// quoted returns the bounds of the text in the quotes at that place, which may be escaped.
func (m *masker) quoted(at int) (start, end int, isQuoted bool) {
	const mostEscapes = 15 // That is a text which was quoted five times.
	quote := at
	for quote < min(len(m.text), at+mostEscapes) && m.text[quote] == '\\' {
		quote++
	}
	if quote == len(m.text) || (m.text[quote] != '"' && m.text[quote] != '\'') {
		return 0, 0, false
	}
	return quote + 1, m.closingQuote(quote+1, m.text[quote], quote-at), true
}

// list hides the items of the list at that place, if there is one.
func (m *masker) list(at int) int {
	for _, goType := range []string{"[]string{", "[]byte{", "[]uint8{"} {
		if strings.HasPrefix(m.text[at:], goType) {
			return m.hide(at+len(goType), m.closingBracket(at, '{', '}'))
		}
	}
	if strings.HasPrefix(m.text[at:], "[") {
		return m.hide(at+1, m.closingBracket(at, '[', ']'))
	}
	return 0
}

// endOfWord also stops before the next field of a block, which follows a comma without a space.
func (m *masker) endOfWord(start int) int {
	end := start
	for ; end < len(m.text) && !endsValue[m.text[end]]; end++ {
		if m.text[end] == ',' && strings.HasPrefix(m.text[isInKey.skip(m.text, end+1):], ":") {
			break
		}
	}
	return end
}

// closingQuote finds the quote that has as many backslashes before it as the
// opening one. A value that was cut off ends with its line.
func (m *masker) closingQuote(start int, quote byte, escapes int) int {
	backslashes := 0
	for at := start; at < len(m.text); at++ {
		switch c := m.text[at]; {
		case c == '\\':
			backslashes++
			continue
		case c == '\n':
			return at
		case c == quote && backslashes%(2*escapes+2) == escapes:
			return at - escapes
		}
		backslashes = 0
	}
	return len(m.text)
}

func (m *masker) closingBracket(at int, opening, closing byte) int {
	for depth := 0; at < len(m.text) && m.text[at] != '\n'; at++ {
		switch m.text[at] {
		case opening:
			depth++
		case closing:
			if depth--; depth == 0 {
				return at
			}
		}
	}
	return at
}
