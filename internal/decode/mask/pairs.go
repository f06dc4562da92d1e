package mask

import (
	"slices"
	"strings"
)

// secretKeys are the endings of the keys whose values are secret, without the signs between words.
var secretKeys = []string{
	"password", "passwd", "passwords", "passphrase", "pass", "pwd", "token", "tokens", "secret", "credential", "credentials", "authorization", "cookie", "cookies",
	"apikey", "accesskey", "secretkey", "privatekey", "accountkey", "keydata", "command", "cmd", "auth", "discoveryurl",
	"certificatekey", "encryptionkey", "variablevalue", "masterkey", "signingkey", "licensekey", "secretkeybase", "sharedaccesssignature",
	"sessionid", "sshkey", "psk", "presharedkey", "dockerconfigjson",
	"secretid", "clientassertion", "joinkey", "authkey", "subscriptionkey", "functionskey", "bindpw", "pinvalue",
}

const (
	maxKey = 64
	// anySecretKey stands for a key whose value is secret, whatever it looks like.
	anySecretKey = "password"
)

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
	keyEnd := isBlank.skipBack(m.text, sign)
	before := m.text[max(0, keyEnd-maxKey):keyEnd]
	before = before[:isQuote.skipBack(before, len(before))]
	if before == "" {
		return 0
	}
	isQuotedKey := len(before) < min(keyEnd, maxKey)
	if keyEnd == sign && endsKeyOfDump[before[len(before)-1]] {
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
		return m.assignment(key, at, keyEnd < sign)
	}
	if next := isBlank.skip(m.text, at); isQuotedKey && next < len(m.text) && (isQuote[m.text[next]] || m.text[next] == '[') {
		return m.value(key, next)
	}
	// A colon also stands in a user's name, before a port, and between the parts of an error.
	if keyAt > 0 && (before[keyAt-1] == ':' || before[keyAt-1] == '/') {
		return 0
	}
	if isBlank.skip(m.text, at) == at {
		if end := isDigit.skip(m.text, at); end > at && end-at <= len("65535") && isInKey.skip(m.text, end) == end {
			return 0
		}
		return m.value(key, at)
	}
	if at = isBlank.skip(m.text, at); endsInType(before) || ending == "command" || ending == "cmd" || ending == "auth" || (m.anySchemeLength(key, at) == 0 && m.beginsError(at)) {
		return 0
	}
	return m.value(key, at)
}

// assignment hides what follows the = before that place. Configurations and PostgreSQL allow spaces around it.
func (m *masker) assignment(key string, at int, followsSpace bool) int {
	next := isBlank.skip(m.text, at)
	switch {
	case followsSpace:
		if strings.EqualFold(key, "secret") {
			key = anySecretKey // Kubernetes does not print the name of a Secret so.
		}
		if rest := m.text[at:]; strings.HasPrefix(rest, "= ") || strings.HasPrefix(rest, "> ") {
			next = isBlank.skip(m.text, at+1)
		}
	case next > at:
		// The value may be empty, and what follows the next pair or the rest of a sentence.
		word := isInKey.skip(m.text, next)
		if strings.HasPrefix(m.text[word:], "=") && word > next || strings.HasPrefix(key, "-") || m.beginsError(next) {
			return 0
		}
	}
	return m.value(key, next)
}

// value hides the word, quoted text or list at that place, if it is secret under that key.
func (m *masker) value(key string, at int) int {
	if !isSecretPair(key, "[") {
		return 0 // No value is secret under it, but one may hold a secret.
	}
	if strings.HasPrefix(m.text[at:], "[") {
		return m.list(at)
	}
	start, end := m.bounds(key, at)
	if !isSecretPair(key, m.text[start:end]) {
		return end
	}
	return m.hide(start, end)
}
