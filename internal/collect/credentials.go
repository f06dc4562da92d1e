package collect

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/mask"
)

// jsonValue matches a string or a number, with its key if it has one.
var jsonValue = regexp.MustCompile(`(?:"((?:[^"\\]|\\.)*)":\s*)?("(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*)`)

// withoutCredentials hides in a line what a report would hide. Unlike a report's
// text the line is yet to be read, so JSON must stay JSON.
func withoutCredentials(line string) string {
	text := strings.TrimRight(line, "\r\n")
	masked := mask.Text(text)
	if masked == text {
		return line
	}
	if start := strings.Index(text, `{"`); start >= 0 && json.Valid([]byte(text[start:])) && isWrapper(text[:start]) {
		masked = text[:start] + maskJSON(text[start:])
	}
	return masked + line[len(text):]
}

// isWrapper tells what a runtime or the journal puts before a line of JSON from a message that ends in some.
func isWrapper(text string) bool { return !strings.Contains(text, ".go:") && mask.Text(text) == text }

// maskJSON hides the secrets inside strings, and the values that are secret for
// where they stand: in an object's data, after a flag, or beside a variable's name.
func maskJSON(text string) string {
	var out strings.Builder
	secrets, copied := mask.Secrets(text), 0
	for _, match := range jsonValue.FindAllStringSubmatchIndex(text, -1) {
		key, start, end := text[max(0, match[2]):max(0, match[3])], match[4], match[5]
		content := mask.Stretch{Start: start, End: end}
		if text[start] == '"' {
			content = mask.Stretch{Start: start + 1, End: end - 1}
		}
		for len(secrets) > 0 && secrets[0].End < content.End {
			secrets = secrets[1:]
		}
		isSecret := len(secrets) > 0 && secrets[0].Start <= content.Start
		// One that begins inside a string ends with it, though only its own quotes show that.
		for len(secrets) > 0 && secrets[0].Start > content.Start && secrets[0].Start < content.End {
			secrets = secrets[1:]
		}
		out.WriteString(text[copied:start] + maskJSONValue(key, text[start:end], isSecret))
		copied = end
	}
	return out.String() + text[copied:]
}

func maskJSONValue(key, written string, isSecret bool) string {
	value := written
	_ = json.Unmarshal([]byte(written), &value) // A number stays as it is written.
	masked := mask.Hidden
	if !isSecret && mask.Value(key, value) != mask.Hidden {
		masked = withoutCredentials(value) // Docker's "log" holds a whole line.
	}
	if masked == value {
		return written
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(masked) // A string cannot fail.
	return strings.TrimSuffix(out.String(), "\n")
}
