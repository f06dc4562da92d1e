package format

import (
	"bytes"
	"iter"

	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/decode/format/traceblock"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// IsJoined reports whether the line holds several lines of a block.
func (l *Line) IsJoined() bool {
	switch {
	case l.Kind != KlogText && l.Kind != BlockLine:
		return false
	case l.Block.Role == traceblock.NotInBlock:
		return traceblock.EndsWithLines(l.Message)
	case l.Block.Role == traceblock.EndLine && l.Block.Len < len(l.Message):
		return traceblock.HoldsLines(l.Message) || traceblock.EndsWithLines(l.Message)
	}
	return traceblock.HoldsLines(l.Message)
}

// SplitJoined gives the lines of a text whose new lines became spaces or "\n",
// or were dropped. The wrappers of the later lines are left out.
func SplitJoined(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		// wrapperWords is how many words a wrapper has, as last seen behind a line with a mark at its end.
		wrapperWords := 0
		for len(text) > 0 {
			var header klog.Header
			if !klog.ParseHeader(text, &header) {
				header.Len = 0
			}
			entryLen := len(text)
			if next := klog.IndexHeader(text[max(1, header.Len):], len(text)); next >= 0 {
				entryLen = max(1, header.Len) + next
			}
			entry, from := text[:entryLen], header.Len
			text = text[entryLen:]
			prefix := traceblock.Prefix(entry[from:])
			for len(entry) > 0 {
				line := entry
				if next := bytes.Index(entry[from+len(prefix):], prefix); prefix != nil && next >= 0 {
					line = entry[:from+len(prefix)+next]
				}
				entry, from = entry[len(line):], 0
				if end := traceblock.OwnLen(line); prefix != nil && end > 0 {
					line, wrapperWords = line[:end], len(bytes.Fields(bytes.TrimPrefix(line[end:], []byte(escapedNewLine))))
				} else if len(entry)+len(text) > 0 {
					line = withoutLastWords(line, wrapperWords)
				}
				if !yield(line) {
					return
				}
			}
		}
	}
}

const escapedNewLine = `\n`

func withoutLastWords(line []byte, words int) []byte {
	for ; words > 0 && len(line) > 0; words-- {
		line = line[:max(0, bytes.LastIndexAny(scan.TrimRight(line), " \t"))]
	}
	return bytes.TrimSuffix(scan.TrimRight(line), []byte(escapedNewLine))
}

// HoldsEntries reports whether a message has two or more klog headers outside
// its quoted strings. One may be no more than an error that quotes a log.
func HoldsEntries(message []byte) bool {
	headers, quotes := 0, 0
	for headers < 2 {
		at := klog.IndexHeader(message, len(message))
		if at < 0 {
			return false
		}
		if quotes += klog.CountQuotes(message[:at]); quotes%2 == 0 {
			headers++
		}
		message = message[at+1:]
	}
	return true
}
