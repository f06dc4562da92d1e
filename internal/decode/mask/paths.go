package mask

import "strings"

// This file has the secrets in the path of a URL, where chat services and other hooks expect them.

var (
	isInSegment = setOf(letters + digits + "-._~:@%+!$*")
	isInPath    = setOf(letters + digits + "-._/")
	isInID      = setOf(upper + digits)
	isUpper     = setOf(upper)

	// hookSegments are followed by the ID of an account, and then by what lets anyone post to it.
	hookSegments = wordsOf(`services workflows triggers hooks webhooks`)
	// actions are the words that follow /token/ or /secret/ in the API of Vault, of a login or of an admission webhook.
	actions = wordsOf(`create lookup renew revoke refresh introspect review data metadata validate mutate fail ignore v1 v2`)
	// namedObjects are the paths of the API server and the kubelet that go on with the names of objects.
	namedObjects = strings.Fields(`/apis/ /api/v1/namespaces/ /api/v1/nodes/ /api/v1/persistentvolumes/ /api/v1/watch/
		/containerLogs/ /exec/ /attach/ /portForward/ /logs/`)
)

// path hides the secret segments of the path that begins at that slash. Other rules look at it too, so it returns 0.
func (m *masker) path(slash int) int {
	var previous string
	var isHook, followsID bool
	if m.isOfIssuer(slash) {
		return 0
	}
	for slash >= m.pathTo && strings.HasPrefix(m.text[slash:], "/") && !hasAnyPrefix(m.text[slash:], namedObjects) {
		start := slash + 1
		slash = isInSegment.skip(m.text, start)
		m.pathTo = slash
		end := m.withoutPunctuation(start, slash)
		segment := m.text[start:end]
		switch kind, _, hasKind := strings.Cut(segment, ":"); {
		case hasKind && isBot(kind):
			m.hide(start+len(kind)+1, end)
		case hasKind && (kind == "sha256" || kind == "sha512"):
		case isHook && !followsID && len(segment) > 1 && isInID.hasAll(segment):
			followsID = true
		case followsID, isRandom(segment), announcesSecret(previous, segment):
			m.hide(start, end)
		}
		previous, isHook = segment, isHook || hookSegments[segment]
	}
	return 0
}

// isOfIssuer reports whether a path leads to the public settings of an OIDC issuer. The ID in it tells which one has failed.
func (m *masker) isOfIssuer(slash int) bool {
	const longest = 256
	text := m.text[slash:min(len(m.text), slash+longest)]
	return strings.HasSuffix(text[:isInPath.skip(text, 0)], "/.well-known/openid-configuration")
}

// isBot reports whether a text is the public half of Telegram's bot123:TOKEN.
func isBot(text string) bool {
	id, found := strings.CutPrefix(text, "bot")
	return found && id != "" && isDigit.hasAll(id)
}

// botPath is path from the colon of such a token.
func (m *masker) botPath(colon int) {
	if id := isDigit.skipBack(m.text, colon); id < colon && strings.HasSuffix(m.text[:id], "/bot") {
		m.path(id - len("/bot"))
	}
}

// pathWithoutHost is path for what the API server passes on to a pod, a service or
// a node, and for /token/. Other paths without a host are files, or keys of etcd.
func (m *masker) pathWithoutHost(slash int) int {
	if before, found := strings.CutSuffix(m.text[:slash], "/proxy"); found {
		if resource := before[:isInSegment.skipBack(before, len(before))]; hasAnySuffix(resource, "/pods/", "/services/", "/nodes/") {
			return m.path(slash)
		}
	}
	if before, found := strings.CutSuffix(m.text[:slash], "/token"); found && (before == "" || !isInKey[before[len(before)-1]]) {
		return m.path(len(before))
	}
	return 0
}

// announcesSecret reports whether two segments are a key and its value, as in /token/VALUE.
func announcesSecret(key, value string) bool {
	switch secretEnding(key) {
	case "":
		if key != "key" {
			return false
		}
	case "auth", "authorization", "command", "cmd":
		return false
	}
	firstWord, _, _ := strings.Cut(value, "-")
	return !actions[firstWord] && isSecretPair(anySecretKey, value)
}

// isRandom tells what a machine has drawn from the words, versions and numbers that people put into a path.
func isRandom(segment string) bool {
	const shortest, uuidLength = 16, 36
	if len(segment) >= uuidLength && strings.Count(segment[:uuidLength], "-") == 4 && isInUUID.hasAll(segment[:uuidLength]) {
		return true
	}
	// Dashes part the words of a name in lower case. With capitals they are digits of base64.
	isInWord := &isLetterOrDigit
	if isUpper.find(segment, 0) < len(segment) {
		isInWord = &isInKey
	}
	for start := 0; start+shortest <= len(segment); {
		word := segment[start:isInWord.skip(segment, start)]
		start += len(word) + 1
		isMemberID := len(word) == shortest && isHex.hasAll(word) // etcd's peers have these in their paths.
		if len(word) >= shortest && !isMemberID && !isDigit.hasAll(word) && isMixed(word) {
			return true
		}
	}
	return false
}

// isMixed reports whether a word has more capitals and digits than names such as v1beta1 or ConversionReview explain.
func isMixed(word string) bool {
	others, numbers := 0, 0
	for i := range len(word) {
		if isInID[word[i]] {
			others++
		}
		if isDigit[word[i]] && (i == 0 || !isDigit[word[i-1]]) {
			numbers++
		}
	}
	return 4*others >= len(word) || numbers >= 3
}
