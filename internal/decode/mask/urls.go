package mask

import "strings"

// maxUserInfo bounds the search for the two ends of a user and a password.
const maxUserInfo = 2048

// publicDiscovery is followed by the token with which a member joins a cluster of etcd.
const publicDiscovery = "discovery.etcd.io/"

var (
	endsWord      = setOf(spaces + `"\`)
	endsAuthority = setOf(spaces + `"\/?#`)
	endsParameter = setOf(spaces + `"\&`)
	isDigit       = setOf(digits)
	endsHarmless  = setOf(spaces + `"\&;`)
	endsWords     = setOf("\r\n" + `"\&?`)
	endsLine      = setOf("\r\n")
	isBackslash   = setOf(`\`)
	isInURL       = setOf(letters + digits + "-._~:/@%[]+,")
	endsName      = setOf(spaces + `"\&=?`)
)

// url hides the secrets before the query of the URL whose scheme ends at that colon.
func (m *masker) url(colon int) int {
	end := m.userInfo(colon + len("://"))
	if hasAnySuffix(m.text[:colon], "http", "https", "ws", "wss") {
		m.path(endsAuthority.find(m.text, end))
	}
	return end
}

// userInfo hides the user and the password of a URL. A user alone is often a token.
func (m *masker) userInfo(start int) int {
	text := m.text[:min(len(m.text), start+maxUserInfo)]
	end := endsAuthority.find(text, start)
	if strings.HasPrefix(text[start:], publicDiscovery) {
		return m.hide(end+1, m.withoutPunctuation(end+1, endsWord.find(text, end)))
	}
	// Nobody escapes the password in a database's address, so it may hold a slash.
	if m.mayBeCutPassword(start, end) {
		isWithSpaces := isUnparsed(text[:start]) && strings.Contains(text[end:], `"`)
		if next := strings.Index(text[start:], "://"); next >= 0 {
			text = text[:start+next]
		}
		if end = endsWord.find(text, min(end, len(text))); isWithSpaces {
			quoted, _, _ := strings.Cut(text[end:], `"`)
			end += len(quoted)
		}
	}
	length := strings.LastIndexByte(text[start:end], '@')
	if length < 0 {
		return start
	}
	if colon := strings.IndexByte(text[start:start+length], ':'); colon >= 0 {
		m.hide(start, start+colon)
		return m.hide(start+colon+1, start+length)
	}
	return m.hide(start, start+length)
}

// isUnparsed reports whether a text ends with the scheme of a URL that Go could not parse. That may hold spaces.
func isUnparsed(text string) bool {
	scheme := isInKey.skipBack(text, len(text)-len("://"))
	quote := isQuote.skipBack(text, scheme)
	return quote < scheme && strings.HasSuffix(text[:quote], "parse ")
}

// pieceOfURL hides what Go quotes of a URL or a header that it cannot use. It takes a password with a slash for a port.
func (m *masker) pieceOfURL(at int) int {
	for _, what := range []string{"port ", "URL escape ", "header field value "} {
		if !strings.HasPrefix(m.text[at:], what) {
			continue
		}
		if start, end, isQuoted := m.quoted(at + len(what)); isQuoted {
			return m.hide(start, end)
		}
	}
	return 0
}

// escapedUserInfo is userInfo for a URL that is the parameter of another.
func (m *masker) escapedUserInfo(at int) int {
	const afterScheme = "%3A%2F%2F"
	if !strings.HasPrefix(m.text[at:], afterScheme) {
		return 0
	}
	start := at + len(afterScheme)
	authority, _, _ := strings.Cut(m.text[start:min(len(m.text), start+maxUserInfo)], "%2F")
	return m.hide(start, start+max(0, strings.LastIndex(authority[:endsParameter.find(authority, 0)], "%40")))
}

// mayBeCutPassword reports whether what looks like HOST:PORT may be a user and the beginning of a password.
func (m *masker) mayBeCutPassword(start, end int) bool {
	_, port, hasPort := strings.Cut(m.text[start:end], ":")
	if !hasPort || m.text[start] == '[' {
		return false
	}
	scheme := m.text[:start-len("://")]
	isWeb := strings.HasSuffix(scheme, "http") || strings.HasSuffix(scheme, "https")
	port, _, _ = strings.Cut(port, ",")
	return !isWeb || !isDigit.hasAll(strings.TrimRight(port, ".;)]"))
}

// query hides the value of each parameter that is not known to be harmless. The
// server passes on whatever a client sends to a proxy, so no list of secret ones would do.
func (m *masker) query(at int) int {
	for mark := at - 1; ; {
		equals := endsName.find(m.text, at)
		end := equals
		switch name := m.text[at:equals]; {
		case name == "":
		case !strings.HasPrefix(m.text[equals:], "="):
			if end := m.withoutPunctuation(at, equals); isBareToken(m.text[at:end]) {
				m.hide(at, end)
			}
		case harmlessParameters[name]:
			end = m.pastSpaces(endsHarmless.find(m.text, equals))
		default:
			end = m.endOfParameter(mark, equals)
			m.hide(equals+1, m.withoutPunctuation(equals+1, end))
		}
		separator := separatorLength(m.text[end:])
		if separator == 0 {
			return end
		}
		at = end + separator
	}
}

// pastSpaces moves the end of a value over spaces that nobody has escaped, if another parameter follows them.
func (m *masker) pastSpaces(end int) int {
	if !strings.HasPrefix(m.text[end:], " ") {
		return end
	}
	next := endsWords.find(m.text, end)
	name := next + separatorLength(m.text[next:])
	if equals := isInKey.skip(m.text, name); name > next && equals > name && strings.HasPrefix(m.text[equals:], "=") {
		return next
	}
	return end
}

// endOfParameter returns the end of a value that may be secret. In a URL that has
// quotes of its own, or is the whole text, a space does not end it.
func (m *masker) endOfParameter(questionMark, equals int) int {
	end := m.pastSpaces(endsParameter.find(m.text, equals))
	if !strings.HasPrefix(m.text[end:], " ") {
		return end
	}
	start := isInURL.skipBack(m.text, questionMark)
	if !strings.Contains(m.text[start:questionMark], "/") {
		return end
	}
	if start == 0 {
		// A colon parts a URL from its error.
		value, _, _ := strings.Cut(m.text[equals:], ": ")
		return endsLine.find(m.text[:equals+len(value)], equals)
	}
	if _, closing, isQuoted := m.quoted(isBackslash.skipBack(m.text, start-1)); isQuoted && m.text[start-1] == '"' {
		return max(end, closing)
	}
	return end
}

// isBareToken tells a token from a switch, in a parameter that has no value.
func isBareToken(name string) bool {
	const shortest = 6
	return len(name) >= shortest && isInWebToken.hasAll(name) && strings.ContainsAny(name, digits)
}

// separatorLength returns the length of the ; or & that a text begins with, as URLs, HTML and JSON write it, or 0.
func separatorLength(text string) int {
	switch unescaped := strings.TrimLeft(text, `\`); {
	case strings.HasPrefix(text, "&amp;"):
		return len("&amp;")
	case strings.HasPrefix(text, "&"), strings.HasPrefix(text, ";"):
		return 1
	case len(unescaped) < len(text) && strings.HasPrefix(unescaped, "u0026"):
		return len(text) - len(unescaped) + len("u0026")
	}
	return 0
}

// harmlessParameters are the options of the Kubernetes API, of the kubelet and of health
// checks, less an exec's command, and those of a database that say how to connect.
var harmlessParameters = wordsOf(`
	limit continue timeout timeoutSeconds labelSelector fieldSelector resourceVersion resourceVersionMatch
	watch allowWatchBookmarks sendInitialEvents includeObject includeUninitialized pretty export exact hash
	dryRun fieldManager fieldValidation force gracePeriodSeconds propagationPolicy orphanDependents
	container stdin stdout stderr tty input output error port ports
	follow previous sinceSeconds sinceTime timestamps tailLines limitBytes stream insecureSkipTLSVerifyBackend
	verbose exclude serializable metricLabelSelector only_cpu_and_memory api-version
	sslmode tls parseTime cache _journal _journal_mode _busy_timeout _txlock`)
