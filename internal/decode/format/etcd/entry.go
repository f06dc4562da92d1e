package etcd

import (
	"strconv"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// Entry is one call to the logger. Its text is valid UTF-8, and its own copy.
type Entry struct {
	Program Program
	Level   Level
	// Time is zero if the line has none of its own.
	Time    scan.DateTime
	File    string
	Line    int
	Message string
	// Pairs holds the logger's name, or the package in 3.4's text, as "logger".
	Pairs []Pair
}

// Pair is one key and value.
type Pair struct {
	Key, Value string
	// Quoted tells the string "1" from the number 1.
	Quoted bool
}

// MaxPairs is how many pairs an entry keeps, and how many steps a trace. The
// longest entry, at etcd's start, has about 50.
const MaxPairs = 256

// Value returns the value of the first pair with that key, or "".
func (e *Entry) Value(key string) string { return valueOf(e.Pairs, key) }

func valueOf(pairs []Pair, key string) string {
	for i := range pairs {
		if pairs[i].Key == key {
			return pairs[i].Value
		}
	}
	return ""
}

// Fill builds the whole entry. It reuses the memory of e.Pairs.
func (l *Line) Fill(e *Entry) {
	*e = Entry{Program: l.Program, Level: l.Level, Time: l.Time, Pairs: e.Pairs[:0]}
	file, number, _ := strings.Cut(valid(string(l.caller)), ":")
	line, _ := scan.Number(number)
	e.File, e.Line = file, int(line)
	if len(l.logger) > 0 {
		e.add("logger", string(l.logger), true)
	}
	message := string(l.Message)
	switch l.encoding {
	case zapJSON, logrusJSON:
		message = l.quoted.Text()
		e.addMembers(l.pairs, l.encoding)
	case zapConsole:
		e.addMembers(l.pairs, l.encoding)
	case logrusLogfmt:
		if l.quoted != nil {
			message = unquote(string(l.quoted))
		} else {
			message = quoteEscapes.Replace(message)
		}
		e.addLogfmt(string(l.pairs))
	case logrusTerminal:
		var pairs string
		message, pairs = cutTerminalPairs(message)
		e.addLogfmt(pairs)
	case plainText:
	}
	if l.Program == Kine {
		message = withoutValues(message)
	}
	e.Message = valid(withoutToken(scan.TrimRight(message)))
}

// quoteEscapes unquotes a message that was cut off before its closing quote.
var quoteEscapes = strings.NewReplacer(`\\`, `\`, `\"`, `"`)

func (e *Entry) add(key, value string, isQuoted bool) {
	if len(e.Pairs) < MaxPairs {
		e.Pairs = append(e.Pairs, Pair{Key: valid(key), Value: valid(withoutToken(value)), Quoted: isQuoted})
	}
}

func (e *Entry) addMembers(object []byte, from encoding) {
	for it := jsonscan.Iterate(object); it.Next(); {
		if !isLoggersOwn(string(it.Key), from) {
			e.add(string(it.Key), it.Value.Text(), it.Value.IsString())
		}
	}
}

func isLoggersOwn(key string, from encoding) bool {
	switch key {
	case "level", "msg":
		return from != zapConsole
	case "ts", "caller":
		return from == zapJSON
	case "severity", "message", "time", "timestamp":
		return from == logrusJSON
	}
	return false
}

func (e *Entry) addLogfmt(text string) {
	for {
		key, rest, ok := strings.Cut(strings.TrimLeft(text, " "), "=")
		if !ok {
			return
		}
		value, _, _ := strings.Cut(rest, " ")
		if quoted, err := strconv.QuotedPrefix(rest); err == nil {
			value = quoted
		}
		e.add(key, unquote(scan.TrimRight(value)), true)
		text = rest[len(value):]
	}
}

// unquote reads a Go string, and leaves any other text as it is.
func unquote(text string) string {
	if value, err := strconv.Unquote(text); err == nil {
		return value
	}
	return strings.Trim(text, `"`)
}

// withoutToken takes the new token out of a login to etcd that was slow.
func withoutToken(text string) string {
	before, token, found := strings.Cut(text, "simple_token:")
	if _, after, isClosed := strings.Cut(token, ">"); found && isClosed {
		return before + ">" + after
	}
	return before
}

func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// maxDuration is more than anything in these logs lasts. A longer one is damage.
const maxDuration = 30 * 24 * time.Hour

// ParseDuration reads how long something took, as Go prints it.
func ParseDuration(text string) (time.Duration, bool) {
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 || duration > maxDuration {
		return 0, false
	}
	return duration, true
}
