// Package etcd reads the log lines of the API server's storage: etcd 3.2 to
// 3.7, and kine, which takes etcd's place in k3s and MicroK8s.
//
// etcd:
//
//	json     = one object with level, ts, caller, msg and the pairs, in any order
//	console  = time TAB level [ TAB logger ] TAB caller TAB message [ TAB object ]
//	capnslog = date " " clock [ " [" file ":" line "]" ] " " letter " | " package ": " message
//	raft     = "raft" date " " clock " " LEVEL ": " message
//
// The last two are what 3.4 writes by default, and capnslog what earlier releases do. They have no zone and no pairs,
// and 3.4 prints its traces only as JSON.
//
// kine:
//
//	logfmt   = `time="` time `" level=` level " msg=" value { " " key "=" value }
//	terminal = LEVL "[" time "] " message { " " key "=" value }
//	json     = one object with severity, message, the time and the pairs
//	bare     = "Slow SQL (started: " ...
//
// Many other programs use the same loggers, so the shape of a line proves
// nothing. A line is etcd's by the source file or package that it names, and
// kine's by its wording.
//
// Scan and Index look at every line and do not allocate. An Entry is built only
// for a line that is kept.
package etcd

import (
	"bytes"

	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// Program is the program that wrote a line.
type Program string

// The programs, by their service names.
const (
	Etcd Program = "etcd"
	Kine Program = "kine"
)

// Level is the severity of a line.
type Level uint8

// The levels, in rising order. The zero value means that the line has none.
const (
	Debug Level = iota + 1
	Info
	Warning
	Error
	Fatal
)

// parseLevel reads the names of zap, logrus and raft.
func parseLevel(name []byte) Level {
	switch string(name) {
	case "debug", "trace", "DEBUG", "DEBU", "TRAC":
		return Debug
	case "info", "INFO":
		return Info
	case "warn", "warning", "WARN":
		return Warning
	case "error", "dpanic", "ERROR", "ERRO":
		return Error
	case "fatal", "panic", "FATAL", "FATA", "PANI":
		return Fatal
	}
	return 0
}

type encoding uint8

const (
	plainText encoding = iota
	zapJSON
	zapConsole
	logrusJSON
	logrusLogfmt
	logrusTerminal
)

// Line is a first look at a line. It points into the scanned text.
type Line struct {
	Program Program
	Level   Level
	// Time is zero if the line has none of its own.
	Time scan.DateTime
	// Message begins with the message as it was printed, escapes included. More
	// of the line may follow it.
	Message []byte

	encoding encoding
	// caller is FILE:LINE, or nil.
	caller []byte
	// logger is capnslog's package, or the name of zap's logger in a console line.
	logger []byte
	// quoted is the message with its quotes, where it has them.
	quoted jsonscan.Value
	// pairs is the text that holds the pairs.
	pairs []byte
}

// Scan recognises a line of etcd or kine. A line that was cut off after its
// message still counts, so Scan also tells whether a text begins as one.
func Scan(text []byte) (Line, bool) {
	if len(text) < len(`INFO[0000] `) {
		return Line{}, false
	}
	switch c := text[0]; {
	case c == '{':
		return scanJSON(text)
	case scan.IsDigit(c):
		return scanDated(text)
	case c == 'r':
		return scanRaft(text)
	case c == 't', text[len("INFO")] == '[':
		return scanKine(text)
	case scan.HasPrefix(text, slowSQLStarted):
		return Line{Program: Kine, Level: Info, Message: text}, true
	}
	return Line{}, false
}

// Begins reports whether text begins as a line of etcd or kine.
func Begins(text []byte) bool {
	_, ok := Scan(text)
	return ok
}

// maxAttempts bounds the places in one line at which Index tries Scan, which
// may read to the end of the line.
const maxAttempts = 8

// Index returns the offset of the first line of etcd or kine that begins within
// the first limit bytes of text, or -1. It begins a word, or follows the colon
// of grep's file name.
func Index(text []byte, limit int) int {
	attempts := 0
	for i := 0; i < min(len(text), limit) && attempts < maxAttempts; i++ {
		if i > 0 && !endsPrefix(text[i-1]) || !mayBegin(text[i:]) {
			continue
		}
		if Begins(text[i:]) {
			return i
		}
		if scan.HasPrefix(text[i:], logfmtTime) || text[i] == '{' {
			return -1 // Another program's line, and what follows is quoted in it.
		}
		attempts++
	}
	return -1
}

func endsPrefix(c byte) bool {
	return c == ' ' || c == '\t' || c == ':' || c == '-' || c == '|' || c == ']'
}

func mayBegin(text []byte) bool {
	if len(text) < len("2006-01-02 15:04:05") {
		return false
	}
	switch text[0] {
	case '2':
		return text[4] == '-' && text[7] == '-'
	case '{':
		return text[1] == '"'
	case 'r':
		return scan.HasPrefix(text, "raft2")
	case 't':
		return scan.HasPrefix(text, logfmtTime)
	case 'S':
		return scan.HasPrefix(text, slowSQLStarted)
	}
	return text[len("INFO")] == '[' && parseLevel(text[:len("INFO")]) != 0
}

// cutWord splits off the first word. Pasting turns tabs into spaces, so either parts words.
func cutWord(text []byte) (word, rest []byte) {
	text = trimLeft(text)
	end := bytes.IndexAny(text, " \t")
	if end < 0 {
		return text, nil
	}
	return text[:end], trimLeft(text[end:])
}

func trimLeft(text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	return text
}
