package traceblock

import (
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// appendSortedRequest reads the fields of a request from 1.26 on, or returns nil.
//
//	accept* audit-id* client [api-group api-version name* subresource namespace*]
//	protocol resource scope url* user-agent* verb
//
// The client chooses the starred values. The others have fixed shapes and serve
// as anchors. The first anchor counts, since the user agent, the usual home of
// imitations, comes after all of them.
func appendSortedRequest(fields []Field, s string) []Field {
	s, verb, ok := cutLast(s[len("accept:"):], ",verb:")
	if !ok || strings.Contains(verb, ",") || strings.Contains(verb, ":") {
		return nil
	}
	head, client, s, ok := cutFirstClient(s)
	if !ok {
		return nil
	}
	accept, auditID, ok := cutLast(head, ",audit-id:")
	if !ok {
		return nil
	}
	fields = append(fields, Field{"accept", accept}, Field{"audit-id", auditID}, Field{"client", client})

	object, protocol, resource, scope, s, ok := cutRoute(s)
	if !ok {
		return nil
	}
	var name string
	if object != "" {
		if fields, name = appendObject(fields, object); fields == nil {
			return nil
		}
	}
	// The URL repeats the name, with whatever that imitates.
	skip := 0
	if strings.Contains(name, ",") {
		if i := strings.Index(s, name); i >= 0 {
			skip = i + len(name)
		}
	}
	urlEnd, userAgent, ok := strings.Cut(s[skip:], ",user-agent:")
	if !ok {
		return nil
	}
	return append(fields,
		Field{"protocol", protocol}, Field{"resource", resource}, Field{"scope", scope},
		Field{"url", s[:skip+len(urlEnd)]}, Field{"user-agent", userAgent}, Field{"verb", verb})
}

// cutFirstClient cuts around the first client that an expected key follows.
func cutFirstClient(s string) (before, client, after string, ok bool) {
	const key = ",client:"
	for from := 0; ; from += len(key) {
		i := strings.Index(s[from:], key)
		if i < 0 {
			return "", "", "", false
		}
		from += i
		client, after = cutValue(s[from+len(key):])
		if isAddress(client) && (strings.HasPrefix(after, ",api-group:") || strings.HasPrefix(after, ",protocol:")) {
			return s[:from], client, after, true
		}
	}
}

// cutRoute cuts around the first ",protocol:P,resource:R,scope:S,url:".
func cutRoute(s string) (before, protocol, resource, scope, after string, ok bool) {
	const key = ",protocol:"
	for from := 0; ; from += len(key) {
		i := strings.Index(s[from:], key)
		if i < 0 {
			return "", "", "", "", "", false
		}
		from += i
		protocol, after = cutValue(s[from+len(key):])
		if resource, after, ok = cutField(after, ",resource:"); !ok {
			continue
		}
		if scope, after, ok = cutField(after, ",scope:"); !ok {
			continue
		}
		if after, ok = strings.CutPrefix(after, ",url:"); ok {
			return s[:from], protocol, resource, scope, after, true
		}
	}
}

func appendObject(fields []Field, s string) (_ []Field, name string) {
	group, s, ok1 := cutField(s, ",api-group:")
	version, s, ok2 := cutField(s, ",api-version:")
	s, ok3 := strings.CutPrefix(s, ",name:")
	name, s, ok4 := cutLast(s, ",subresource:")
	subresource, namespace, ok5 := strings.Cut(s, ",namespace:")
	if !ok1 || !ok2 || !ok3 || !ok4 || !ok5 {
		return nil, ""
	}
	return append(fields,
		Field{"api-group", group}, Field{"api-version", version}, Field{"name", name},
		Field{"subresource", subresource}, Field{"namespace", namespace}), name
}

// appendEarlyRequest reads the fields of a request up to 1.25, or returns nil.
//
//	url* [user-agent* [audit-id*] client [accept* protocol]]
//
// Here the user agent comes before the anchor, so the last anchor counts.
func appendEarlyRequest(fields []Field, s string) []Field {
	url, s, ok := strings.Cut(s[len("url:"):], ",user-agent:")
	if !ok {
		if !strings.HasPrefix(url, "/") {
			return nil
		}
		return append(fields, Field{"url", url})
	}
	fields = append(fields, Field{"url", url})

	if userAgent, client, found := cutLast(s, ",client:"); found && isAddress(client) {
		return append(fields, Field{"user-agent", userAgent}, Field{"client", client})
	}
	s, protocol, ok := cutLast(s, ",protocol:")
	for head := s; ok; {
		if head, _, ok = cutLast(head, ",client:"); !ok {
			break
		}
		client, rest := cutValue(s[len(head)+len(",client:"):])
		accept, found := strings.CutPrefix(rest, ",accept:")
		if !found || !isAddress(client) {
			continue
		}
		userAgent, auditID, audited := cutLast(head, ",audit-id:")
		fields = append(fields, Field{"user-agent", userAgent})
		if audited {
			fields = append(fields, Field{"audit-id", auditID})
		}
		return append(fields, Field{"client", client}, Field{"accept", accept}, Field{"protocol", protocol})
	}
	return nil
}

// cutField reads a field whose value holds no comma.
func cutField(s, key string) (value, rest string, ok bool) {
	if s, ok = strings.CutPrefix(s, key); !ok {
		return "", s, false
	}
	value, rest = cutValue(s)
	return value, rest, true
}

// cutValue splits s before its first comma.
func cutValue(s string) (value, rest string) {
	if i := strings.IndexByte(s, ','); i >= 0 {
		return s[:i], s[i:]
	}
	return s, ""
}

// cutLast is strings.Cut at the last key, which begins with a comma.
func cutLast(s, key string) (before, after string, ok bool) {
	for i := len(s) - len(key); i >= 0; i-- {
		if s[i] == ',' && strings.HasPrefix(s[i:], key) {
			return s[:i], s[i+len(key):], true
		}
	}
	return s, "", false
}

// isAddress is lenient, because people mask addresses before they share a log.
func isAddress(s string) bool {
	for i := range len(s) {
		if c := s[i]; !scan.IsLetter(c) && !scan.IsDigit(c) && strings.IndexByte(".:%<>*_-[]", c) < 0 {
			return false
		}
	}
	return true
}
