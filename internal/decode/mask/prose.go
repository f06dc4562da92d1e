package mask

import "strings"

// This file tells the words of a sentence from a secret.

const longestWord = 20

var isInProse = setOf(letters + "-'")

// firstWordsOfErrors are those with which the errors of Go, Kubernetes and their libraries begin.
var firstWordsOfErrors = wordsOf(`
	a an the no not none nil empty missing invalid illegal malformed bad wrong unknown unexpected unsupported expected required
	expired revoked denied forbidden unauthorized unauthenticated authentication permission access
	error failed failure unable cannot can't could couldn't must too timed timeout context operation internal eof
	get post put patch delete dial read write open stat lookup parse connection client request rpc server service resource
	token secret key user signature issuer audiences claim jwt
	while decoding exceeded transport stream apiserver storage admission conversion
	exec certificate namespace node etcd webhook`)

func wordsOf(text string) map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(text) {
		words[word] = true
	}
	return words
}

// wordAt returns the word at that place without the punctuation around it, and a little of what follows.
func (m *masker) wordAt(at int) (word, rest string) {
	text := m.text[:min(len(m.text), at+2*longestWord)]
	end := endsValue.find(text, at)
	return strings.Trim(text[at:end], ".,:;()[]"), text[end:]
}

// isProse reports whether the word at that place looks like one of a sentence, as in "Bearer token is missing".
func (m *masker) isProse(at int) bool {
	word, rest := m.wordAt(at)
	if word == "" {
		return !strings.HasPrefix(rest, `"`)
	}
	return m.isPackage(at, word) || (len(word) <= longestWord && isInProse.hasAll(word))
}

// isPackage reports whether a word stands as in "oidc: verify token" or "AccessDenied: no right".
func (m *masker) isPackage(at int, word string) bool {
	const longest = 30
	if word == "" || len(word) > longest || !strings.HasPrefix(m.text[at:], word) || !strings.HasPrefix(m.text[at+len(word):], ": ") {
		return false
	}
	isCode := isInProse.hasAll(word) && !isInName[word[0]] && !isInName.hasAll(word[1:])
	return isCode || isObjectName(word) || hasAnySuffix(word, "Error", "Exception")
}

// endsInType reports whether the last word of a text names a type, as Kind=ExternalSecret and *v1.Secret do.
func endsInType(text string) bool {
	word := text[strings.LastIndexByte(text, ' ')+1:]
	return strings.HasPrefix(word, "Kind=") || strings.HasPrefix(word, "*")
}

// beginsError tells "invalid token: expired" from "password: swordfish". People choose
// words as passwords, so only those count that errors are known to begin with.
func (m *masker) beginsError(at int) bool {
	word, rest := m.wordAt(at)
	if isStatus := len(word) == len("401") && isDigit.hasAll(word) && (word[0] == '4' || word[0] == '5'); isStatus || word == "i/o" {
		return strings.HasPrefix(rest, " ")
	}
	if !m.isProse(at) {
		return false
	}
	// pods "a" not found, pods is forbidden
	isResource := strings.HasPrefix(rest, " is forbidden") ||
		((strings.HasSuffix(word, "s") || word == "pod" || word == "namespace") && (strings.HasPrefix(rest, ` "`) || strings.HasPrefix(rest, ` \"`)))
	if word == "" || isResource || m.isPackage(at, word) {
		return true
	}
	inLowerCase := make([]byte, 0, longestWord)
	for _, c := range []byte(word) {
		inLowerCase = append(inLowerCase, c|0x20)
	}
	return firstWordsOfErrors[string(inLowerCase)]
}
