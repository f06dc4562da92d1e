package etcd

import (
	"bytes"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

const (
	logfmtTime     = `time="`
	slowSQLStarted = "Slow SQL (started: "
	// slowSQL begins the message of later releases, which give the times as pairs.
	slowSQL = "Slow SQL: "
)

// kineMessages are the ways in which kine's messages begin. k3s logs through
// the same logger, so wordings that could be anyone's are left out.
var kineMessages = []string{
	slowSQLStarted, slowSQL,
	"Kine available at ", "Kine listening on ", "Kine GPRC server exited", "Kine server shutdown",
	"COMPACT ", "Compact failed: ", "Post-compact operations failed: ", "failed to compact to revision ", "failed to record compact revision: ",
	"k8s-dqlite listening on ", "fail to get latest events: ", "terminating due to failed available disk storage check",
	"error in txn", "error in put ", "error in compact ", "error while range on ",
	"Failed to list latest changes: ", "fail to list latest changes: ", "fail to convert rows changes: ",
	"Failed to prepare to list latest changes: ", "Failed to convert rows to events: ", "Failed to close database: ",
	"Startup VACUUM failed", "WATCH SEND EVENTS FOR PAST REVISION",
	"Failed to check existence of database", "failed to check existence of database", "failed to create database ",
	"failed to ensure existence of database ",
	"Failed to ping database connection: ", "failed to ping connection: ",
	"Failed to create health check key: ", "Failed to get current revision for ",
	"Transaction commit failed: ", "Transaction rollback failed: ", "Retriable insert error for key ",
	"TTL delete trigger failed ", "TTL event ", "TTL initial list failed: ",
	"WATCH Failed to send ", "GAP /",
}

func isKineMessage(message []byte) bool {
	for _, opening := range kineMessages {
		if scan.HasPrefix(message, opening) {
			return true
		}
	}
	return false
}

// ScanLogrus reads a line of logrus whatever it says. k3s, RKE2 and k0s write through the same logger as kine.
func ScanLogrus(text []byte) (line Line, ok bool) {
	switch {
	case scan.HasPrefix(text, logfmtTime):
		line, ok = scanLogfmt(text)
	case len(text) >= len(`INFO[0000] `) && text[len("INFO")] == '[':
		line, ok = scanTerminal(text)
	}
	return line, ok
}

func scanKine(text []byte) (Line, bool) {
	line, ok := ScanLogrus(text)
	if !ok || !isKineMessage(line.Message) {
		return Line{}, false
	}
	return line, true
}

// scanLogfmt reads what logrus writes to a file or to the journal.
func scanLogfmt(text []byte) (Line, bool) {
	if !scan.HasPrefix(text, logfmtTime) {
		return Line{}, false
	}
	when, length := scan.ReadDateTime(text[len(logfmtTime):])
	rest, hasLevel := bytes.CutPrefix(text[len(logfmtTime)+length:], []byte(`" level=`))
	if length == 0 || !hasLevel {
		return Line{}, false
	}
	level, rest := cutWord(rest)
	message, hasMessage := bytes.CutPrefix(rest, []byte("msg="))
	message = bytes.TrimPrefix(message, []byte(`"`))
	line := Line{Program: Kine, Level: parseLevel(level), Time: when, Message: message, encoding: logrusLogfmt}
	if !hasMessage || line.Level == 0 {
		return Line{}, false
	}
	if quoted, pairs := jsonscan.CutString(rest[len("msg="):]); quoted != nil {
		line.quoted, line.Message, line.pairs = quoted, quoted.Raw(), pairs
	}
	return line, true
}

// scanTerminal reads what logrus writes to a terminal, and a kine that runs by
// itself writes anywhere, once its colours are off. In k3s the brackets hold
// the seconds since the start, and so no time.
func scanTerminal(text []byte) (Line, bool) {
	line := Line{Program: Kine, Level: parseLevel(text[:len("INFO")]), encoding: logrusTerminal}
	rest := text[len("INFO["):]
	var length int
	if line.Time, length = scan.ReadDateTime(rest); length == 0 {
		length = scan.Digits(rest)
	}
	message, isClosed := bytes.CutPrefix(rest[length:], []byte("] "))
	line.Message = message
	return line, line.Level != 0 && isClosed
}

// cutTerminalPairs splits a terminal line, whose message has no quotes. Only
// slow statements have pairs, and the first is always the duration.
func cutTerminalPairs(text string) (message, pairs string) {
	if i := strings.LastIndex(text, " duration="); i >= 0 && strings.HasPrefix(text, "Slow SQL") {
		return text[:i], text[i:]
	}
	return text, ""
}

// withoutValues takes the stored objects out of a message of kine. It prints
// them whole, Secrets included, with a write that failed, and its older
// releases print them as the arguments of a slow statement.
func withoutValues(message string) string {
	if strings.HasPrefix(message, "Slow SQL") {
		statement, _, _ := strings.Cut(message, " : [")
		return statement
	}
	for _, opening := range [...]string{"error in txn", "error in put"} {
		if request, ok := strings.CutPrefix(message, opening+" "); ok {
			return opening + afterRequest(request)
		}
	}
	return message
}

// afterRequest returns the ": ERROR" that follows a request in protobuf's text
// format, in which only a string can hold a colon and a space.
func afterRequest(text string) string {
	inString := false
	for i := 0; i < len(text); i++ {
		switch {
		case inString && text[i] == '\\':
			i++
		case text[i] == '"':
			inString = !inString
		case !inString && strings.HasPrefix(text[i:], ": "):
			return text[i:]
		}
	}
	return ""
}

// Statement is an SQL statement that kine found slow.
type Statement struct {
	SQL      string
	Start    time.Time
	Duration time.Duration
}

// Statement reads the entry as a slow statement.
func (e *Entry) Statement() (Statement, bool) {
	var started, took, sql string
	if rest, ok := strings.CutPrefix(e.Message, slowSQLStarted); ok {
		started, rest, _ = strings.Cut(rest, ") (total time: ")
		took, sql, _ = strings.Cut(rest, "):")
	} else if sql, ok = strings.CutPrefix(e.Message, slowSQL); ok {
		started, took = e.Value("started"), e.Value("duration")
	}
	start, length := scan.ReadDateTime(started)
	duration, ok := ParseDuration(took)
	return Statement{SQL: strings.TrimSpace(sql), Start: start.Instant(), Duration: duration}, ok && length > 0
}
