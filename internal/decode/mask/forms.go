package mask

import "strings"

// This file has the secrets that are known by their form, wherever they stand.

const pemBegin = "-----BEGIN "

var (
	isInToken         = setOf(letters + digits + "-._~+/=")
	isInWebToken      = setOf(letters + digits + "-_.")
	isLowerOrDigit    = setOf(lower + digits)
	isHex             = setOf(digits + "abcdef")
	isInUUID          = setOf(digits + "abcdef-")
	isInLowerCaseName = setOf(lower + digits + "-._")
	isInBytes         = setOf(digits + " ")

	// tokenPrefixes begin the tokens of EKS, OpenShift, Google, DigitalOcean, Vault, GitHub, GitLab, Docker and Slack, and one that a WebSocket's protocol carries.
	tokenPrefixes = strings.Fields(`k8s-aws-v1. sha256~ ya29. dop_v1_ hvs. ghp_ gho_ ghs_ ghu_ github_pat_ glpat- dckr_pat_ xoxb- xoxp- bearer.authorization.k8s.io.`)
)

// schemeLength returns the length of the "Bearer " or "Basic " that a text begins with, or 0.
func schemeLength(text string) int {
	for _, scheme := range []string{"Bearer ", "Basic "} {
		if len(text) >= len(scheme) && strings.EqualFold(text[:len(scheme)], scheme) {
			return len(scheme)
		}
	}
	return 0
}

// anySchemeLength is schemeLength for the value of a key, where a header may have a scheme of its own.
func (m *masker) anySchemeLength(key string, at int) int {
	if length := schemeLength(m.text[at:]); length > 0 || secretEnding(key) != "authorization" {
		return length
	}
	end := isInKey.skip(m.text, at)
	if end == at || end-at > len("AWS4-HMAC-SHA256") || m.text[at:end] == Hidden || !strings.HasPrefix(m.text[end:], " ") || isDigit[m.text[at]] {
		return 0
	}
	isHeader := strings.HasSuffix(key, "Authorization") && !isLowerOrDigit[m.text[at]]
	if isHeader || (strings.EqualFold(m.text[at:end], "token") && !m.isProse(end+1)) {
		return end + 1 - at
	}
	return 0
}

// k3sToken hides the credentials in K10HASH::USER:PASSWORD. The hash is that of a public certificate.
func (m *masker) k3sToken(colons int) int {
	hash := isHex.skipBack(m.text, colons)
	if hash == 0 || !strings.HasPrefix(m.text[hash-1:], "K10") {
		return 0
	}
	start := colons + len("::")
	return m.hide(start, m.withoutPunctuation(start, endsWord.find(m.text, start)))
}

// bootstrapToken hides the second half of such a token. The first is its public ID.
func (m *masker) bootstrapToken(dot int) int {
	const idLength, secretLength = 6, 16
	start, end := dot-idLength, dot+1+secretLength
	if start < 0 || end > len(m.text) || (end < len(m.text) && isInKey[m.text[end]]) || (start > 0 && isInWebToken[m.text[start-1]]) {
		return 0
	}
	secret := m.text[dot+1 : end]
	if !isLowerOrDigit.hasAll(m.text[start:dot]) || !isLowerOrDigit.hasAll(secret) {
		return 0
	}
	// The name of an Event ends in its time, and a host's name may have such words.
	isName := (secret[0] == '1' && isHex.hasAll(secret)) || !strings.ContainsAny(secret, digits)
	if isName && !strings.HasSuffix(strings.TrimRight(m.text[:start], ` "'\`), "oken") {
		return 0
	}
	return m.hide(dot+1, end)
}

// prefixedToken hides the token at that place, if one of tokenPrefixes stands before it.
func (m *masker) prefixedToken(start int) int {
	if !hasAnySuffix(m.text[:start], tokenPrefixes...) {
		return 0
	}
	end := m.withoutPunctuation(start, isInWebToken.skip(m.text, start))
	if token := m.text[start:end]; isInLowerCaseName.hasAll(token) && !isRandom(token) {
		return end // That is a host, or the rest of a name.
	}
	return m.hide(start, end)
}

// afterWord hides the token after "bearer", and the quoted text after "password" or "token".
func (m *masker) afterWord(space int) int {
	if before, found := strings.CutSuffix(m.text[:space], "bearer"); found {
		return m.authorization(len(before))
	}
	start, end, isQuoted := m.quoted(space + 1)
	if !isQuoted || start == end || endsValue[m.text[start]] {
		return 0
	}
	// Kubernetes also quotes the name of a token.
	if key := secretEnding(m.text[:space]); key == "password" || (key == "token" && isInKey.hasAll(m.text[start:end]) && isRandom(m.text[start:end])) {
		return m.hide(start, end)
	}
	return 0
}

// objectInBytes hides an object in protobuf or JSON that Go has printed as a list
// of numbers. Up to 2024, kine printed so what a slow statement stored, Secrets too.
func (m *masker) objectInBytes(bracket int) int {
	if rest := m.text[bracket:]; !strings.HasPrefix(rest, "[107 56 115 ") && !strings.HasPrefix(rest, "[123 34 ") {
		return 0
	}
	return m.hide(bracket+1, isInBytes.skip(m.text, bracket+1))
}

// authorization hides what follows the scheme of an Authorization header.
func (m *masker) authorization(at int) int {
	start := at + schemeLength(m.text[at:])
	if start == at {
		return 0
	}
	end := m.withoutPunctuation(start, isInToken.skip(m.text, start))
	// A challenge has realm="...", and a sentence has a word in lower case.
	if word := m.text[start:end]; word == "realm=" || word == "error=" || (m.isProse(start) && (word == "" || isInName.hasAll(word[1:]))) {
		return 0
	}
	return m.hide(start, end)
}

// webToken hides a JSON Web Token, such as a service account's. It begins with {" in base64, which is eyJ.
func (m *masker) webToken(j int) int {
	if !strings.HasSuffix(m.text[:j], "ey") {
		return 0
	}
	end := m.withoutPunctuation(j, isInWebToken.skip(m.text, j))
	if !strings.Contains(m.text[j:end], ".") {
		return end // The token that continues a list begins alike, but has one part.
	}
	return m.hide(j-len("ey"), end)
}

// encodedPEM hides a file of PEM in base64, as a Secret or a kubeconfig holds a key. A certificate in it would tell a reader nothing.
func (m *masker) encodedPEM(j int) int {
	before, found := strings.CutSuffix(m.text[:j], "LS0tLS1CRUd")
	if !found {
		return 0
	}
	return m.hide(len(before), m.withoutPunctuation(j, isInToken.skip(m.text, j)))
}

// privateKey hides what stands between the two marks of a key in PEM.
func (m *masker) privateKey(at int) int {
	const mark, longestTitle = "PRIVATE KEY-----", 64
	title := strings.Index(m.text[at:min(len(m.text), at+longestTitle)], mark)
	if title < 0 {
		return 0
	}
	start := at + title + len(mark)
	key, _, _ := strings.Cut(m.text[start:], "-----END ")
	return m.hide(start, start+len(key))
}
