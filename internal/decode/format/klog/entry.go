package klog

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

// Entry is one call to the logger.
type Entry struct {
	Severity model.Severity
	File     string
	Line     int
	Message  string
	Pairs    []Pair
	// Logger is what wrote the entry.
	Logger Logger
}

// Logger tells the entries of klog from others that are given the same form.
type Logger uint8

// The loggers.
const (
	Klog Logger = iota
	// Logrus is the logger of k3s, RKE2 and k0s themselves.
	Logrus
	// Systemd writes about a program, and not as it.
	Systemd
)

// MaxPairs is how many keys one entry, or one item of a block, is split into.
// Adding to an attribute map takes longer the larger it is. Text past the limit
// is kept, but not split.
const MaxPairs = 256

// Pair is one key and value of a structured entry.
type Pair struct {
	Key, Value string
	// Quoted tells the string "1" from the number 1.
	Quoted bool
}

// Value returns the value of the first pair with that key, or "".
func (e *Entry) Value(key string) string {
	for i := range e.Pairs {
		if e.Pairs[i].Key == key {
			return e.Pairs[i].Value
		}
	}
	return ""
}

// SetText fills the message and the pairs from the text after the header. Text
// that only looks structured at first is kept whole, as the message.
func (e *Entry) SetText(text string) {
	e.Message, e.Pairs = text, e.Pairs[:0]
	message, rest, ok := Unquote(text)
	if !ok {
		return
	}
	for rest != "" {
		var pair Pair
		if pair, rest, ok = readPair(rest); !ok || len(e.Pairs) == MaxPairs {
			e.Pairs = e.Pairs[:0]
			return
		}
		e.Pairs = append(e.Pairs, pair)
	}
	e.Message = scan.TrimRight(message)
}

// Unquote reads the Go string literal that s begins with.
func Unquote(s string) (value, rest string, ok bool) {
	if s == "" || s[0] != '"' {
		return "", s, false
	}
	end := strings.IndexByte(s[1:], '"') + 1
	if end == 0 {
		return "", s, false
	}
	if strings.IndexByte(s[1:end], '\\') < 0 {
		return s[1:end], s[end+1:], true
	}
	literal, err := strconv.QuotedPrefix(s)
	if err != nil {
		return "", s, false
	}
	value, err = strconv.Unquote(literal)
	// An escape such as \xff gives a byte that OTLP does not allow in a string.
	return strings.ToValidUTF8(value, "\uFFFD"), s[len(literal):], err == nil
}

func readPair(s string) (pair Pair, rest string, ok bool) {
	equals := strings.IndexByte(s, '=')
	if s[0] != ' ' || equals < 2 || strings.ContainsAny(s[:equals], "\"\n") {
		return pair, "", false
	}
	pair.Key, s = s[1:equals], s[equals+1:]
	switch {
	case strings.HasPrefix(s, `"`):
		pair.Quoted = true
		pair.Value, rest, ok = Unquote(s)
		return pair, rest, ok
	case strings.HasPrefix(s, "<\n"):
		pair.Quoted = true
		pair.Value, rest = readLines(s[len("<\n"):])
	default:
		n := bareValueLen(s)
		pair.Value, rest = s[:n], s[n:]
	}
	return pair, rest, true
}

// readLines reads a value that klog spread over lines, each behind a tab.
// Shippers often trim that tab, and the space before the closing ">".
func readLines(s string) (value, rest string) {
	var lines []string
	for s != "" {
		line, after, _ := strings.Cut(s, "\n")
		if closing := strings.TrimPrefix(line, " "); closing == ">" || strings.HasPrefix(closing, "> ") {
			rest = s[len(line)-len(closing)+1:]
			break
		}
		lines, s = append(lines, strings.TrimPrefix(line, "\t")), after
	}
	return strings.Join(lines, "\n"), rest
}

// bareValueLen finds the end of an unquoted value. One printed with %+v holds
// spaces, so it runs to the next key that stands outside all brackets.
func bareValueLen(s string) int {
	depth, inString := 0, false
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case inString && c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' || c == '[' || c == '(':
			depth++
		case c == '}' || c == ']' || c == ')':
			depth--
		case c == ' ' && depth <= 0 && startsWithKey(s[i+1:]):
			return i
		}
	}
	return len(s)
}

func startsWithKey(s string) bool {
	for i := range len(s) {
		if c := s[i]; !scan.IsLetter(c) && !scan.IsDigit(c) && c != '-' && c != '_' && c != '.' {
			return i > 0 && c == '='
		}
	}
	return false
}

// PromisesMore reports whether a line ends the way the first of several does.
func PromisesMore[T scan.Text](line T) bool {
	line = scan.TrimRight(line)
	return scan.HasSuffix(line, "=<") || scan.HasSuffix(line, "{") || scan.HasSuffix(line, "[") || scan.HasSuffix(line, ":")
}

// PromisedLines returns how many lines follow "A,B check failed: readyz": one for each check. For other messages it is 0.
func PromisedLines(message []byte) int {
	if message = scan.TrimRight(message); !scan.HasSuffix(message, "z") {
		return 0
	}
	checks, endpoint, found := bytes.Cut(message, []byte(" check failed: "))
	if !found || bytes.Contains(checks, []byte(" ")) || bytes.Contains(endpoint, []byte(" ")) {
		return 0
	}
	return 1 + bytes.Count(checks, []byte(","))
}

// ClosesValue reports whether a line ends the lines that PromisesMore announced.
func ClosesValue(line []byte) bool {
	return scan.HasPrefix(line, " >") || scan.HasPrefix(line, ">") || scan.HasPrefix(line, "}") || scan.HasPrefix(line, "]")
}

// CountQuotes counts the quotes that are not escaped.
func CountQuotes(text []byte) (count int) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			count++
		}
	}
	return count
}

// IsExitError reports whether a line is one with which a command ends without klog: cobra's, or that of a parser of flags.
func IsExitError[T scan.Text](line T) bool {
	for _, beginning := range exitErrors {
		if len(line) > 0 && line[0] == beginning[0] && scan.HasPrefix(line, beginning) {
			return true
		}
	}
	return false
}

var exitErrors = [...]string{
	"Error: ", "unknown flag: -", "flag provided but not defined: -", `invalid argument "`,
	// Up to 1.22 the scheduler and the controller manager print their error with nothing before it.
	"failed to create listener: ", "unable to load configmap based request-header-client-ca-file", "unable to load client CA file",
	"unable to load server certificate", "failed to get delegated authentication kubeconfig", "open /etc/kubernetes/", "stat /etc/kubernetes/",
}
