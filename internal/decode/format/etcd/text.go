package etcd

import (
	"bytes"

	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// scanDated reads the two formats that begin with a time.
func scanDated(text []byte) (Line, bool) {
	// Most lines that begin with a time are the container runtime's, and reading a time is slow.
	if space := bytes.IndexByte(text, ' '); space > 0 && scan.HasPrefix(text[space:], " std") {
		return Line{}, false
	}
	when, length := scan.ReadDateTime(text)
	if length == 0 || length == len(text) || (text[length] != ' ' && text[length] != '\t') {
		return Line{}, false
	}
	if when.Zoned {
		return scanConsole(when, text[length:])
	}
	return scanCapnslog(when, text[length+1:])
}

// scanCapnslog reads what follows the time in the default format of 3.4.
func scanCapnslog(when scan.DateTime, text []byte) (Line, bool) {
	line := Line{Program: Etcd, Time: when}
	if scan.HasPrefix(text, "[") { // With --debug.
		var caller []byte
		caller, text = cutWord(text)
		line.caller = bytes.Trim(caller, "[]")
	}
	if len(text) == 0 || !scan.HasPrefix(text[1:], " | ") {
		return Line{}, false
	}
	switch text[0] {
	case 'D', 'T':
		line.Level = Debug
	case 'I', 'N':
		line.Level = Info
	case 'W':
		line.Level = Warning
	case 'E':
		line.Level = Error
	case 'C':
		line.Level = Fatal
	default:
		return Line{}, false
	}
	name, message := cutWord(text[len("I | "):])
	line.logger, line.Message = bytes.TrimSuffix(name, []byte(":")), message
	return line, scan.HasPrefix(line.logger, "etcdserver") || ownPackages[string(line.logger)]
}

// ownPackages are etcd's names for its capnslog loggers, beside those under
// etcdserver. Rook, for one, writes the same format under other names.
var ownPackages = setOf(
	"alarm", "auth", "compactor", "discovery", "embed", "etcdmain", "lease", "mvcc", "mvcc/backend",
	"pkg/fileutil", "pkg/flags", "pkg/netutil", "pkg/osutil", "pkg/pbutil", "pkg/transport", "raft", "rafthttp", "snap", "snapshot", "wal",
)

// scanRaft reads a line of raft's own logger in 3.4. Its time has whole seconds only.
func scanRaft(text []byte) (Line, bool) {
	const name = "raft"
	if !scan.HasPrefix(text, name) {
		return Line{}, false
	}
	when, length := scan.ReadDateTime(text[len(name):])
	if length == 0 {
		return Line{}, false
	}
	level, message := cutWord(text[len(name)+length:])
	line := Line{
		Program: Etcd, Level: parseLevel(bytes.TrimSuffix(level, []byte(":"))),
		Time: when, Message: message, logger: text[:len(name)],
	}
	return line, line.Level != 0
}
