package traceblock

import (
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// appendFields splits a list of fields. Nothing in it is escaped, and the client
// chooses several of the values, so requests are read by their known order of keys.
func appendFields(fields []Field, s string) []Field {
	var known []Field
	switch {
	case strings.HasPrefix(s, "accept:"):
		known = appendSortedRequest(fields, s)
	case strings.HasPrefix(s, "url:"):
		known = appendEarlyRequest(fields, s)
	}
	if known != nil {
		return known
	}
	return appendAnyFields(fields, s)
}

// followers lists, for each key whose value a client can choose, the keys that
// may come next. Text that looks like any other key is part of the value.
func followers(key string) []string {
	switch key {
	case "audit-id":
		return auditIDFollowers
	case "key":
		return keyFollowers
	case "url":
		return urlFollowers
	}
	return nil
}

var (
	auditIDFollowers = []string{",key:", ",type:", ",method:", ",client:"}
	keyFollowers     = []string{",type:", ",resourceVersion:", ",resource-version:"}
	urlFollowers     = []string{",protocol:", ",user-agent:"}
)

// appendAnyFields splits at each comma that a key follows.
func appendAnyFields(fields []Field, s string) []Field {
	for count := 1; s != ""; count++ {
		n := keyLen(s)
		if n == 0 {
			// Only the first key can be odd; the others were found by their shape.
			if n = strings.IndexByte(s, ':'); n <= 0 {
				return append(fields, Field{"text", s})
			}
		}
		key, rest := s[:n], s[n+1:]
		end := len(rest)
		if count < klog.MaxPairs {
			end = valueLen(key, rest)
		}
		fields = append(fields, Field{key, rest[:end]})
		s = rest[min(end+1, len(rest)):]
	}
	return fields
}

func valueLen(key, s string) int {
	if (Field{Key: key}).IsError() {
		return len(s)
	}
	expected, firstKey := followers(key), len(s)
	for i := 0; ; i++ {
		comma := strings.IndexByte(s[i:], ',')
		if comma < 0 {
			return firstKey
		}
		i += comma
		if keyLen(s[i+1:]) == 0 {
			continue
		}
		firstKey = min(firstKey, i)
		if expected == nil || i > maxChosenLen {
			return firstKey
		}
		for _, follower := range expected {
			if strings.HasPrefix(s[i:], follower) {
				return i
			}
		}
	}
}

// maxChosenLen ends the search for a follower, which keeps the time linear.
const maxChosenLen = 2048

// keyLen returns the length of the key in "key:", or 0.
func keyLen(s string) int {
	if s == "" || !scan.IsLetter(s[0]) {
		return 0
	}
	for i := range min(len(s), 64) {
		switch c := s[i]; {
		case c == ':':
			return i
		case !scan.IsLetter(c) && !scan.IsDigit(c) && c != '-' && c != '.' && c != '_':
			return 0
		}
	}
	return 0
}
