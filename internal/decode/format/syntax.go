package format

import (
	"bytes"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format/audit"
	"github.com/klogtrace/klogtrace/internal/decode/format/etcd"
	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/decode/format/traceblock"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// Syntax tells a log's own text from the wrappers around it. It is what an
// envelope.Reader is given to know of the formats.
type Syntax struct{}

// Begins is a quick test of whether a log's own text begins here.
func (Syntax) Begins(text []byte) bool {
	return klog.LooksLikeHeader(text) || scan.HasPrefix(text, traceblock.Marker) || audit.ShapeOf(text) != 0 ||
		(scan.HasPrefix(text, `{"`) && isJSONEntry(text)) ||
		etcd.Begins(text)
}

// Index returns where a log's own text begins within the first limit bytes of a line, or -1.
func (s Syntax) Index(line []byte, limit int) int {
	if indent := indentOfLogrus(line); indent > 0 && indent < limit {
		return indent
	}
	found, head := IndexText(line, limit), line[:min(len(line), limit)]
	if found >= 0 {
		head = line[:found]
	}
	if i := etcd.Index(line, len(head)); i >= 0 {
		found, head = i, line[:i]
	}
	if i := bytes.Index(head, []byte(`{"`)); i >= 0 && s.Begins(line[i:]) {
		return i
	}
	if found > 0 && audit.IsPiece(audit.Before(line[found:])) {
		return -1 // The body of an audit event quotes a log.
	}
	return found
}

// FilterFor returns a filter that drops the bodies, if the line is of an audit log.
func (s Syntax) FilterFor(head []byte) envelope.Filter {
	const maxPrefixLen = 1024
	if audit.ShapeOf(head[max(0, s.Index(head, maxPrefixLen)):]) == 0 {
		return nil
	}
	return &audit.BodyFilter{}
}

// Interrupts reports whether a piece of a line clearly does not go on with the text before it.
func (Syntax) Interrupts(before, piece []byte) bool {
	var line Line
	Classify(piece, &line)
	// A body may quote any log, so only a whole event can be interrupted. A longer
	// text than a runtime's piece is not looked at again for each further piece.
	const maxPieceLen = 16 << 10
	if line.Kind != Plain && scan.HasPrefix(before, "{") && audit.ShapeOf(before[:min(len(before), maxPieceLen)]) != 0 {
		return len(before) <= maxPieceLen && audit.IsWhole(before)
	}
	return line.Kind == KlogText || (line.Kind == BlockLine && traceblock.Finished(before))
}

// IndexText is Syntax.Index for the formats that are not JSON.
func IndexText(line []byte, limit int) int {
	found, head := klog.IndexHeader(line, limit), line[:min(len(line), limit)]
	if found >= 0 {
		head = line[:found]
	}
	if i := traceblock.Index(head); i >= 0 {
		return i
	}
	return found
}

// indentOfLogrus counts the spaces before a line of k3s or its kind, as in a paste in Markdown.
// klog indents what it quotes with a tab.
func indentOfLogrus(line []byte) int {
	text := bytes.TrimLeft(line, " ")
	if len(text) == len(line) {
		return 0
	}
	if _, isLogrus := etcd.ScanLogrus(text); !isLogrus {
		return 0
	}
	return len(line) - len(text)
}
