// Package mask hides the credentials that programs print into their logs. It
// knows them by where they stand or by their form, and leaves the text around
// them as it is, since diagnosis and people need it.
package mask

import "strings"

// Hidden stands in for a secret. OpenTelemetry's conventions use this word in URLs.
const Hidden = "REDACTED"

// Text returns the text without its secrets. It allocates only if there is one,
// and changes nothing in a text that it has returned.
func Text(text string) string {
	masked, _ := hideSecrets(text)
	return masked
}

func hideSecrets(text string) (_ string, hasSecret bool) {
	secrets := Secrets(text)
	if secrets == nil {
		return text, false
	}
	var out strings.Builder
	copied := 0
	for _, secret := range secrets {
		out.WriteString(text[copied:secret.Start])
		out.WriteString(Hidden)
		copied = secret.End
	}
	out.WriteString(text[copied:])
	return out.String(), true
}

// Stretch is the bytes of a text from Start to before End.
type Stretch struct{ Start, End int }

// Secrets returns what Text hides, in order.
func Secrets(text string) []Stretch {
	m := masker{text: text}
	for at := nextSign(text, 0); at < len(text); {
		at = nextSign(text, max(at+1, m.look(at)))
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
}

var isSign = setOf(":=?@-.%BJ")

// nextSign returns the first place from at on that is worth a look, or the end. The single dashes of names and IDs are not.
func nextSign(text string, at int) int {
	for at = isSign.find(text, at); at < len(text) && text[at] == '-' && !strings.HasPrefix(text[at+1:], "-"); {
		at = isSign.find(text, at+1)
	}
	return min(at, len(text))
}

// look hides the secret that the sign at that place belongs to, if there is one.
// Like each rule, it returns how far it has dealt with the text, or 0.
func (m *masker) look(at int) int {
	switch rest := m.text[at:]; rest[0] {
	case ':':
		if strings.HasPrefix(rest, "://") {
			return m.userInfo(at + len("://"))
		}
		if strings.HasPrefix(rest, "::") {
			return m.k3sToken(at)
		}
		if strings.HasPrefix(rest, ": invalid ") {
			return max(m.pieceOfURL(at+len(": invalid ")), m.pair(at))
		}
		return m.pair(at)
	case '.':
		if strings.HasPrefix(rest, "...|") {
			return m.excerpt(at + len("...|"))
		}
		return max(m.prefixedToken(at), m.bootstrapToken(at))
	case '%':
		return m.escapedUserInfo(at)
	case '=':
		return m.pair(at)
	case '?':
		return m.query(at + 1)
	case '@':
		return m.mysqlUser(at)
	case '-':
		if strings.HasPrefix(rest, pemBegin) {
			return m.privateKey(at)
		}
		return m.flag(at)
	case 'B':
		return m.authorization(at)
	}
	return m.webToken(at)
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
	letters = lower + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	spaces  = " \t\r\n"
)

var (
	isBlank       = setOf(" ")
	isQuote       = setOf(`"'\`)
	isPunctuation = setOf(".,:;)]}>'")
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

// withoutPunctuation moves the end of a value back over what belongs to the sentence around it.
func (m *masker) withoutPunctuation(start, end int) int {
	return start + isPunctuation.skipBack(m.text[start:end], end-start)
}
