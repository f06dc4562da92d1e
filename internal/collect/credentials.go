package collect

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/mask"
)

var (
	// jsonString matches a string, with its key if it has one.
	jsonString = regexp.MustCompile(`(?:"((?:[^"\\]|\\.)*)":\s*)?("(?:[^"\\]|\\.)*")`)
	// authorizationTime is how long authorization took. Its key looks like that of a credential.
	authorizationTime = regexp.MustCompile(`authorization[\\":=]+\d[\d.hmµn]*s\b[\\"]*`)
)

// withoutCredentials hides in a line what a report would hide. Unlike a report's
// text the line is yet to be read, so JSON must stay JSON, and times must stay.
func withoutCredentials(line string) string {
	text := strings.TrimRight(line, "\r\n")
	masked := maskAroundTimes(text)
	if masked == text {
		return line
	}
	if start := strings.Index(text, `{"`); start >= 0 && json.Valid([]byte(text[start:])) && isWrapper(text[:start]) {
		masked = text[:start] + jsonString.ReplaceAllStringFunc(text[start:], maskJSONString)
	}
	return masked + line[len(text):]
}

func maskAroundTimes(text string) string {
	if mask.Text(text) == text {
		return text
	}
	var out strings.Builder
	at := 0
	for _, kept := range authorizationTime.FindAllStringIndex(text, -1) {
		out.WriteString(mask.Text(text[at:kept[0]]) + text[kept[0]:kept[1]])
		at = kept[1]
	}
	return out.String() + mask.Text(text[at:])
}

// isWrapper tells what a runtime or the journal puts before a line of JSON from a message that ends in some.
func isWrapper(text string) bool { return !strings.Contains(text, ".go:") && mask.Text(text) == text }

func maskJSONString(member string) string {
	match := jsonString.FindStringSubmatch(member)
	key, quoted := match[1], match[2]
	var value string
	if json.Unmarshal([]byte(quoted), &value) != nil || (strings.HasSuffix(key, "authorization") && authorizationTime.MatchString(member)) {
		return member
	}
	masked := mask.Hidden
	if mask.Value(key, value) != mask.Hidden {
		masked = withoutCredentials(value) // Docker's "log" holds a whole line.
	}
	if masked == value {
		return member
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(masked) // A string cannot fail.
	return strings.TrimSuffix(member, quoted) + strings.TrimSuffix(out.String(), "\n")
}
