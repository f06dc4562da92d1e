package mask

import (
	"slices"
	"strings"
)

// secretKeys are the endings of the keys whose values are secret, without the signs between words.
var secretKeys = []string{
	"password", "passwd", "passwords", "passphrase", "pass", "pwd", "token", "tokens", "secret", "credential", "credentials", "authorization", "cookie",
	"apikey", "accesskey", "secretkey", "privatekey", "accountkey", "keydata", "command", "cmd", "auth", "discoveryurl",
	"certificatekey", "encryptionkey", "variablevalue",
}

const maxKey = 64

var (
	isInKey      = setOf(letters + digits + "_-")
	isInName     = setOf(lower + digits + "-./")
	isInDuration = setOf(digits + ".hmµns")
	endsValue    = setOf(spaces + `"`)
	// secretKeysByEnd goes by a key's last letter, which spares nearly every other key the search.
	secretKeysByEnd = func() (byEnd [256][]string) {
		for _, key := range secretKeys {
			last := key[len(key)-1]
			byEnd[last] = append(byEnd[last], key)
			byEnd[last-'a'+'A'] = byEnd[last]
		}
		return byEnd
	}()
	// endsKeyOfDump does the same for the keys that dump knows.
	endsKeyOfDump = setOf("adse")
)

// secretEnding returns the one of secretKeys that a key ends with, or "".
func secretEnding(key string) string {
	if key == "" {
		return ""
	}
	for _, ending := range secretKeysByEnd[key[len(key)-1]] {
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
	ending := secretEnding(key)
	switch {
	case ending == "" || slices.Contains([]string{"", "true", "false", "null", "nil", "<nil>"}, value):
		return false
	case ending == "auth":
		// That is Docker's key. Longer ones name a method.
		return len(key) == len(ending)
	case ending == "authorization":
		// Request lines and audit events tell how long that took.
		return !isDigit[value[0]] || !strings.HasSuffix(value, "s") || !isInDuration.hasAll(value)
	case ending == "pass":
		return !strings.HasSuffix(key, "ypass")
	}
	return !strings.EqualFold(key, "secret") || !isObjectName(value)
}

// isObjectName tells the name of a Secret, which Kubernetes logs under the key "secret", from a random text.
func isObjectName(value string) bool {
	const shortestRandom = 16
	return isInName.hasAll(value) && (len(value) < shortestRandom || strings.ContainsAny(value, "-./") || !strings.ContainsAny(value, digits))
}

// pair hides the value after the : or = at that place, if the key before it is a secret one.
func (m *masker) pair(sign int) int {
	before := m.text[max(0, sign-maxKey):sign]
	before = before[:isQuote.skipBack(before, len(before))]
	if before == "" {
		return 0
	}
	isQuotedKey := len(before) < min(sign, maxKey)
	if endsKeyOfDump[before[len(before)-1]] {
		if end := m.dump(before, sign+1); end > 0 {
			return end
		}
	}
	ending := secretEnding(before)
	if ending == "" {
		return 0
	}
	keyAt := isInKey.skipBack(before, len(before))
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
	if at++; endsInType(before) || ending == "command" || ending == "cmd" || ending == "auth" || (m.anySchemeLength(key, at) == 0 && m.beginsError(at)) {
		return 0
	}
	return m.value(key, at)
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
	start, end, isQuoted := m.quoted(at)
	switch {
	case isQuoted:
	case strings.HasPrefix(m.text[at:], "["):
		if !isSecretPair(key, "[") {
			return 0
		}
		return m.list(at)
	default:
		start = at + m.anySchemeLength(key, at)
		end = start + len(strings.TrimRight(m.text[start:m.endOfWord(start)], `\`))
		end = m.withoutPunctuation(start, end)
	}
	if !isSecretPair(key, m.text[start:end]) {
		return end
	}
	return m.hide(start, end)
}

// quoted returns the bounds of the text in the quotes at that place, which may be escaped.
func (m *masker) quoted(at int) (start, end int, isQuoted bool) {
	quote := at
	for quote < len(m.text) && m.text[quote] == '\\' {
		quote++
	}
	if quote == len(m.text) || !isQuote[m.text[quote]] {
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
