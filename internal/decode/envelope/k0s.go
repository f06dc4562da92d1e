package envelope

import (
	"bytes"

	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// k0s quotes each line of the programs that it runs in a record of its own logger.
const (
	logfmtTime    = `time="`
	logfmtMessage = ` msg="`
)

// withLogfmt returns the length of a prefix with k0s's record, if that holds another program's line,
// and without it if the line is k0s's own.
func withLogfmt(raw []byte, length int) int {
	if scan.HasPrefix(raw[length:], logfmtTime) && isRelayed(raw) {
		if at := bytes.Index(raw[length:], []byte(logfmtMessage)); at >= 0 {
			return length + at + len(logfmtMessage)
		}
	}
	if scan.HasSuffix(raw[:length], logfmtMessage) && !isRelayed(raw) {
		const shortest = len(logfmtMessage) + len("I0102 15:04:05.000000")
		at, text := bytes.Index(raw[:length], []byte(logfmtTime)), raw[length:]
		if isNested := len(text) >= shortest && (text[0] == '{' || text[14] == '.' || scan.HasPrefix(text, "Trace[")); at >= 0 && !isNested {
			return at
		}
	}
	return length
}

// isRelayed reports whether a record holds a component's line, or says that the component has ended.
func isRelayed(raw []byte) bool {
	if scan.HasSuffix(raw, " stream=stderr") || scan.HasSuffix(raw, " stream=stdout") {
		return true
	}
	_, message, _ := bytes.Cut(raw[:min(len(raw), maxPrefixLen)], []byte(logfmtMessage))
	return IsExitNotice(message) && bytes.Contains(message, []byte(" component="))
}

const composeExit = "exited with code "

// IsExitNotice reports whether a text is the one in which k0s or Docker Compose says that a program has ended.
func IsExitNotice(text []byte) bool {
	return scan.HasPrefix(text, "Process terminated unexpectedly") || scan.HasPrefix(text, "Failed to wait for process") ||
		scan.HasPrefix(text, "Process exited") || scan.HasPrefix(text, composeExit)
}

// unquoteLogfmt reads the rest of k0s's `time="…" level=info msg="LINE" component=NAME`.
func (r *Reader) unquoteLogfmt(quoted []byte, p *prefix) []byte {
	message, rest := jsonscan.CutString(quoted)
	if message == nil {
		return quoted[1:]
	}
	if _, component, ok := bytes.Cut(rest, []byte(" component=")); ok {
		p.program, _, _ = bytes.Cut(component, []byte(" "))
		p.isRelayed = true
	}
	r.unquoted = message.AppendText(r.unquoted[:0])
	return r.unquoted
}
