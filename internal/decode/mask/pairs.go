package mask

import (
	"slices"
	"strings"
)

// secretKeys are the endings of the keys whose values are secret, without the signs between words.
var secretKeys = []string{
	"password", "passwd", "passphrase", "token", "secret", "credential", "credentials", "authorization", "cookie",
	"apikey", "accesskey", "secretkey", "privatekey", "accountkey", "keydata", "command", "cmd",
}

const maxKey = 64

var (
	isInKey   = setOf(letters + digits + "_-")
	isInName  = setOf(lower + digits + "-./")
	isInProse = setOf(letters + "-'")
	endsValue = setOf(spaces + `"`)
	// endsSecretKey spares nearly every other key the search.
	endsSecretKey = func() (last byteSet) {
		for _, key := range secretKeys {
			last[key[len(key)-1]], last[key[len(key)-1]-'a'+'A'] = true, true
		}
		return last
	}()
)

// secretEnding returns the one of secretKeys that a key ends with, or "".
func secretEnding(key string) string {
	if key == "" || !endsSecretKey[key[len(key)-1]] {
		return ""
	}
	for _, ending := range secretKeys {
		left := len(ending)
		for i := len(key) - 1; i >= 0 && left > 0; i-- {
			if key[i]|0x20 == ending[left-1] {
				left--
			} else if key[i] != '-' && key[i] != '_' {
				break
			}
		}
		if left == 0 {
			return ending
		}
	}
	return ""
}

func isSecretPair(key, value string) bool {
	if secretEnding(key) == "" || slices.Contains([]string{"", "true", "false", "null", "nil", "<nil>"}, value) {
		return false
	}
	// Kubernetes logs the name of a Secret under this key.
	return !strings.EqualFold(key, "secret") || !isInName.hasAll(value)
}

// pair hides the value after the : or = at that place, if the key before it is a secret one.
func (m *masker) pair(sign int) int {
	before := strings.TrimRight(m.text[max(0, sign-maxKey):sign], `"'\`)
	isQuotedKey := len(before) < min(sign, maxKey)
	if isQuotedKey && (strings.HasSuffix(before, `"data`) || strings.HasSuffix(before, `"stringData`)) {
		return m.object(sign + 1)
	}
	// Go prints a Secret so.
	for _, goType := range []string{"map[string][]byte", "map[string][]uint8"} {
		if strings.HasPrefix(m.text[sign+1:], goType) {
			return m.object(sign + 1 + len(goType))
		}
	}
	ending := secretEnding(before)
	if ending == "" {
		return 0
	}
	keyAt := len(before)
	for keyAt > 0 && isInKey[before[keyAt-1]] {
		keyAt--
	}
	key, at := before[keyAt:], sign+1
	if m.text[sign] == '=' {
		return m.value(key, at)
	}
	if rest := strings.TrimLeft(m.text[at:], " "); isQuotedKey && strings.IndexAny(rest[:min(1, len(rest))], `"'\[`) == 0 {
		return m.value(key, len(m.text)-len(rest))
	}
	// A colon also stands in a user's name, before a port, and between the parts of an error.
	if keyAt > 0 && (before[keyAt-1] == ':' || before[keyAt-1] == '/') {
		return 0
	}
	if !strings.HasPrefix(m.text[at:], " ") {
		if end := isDigit.skip(m.text, at); end > at && end-at <= len("65535") && isInKey.skip(m.text, end) == end {
			return 0
		}
		return m.value(key, at)
	}
	if at++; ending == "command" || ending == "cmd" || (schemeLength(m.text[at:]) == 0 && m.isProse(at)) {
		return 0
	}
	return m.value(key, at)
}

// isProse reports whether the word at that place is one of a sentence, as in "invalid token: expired".
func (m *masker) isProse(at int) bool {
	const longestWord = 20
	text := m.text[:min(len(m.text), at+2*longestWord)]
	word := strings.Trim(text[at:endsValue.find(text, at)], ".,:;()[]")
	if word == "" {
		return !strings.HasPrefix(text[at:], `"`)
	}
	isErrorOfPackage := strings.HasPrefix(text[at:], word+": ") && isInName.hasAll(word)
	return isErrorOfPackage || (len(word) <= longestWord && isInProse.hasAll(word))
}

// flag hides the word after --FLAG, in a command line or in a list of arguments.
func (m *masker) flag(at int) int {
	if !strings.HasPrefix(m.text[at:], "--") || (at > 0 && isInKey[m.text[at-1]]) {
		return 0
	}
	end := isInKey.skip(m.text, at)
	for _, separator := range []string{" ", `","`, `", "`, `" "`, `\",\"`} {
		if rest, found := strings.CutPrefix(m.text[end:], separator); found && !strings.HasPrefix(rest, "-") {
			return m.value(m.text[at:end], end+len(separator))
		}
	}
	return 0
}

// value hides the word, quoted text or list at that place, if it is secret under that key.
func (m *masker) value(key string, at int) int {
	if secretEnding(key) == "" {
		return 0
	}
	rest := m.text[at:]
	escapes := len(rest) - len(strings.TrimLeft(rest, `\`))
	var start, end int
	switch opening := rest[escapes:]; {
	case strings.HasPrefix(opening, `"`), strings.HasPrefix(opening, "'"):
		start = at + escapes + 1
		end = m.closingQuote(start, opening[0], escapes)
	case strings.HasPrefix(rest, "["):
		start, end = at+1, m.closingBracket(at, '[', ']')
	default:
		start = at + schemeLength(rest)
		end = start + len(strings.TrimRight(m.text[start:m.endOfWord(start)], `\`))
		end = m.withoutPunctuation(start, end)
	}
	if !isSecretPair(key, m.text[start:end]) {
		return end
	}
	return m.hide(start, end)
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

// object hides the content of a Secret or a ConfigMap, which an error about a patch may quote.
func (m *masker) object(at int) int {
	at = len(m.text) - len(strings.TrimLeft(m.text[at:], " "))
	if !strings.HasPrefix(m.text[at:], "{") {
		return 0
	}
	return m.hide(at+1, m.closingBracket(at, '{', '}'))
}
