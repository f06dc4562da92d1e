// Package format is the only place that knows how a line of each format begins.
// The packages below it hold the syntax of one format each.
package format

import (
	"bytes"

	"github.com/klogtrace/klogtrace/internal/decode/format/audit"
	"github.com/klogtrace/klogtrace/internal/decode/format/etcd"
	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/decode/format/traceblock"
	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// Kind says what a line is.
type Kind uint8

// The kinds of line.
const (
	// Plain says nothing about itself. It may go on with the entry before it.
	Plain Kind = iota
	// KlogText begins an entry with a klog header.
	KlogText
	// KlogJSON is a whole entry of the JSON logger of Kubernetes.
	KlogJSON
	// BlockLine begins with "Trace[N]:".
	BlockLine
	// Crash begins the Go runtime's last words, which do not go through klog.
	Crash
	// EtcdClient is a whole entry of the logger that etcd's client brings along.
	EtcdClient
	// Audit is a line of an audit log.
	Audit
	// Storage is a whole entry of etcd or kine.
	Storage
	// ExitError is how a command says why it ends, without klog.
	ExitError
	// Foreign is from a logger that is not read, and that shares the stream, as in k3s.
	Foreign
)

// IsBesideKlog reports whether the line is a whole entry that does not go
// through klog, and so can come between the lines of a block.
func (k Kind) IsBesideKlog() bool { return k == EtcdClient || k == Storage || k == Audit }

// Line is a first look at a line. It points into the line's text.
type Line struct {
	Kind Kind
	// Message is the text after the header, or all of it.
	Message []byte
	// Block is the role that the message has in a block, if it has one.
	Block traceblock.Line
	// Header is set for KlogText, and JSON for KlogJSON and EtcdClient.
	Header klog.Header
	JSON   klog.JSONLine
	// Storage is set for the kind of that name.
	Storage etcd.Line
}

// Classify fills line from a text without its wrapper. It runs for every line, and does not allocate.
func Classify(text []byte, line *Line) {
	line.Message, line.Block = text, traceblock.Line{}
	switch {
	case klog.ParseHeader(text, &line.Header):
		line.Kind, line.Message = KlogText, text[line.Header.Len:]
		if block := traceblock.Classify(line.Message); block.Role == traceblock.HeaderLine {
			line.Block = block
		}
	case line.classifyBlockLine(text):
	case audit.ShapeOf(text) != 0:
		line.Kind = Audit
	case scan.HasPrefix(text, `{"`):
		line.Kind = classifyJSON(text, line)
	case scan.HasPrefix(text, "panic: "), scan.HasPrefix(text, "fatal error: "):
		line.Kind = Crash
	case klog.IsExitError(text), isLostElectionOfK3s(text):
		line.Kind = ExitError
	case isForeignText(text):
		line.Kind = Foreign
	default:
		line.Kind = Plain
	}
	if line.Kind == Plain || line.Kind == Foreign {
		classifyStorage(text, line)
	}
}

func (l *Line) classifyBlockLine(text []byte) bool {
	l.Kind, l.Block = BlockLine, traceblock.Classify(text)
	return l.Block.Role != traceblock.NotInBlock
}

func classifyStorage(text []byte, line *Line) {
	if storage, ok := etcd.Scan(text); ok {
		line.Kind, line.Storage = Storage, storage
	}
}

func classifyJSON(text []byte, line *Line) Kind {
	if !isJSONEntry(text) {
		return Plain
	}
	var ok bool
	line.JSON, ok = klog.ScanJSON(text)
	if !ok {
		return Foreign
	}
	line.Message = line.JSON.Message.Raw()
	if line.JSON.FromEtcdClient {
		return EtcdClient
	}
	line.Block = traceblock.Classify(line.Message)
	return KlogJSON
}

// isJSONEntry reports whether an object is a logger's entry. The loggers begin
// one with its time or its level, but a tool such as jq may have sorted the keys.
func isJSONEntry(object []byte) bool {
	if scan.HasPrefix(object, `{"ts":`) || scan.HasPrefix(object, `{"level":`) {
		return true
	}
	hasTime, hasMessage := false, false
	for it := jsonscan.Iterate(object); it.Next(); {
		switch string(it.Key) {
		case "ts":
			hasTime = true
		case "msg":
			hasMessage = true
		case "log":
			return false // A shipper's record, which may repeat the members of the entry in it.
		}
	}
	return hasTime && hasMessage
}

// isLostElectionOfK3s recognises the line with which k3s and RKE2 end when they lose their own lease.
func isLostElectionOfK3s(text []byte) bool {
	return scan.HasPrefix(text, `time="`) && bytes.Contains(text, []byte(`" level=fatal msg="leaderelection lost for `))
}

// isForeignText recognises a line of logrus or of the standard library's
// logger, another field of the journal's verbose output, and the line of a program's help that names it.
func isForeignText(text []byte) bool {
	_, dateLen := scan.ReadDateTime(text)
	key, _, isPair := bytes.Cut(bytes.TrimLeft(text[:min(len(text), 64)], " "), []byte("="))
	isJournalField := isPair && len(key) > 0 && !bytes.ContainsFunc(key, func(r rune) bool { return r != '_' && (r < 'A' || r > 'Z') })
	return dateLen > 0 || scan.HasPrefix(text, `time="`) || isJournalField || isLogrusOnTerminal(text) || scan.HasSuffix(text, " [flags]")
}

func isLogrusOnTerminal(text []byte) bool {
	_, ok := etcd.ScanLogrus(text)
	return ok
}
