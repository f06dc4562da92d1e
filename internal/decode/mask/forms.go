package mask

import "strings"

// This file has the secrets that are known by their form, wherever they stand.

const pemBegin = "-----BEGIN "

var (
	isInToken    = setOf(letters + digits + "-._~+/=")
	isInWebToken = setOf(letters + digits + "-_.")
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
