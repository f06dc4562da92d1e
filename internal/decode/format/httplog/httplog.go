// Package httplog reads the line that kube-apiserver logs at the end of each
// request, from verbosity 3 on. The message has had three forms:
//
//	GET /api/v1/pods: (1.2s) 200 [kubectl/v1.17.0 10.0.0.1:4711]                  up to 1.17
//	verb="GET" URI="/api/v1/pods" latency=1.2s resp=200 UserAgent="…" srcIP="…":  1.18
//	"HTTP" verb="LIST" URI="/api/v1/pods" latency="1.2s" userAgent="…" … resp=200 later
//
// The JSON logger writes the pairs of the last form as members. After a 5xx, a
// stack and the error follow, often on more lines.
package httplog

import (
	"bytes"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// Line is a request line. Its values point into the log's text.
type Line struct {
	// Verb is an HTTP method, or LIST, WATCH, APPLY or CONNECT.
	Verb, URI, UserAgent, AuditID jsonscan.Value
	// Address is the client's, with its port.
	Address                   jsonscan.Value
	PriorityLevel, FlowSchema jsonscan.Value
	// Status is 0 if the connection was hijacked, as for an exec.
	Status  int
	Latency time.Duration

	// A filter's time is printed only above 100 ms, and is 0 otherwise.
	Authentication, Impersonation, Queue, Authorization time.Duration
	// Execution is all that came after the queue. It is 0 for a request that was refused or timed out.
	Execution time.Duration
}

// Message is the message of a structured request line.
const Message = "HTTP"

// Parse fills line from the text after a klog header, and reports whether that
// is a request line. It reads no further than the first line, and does not allocate.
func Parse(text []byte, line *Line) bool {
	const quoted = `"` + Message + `" `
	switch {
	case scan.HasPrefix(text, quoted+`verb="`):
		return line.readPairs(text[len(quoted):])
	case scan.HasPrefix(text, `verb="`):
		return line.readPairs(text)
	}
	return line.readOldForm(text)
}

// ParseJSON is Parse for an entry of the JSON logger whose message is Message.
func ParseJSON(entry []byte, line *Line) bool {
	*line = Line{}
	for it := jsonscan.Iterate(entry); it.Next(); {
		line.set(it.Key, it.Value)
	}
	return line.isWhole()
}

func (l *Line) isWhole() bool { return l.Latency > 0 && len(l.Verb.Raw()) > 0 && len(l.URI.Raw()) > 0 }

func (l *Line) readPairs(text []byte) bool {
	*l = Line{}
	for {
		equals := bytes.IndexByte(text, '=')
		if equals < 0 || string(text[:equals]) == "statusStack" {
			return l.isWhole()
		}
		key := text[:equals]
		value, rest := jsonscan.CutString(text[equals+1:])
		if value == nil {
			value, rest, _ = bytes.Cut(rest, []byte(" "))
		}
		l.set(key, value)
		text = bytes.TrimPrefix(rest, []byte(" "))
	}
}

func (l *Line) set(key []byte, value jsonscan.Value) {
	switch string(key) {
	case "verb":
		l.Verb = value
	case "URI":
		l.URI = value
	case "userAgent", "UserAgent":
		l.UserAgent = value
	case "audit-ID":
		l.AuditID = value
	case "srcIP":
		l.Address = value
	case "apf_pl":
		l.PriorityLevel = value
	case "apf_fs":
		l.FlowSchema = value
	case "resp":
		l.Status = status(value)
	case "latency":
		l.Latency = duration(value.Raw())
	case "fl_authentication":
		l.Authentication = duration(value.Raw())
	case "fl_impersonation", "fl_constrainedimpersonation":
		l.Impersonation = duration(value.Raw())
	case "fl_priorityandfairness":
		l.Queue = duration(value.Raw())
	case "fl_authorization":
		l.Authorization = duration(value.Raw())
	case "apf_execution_time":
		l.Execution = duration(value.Raw())
	}
}

func (l *Line) readOldForm(text []byte) bool {
	// Every other entry of the log comes here too, and nearly all fail this first test.
	verbLen := 0
	for verbLen < len(text) && text[verbLen]-'A' < 26 {
		verbLen++
	}
	if verbLen < len("GET") || !scan.HasPrefix(text[verbLen:], " /") {
		return false
	}
	uri, rest, _ := bytes.Cut(text[verbLen+1:], []byte(" "))
	latency, rest, _ := bytes.Cut(rest, []byte(") "))
	if !scan.HasSuffix(uri, ":") || !scan.HasPrefix(latency, "(") {
		return false
	}
	*l = Line{Verb: text[:verbLen], URI: uri[:len(uri)-1], Latency: duration(latency[1:]), Status: status(rest)}
	rest, _, _ = bytes.Cut(rest, []byte("\n"))
	if _, client, found := bytes.Cut(rest, []byte(" [")); found {
		client = bytes.TrimSuffix(scan.TrimRight(client), []byte("]"))
		space := bytes.LastIndexByte(client, ' ')
		l.UserAgent, l.Address = client[:max(0, space)], client[space+1:]
	}
	return l.isWhole()
}

func status(text []byte) int {
	if code, digits := scan.Number(text); digits == 3 {
		return int(code)
	}
	return 0
}

var units = []struct {
	name string
	size time.Duration
}{{"ms", time.Millisecond}, {"µs", time.Microsecond}, {"s", time.Second}, {"ns", 1}, {"m", time.Minute}, {"h", time.Hour}}

// duration reads what time.Duration prints, or returns 0. time.ParseDuration
// would need a string, and so an allocation for each line.
func duration(text []byte) (sum time.Duration) {
	const longest = 365 * 24 * time.Hour
	for len(text) > 0 {
		whole, n := scan.Number(text)
		if n == 0 {
			return 0
		}
		text = text[n:]
		var billionths int64
		if scan.HasPrefix(text, ".") {
			billionths, n = scan.Fraction(text[1:])
			text = text[1+n:]
		}
		i := 0
		for i < len(units) && !scan.HasPrefix(text, units[i].name) {
			i++
		}
		if i == len(units) || whole > int64((longest-sum)/units[i].size) {
			return 0
		}
		// Only seconds and less are printed with a fraction.
		sum += time.Duration(whole)*units[i].size + time.Duration(billionths)*min(units[i].size, time.Second)/time.Second
		text = text[len(units[i].name):]
	}
	return sum
}

// ErrorOutput returns what the server wrote to the client after a 5xx, from
// the entry's text or its value addedInfo. Of a Status, it returns the message.
// Any other JSON or binary answer may be an object, and gives "".
func ErrorOutput(text string) string {
	_, quoted, _ := strings.Cut(text, "logging error output: ")
	value, _ := jsonscan.CutString([]byte(quoted))
	output := value.Text()
	if strings.HasPrefix(output, "{") {
		for it := jsonscan.Iterate([]byte(output)); it.Next(); {
			if string(it.Key) == "message" && it.Value.IsString() {
				return it.Value.Text()
			}
		}
		return ""
	}
	if strings.Contains(output, `\x`) {
		return ""
	}
	return strings.TrimSpace(output)
}
