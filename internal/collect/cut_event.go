package collect

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
)

const (
	// shortestPiece is the least length at which a runtime or the journal cuts a line.
	shortestPiece = 16 << 10
	// longestEvent is far more than the two objects of an audit event.
	longestEvent = 32 << 20
)

var (
	// eventEnd matches the fields that follow an audit event's objects.
	eventEnd = regexp.MustCompile(`"(requestReceived|stage)Timestamp\\?":`)
	// otherStream matches a line of standard error, where no audit event goes.
	otherStream = regexp.MustCompile(`^\d\S+ stderr [FP] |"stream":"stderr","time":"[^"]*"}\s*$`)
)

// withoutCutEvent leaves out the rest of an audit event that a log begins with, as after a
// rotation. Nothing shows where its objects end, and without its beginning it cannot be read.
func withoutCutEvent(r io.Reader) io.Reader {
	const maxOtherLines = 20
	lines := bufio.NewReader(io.LimitReader(r, longestEvent))
	var all, others, first []byte
	var err error
	for count, isWhole := 0, false; err == nil && !isWhole && count < maxOtherLines; {
		var line []byte
		line, err = lines.ReadBytes('\n')
		if all = append(all, line...); otherStream.Match(line) {
			others, count = append(others, line...), count+1
		} else {
			first, isWhole = append(first, line...), !isPiece(line)
		}
	}
	if eventEnd.Match(first) && !bytes.Contains(first, eventStart) && !bytes.Contains(first, quotedEventStart) {
		all = others
	}
	if err != nil && !errors.Is(err, io.EOF) {
		r = failingReader{err}
	}
	unread, _ := lines.Peek(lines.Buffered())
	return io.MultiReader(bytes.NewReader(append(all, unread...)), r)
}

// isPiece reports whether a line may go on in the next one.
func isPiece(line []byte) bool {
	if match := criPrefix.FindSubmatch(line); match != nil {
		return match[2][0] == 'P'
	}
	if bytes.HasPrefix(line, dockerStart) {
		return !bytes.Contains(line, []byte(`\n","stream":"`))
	}
	return len(line) > shortestPiece && journalPrefix.Match(line) && !eventEnd.Match(line)
}
