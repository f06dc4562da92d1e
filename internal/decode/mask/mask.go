// Package mask hides the credentials that programs print into their logs. It
// knows them by where they stand or by their form, and leaves the text around
// them as it is, since diagnosis and people need it.
package mask

import (
	"slices"
	"strings"
)

// Hidden stands in for a secret. OpenTelemetry's conventions use this word in URLs.
const Hidden = "REDACTED"

// Text returns the text without its secrets. It allocates only if there is one,
// and changes nothing in a text that it has returned.
func Text(text string) string {
	secrets := Secrets(text)
	if secrets == nil {
		return text
	}
	var out strings.Builder
	copied := 0
	for _, secret := range secrets {
		out.WriteString(text[copied:secret.Start])
		out.WriteString(Hidden)
		copied = secret.End
	}
	out.WriteString(text[copied:])
	return out.String()
}

// Stretch is the bytes of a text from Start to before End.
type Stretch struct{ Start, End int }

// Secrets returns what Text hides, in order.
func Secrets(text string) []Stretch {
	m := masker{text: text}
	for w, at := atStart, 0; at < len(text); at++ {
		if w = w.add(text[at]); w >= noSign {
			continue
		}
		if end := m.look(at); end > at+1 {
			w, at = atStart, end-1
		}
	}
	return m.secrets
}

// Value is Text for the value of a field, which its key may show to be secret as a whole.
func Value(key, value string) string {
	if isSecretPair(key, value) {
		return Hidden
	}
	return Text(value)
}

// masker finds the secrets of a text.
type masker struct {
	text    string
	secrets []Stretch
	// hiddenTo is where the latest of them ends.
	hiddenTo int
	// pathTo is how far the paths of URLs have been read.
	pathTo int
}

// look hides the secret that the sign which ends at that place belongs to, if there is one.
// Like each rule, it returns how far it has dealt with the text, or 0.
func (m *masker) look(at int) int {
	switch rest := m.text[at:]; rest[0] {
	case ':':
		if strings.HasPrefix(rest, "://") {
			return m.url(at)
		}
		if strings.HasPrefix(rest, "::") {
			return m.k3sToken(at)
		}
		if strings.HasPrefix(rest, ": invalid ") {
			return max(m.pieceOfURL(at+len(": invalid ")), m.pair(at))
		}
		m.botPath(at)
		return m.pair(at)
	case '=':
		return m.pair(at)
	case '?':
		return m.query(at + 1)
	case '@':
		return m.login(at)
	case '%':
		return m.escapedUserInfo(at)
	case '/':
		return m.pathWithoutHost(at)
	case 'T':
		if before, found := strings.CutSuffix(m.text[:at], "/services/"); found {
			return m.path(len(before))
		}
	case '|':
		return m.excerpt(at + 1)
	case '[':
		return m.objectInBytes(at)
	case 'B':
		return m.authorization(at)
	case ' ':
		return m.afterWord(at)
	case 'J':
		return max(m.webToken(at), m.encodedPEM(at))
	case '.':
		return max(m.prefixedToken(at+1), m.bootstrapToken(at))
	case '_', '~':
		return m.prefixedToken(at + 1)
	case '-':
		if strings.HasPrefix(rest, pemBegin) {
			return m.privateKey(at)
		}
		return max(m.prefixedToken(at+1), m.flag(at))
	}
	return 0
}

// hide returns the end of the stretch.
func (m *masker) hide(start, end int) int {
	start = max(start, m.hiddenTo)
	if start < end && m.text[start:end] != Hidden {
		m.secrets, m.hiddenTo = append(m.secrets, Stretch{start, end}), end
	}
	return end
}

type byteSet [256]bool

func setOf(members string) (set byteSet) {
	for i := range len(members) {
		set[members[i]] = true
	}
	return set
}

const (
	digits  = "0123456789"
	lower   = "abcdefghijklmnopqrstuvwxyz"
	upper   = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	letters = lower + upper
	spaces  = " \t\r\n"
)

var (
	isBlank         = setOf(" \t")
	isLetterOrDigit = setOf(letters + digits)
	isQuote         = setOf(`"'\`)
	isPunctuation   = setOf(".,:;)]}>'")
)

// skip returns the first place from at on whose byte is not in the set.
func (s *byteSet) skip(text string, at int) int {
	for at < len(text) && s[text[at]] {
		at++
	}
	return at
}

// skipBack returns where the bytes of the set begin that end at that place.
func (s *byteSet) skipBack(text string, end int) int {
	for end > 0 && s[text[end-1]] {
		end--
	}
	return end
}

// find returns the first place from at on whose byte is in the set, or the end.
func (s *byteSet) find(text string, at int) int {
	for at < len(text) && !s[text[at]] {
		at++
	}
	return at
}

func (s *byteSet) hasAll(text string) bool { return s.skip(text, 0) == len(text) }

func hasAnyPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func hasAnySuffix(text string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		// The first byte spares nearly all of them the comparison.
		if at := len(text) - len(suffix); at >= 0 && text[at] == suffix[0] && text[at:] == suffix {
			return true
		}
	}
	return false
}

// withoutPunctuation moves the end of a value back over what belongs to the sentence around it.
func (m *masker) withoutPunctuation(start, end int) int {
	return start + isPunctuation.skipBack(m.text[start:end], end-start)
}
