package stream

import (
	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/kube"
	"github.com/klogtrace/klogtrace/internal/model"
)

// source is the state of one sequence of lines.
type source struct {
	key envelope.Source
	// These are the framer's.
	frame
	hasSeenHeader bool
	audit         auditTrail
	// named is the program that the origin names. isBeside is set if text in no known format
	// is no part of a control plane's log, and isInDump while such text lasts in any source.
	named              string
	isBeside, isInDump bool
	unknownLines       int

	// The rest is the Decoder's.
	held     heldEntry
	calendar calendar
	coverage coverage
	history  kube.History
	journal  journalClock
	// servers holds one for each program that has shown itself in the source.
	servers []knownServer
	// assumedProgram is the one that its lines were put down to, until isProgramKnown.
	assumedProgram string
	isProgramKnown bool
}

// setKey says whose lines the source holds.
func (s *source) setKey(key envelope.Source) {
	s.key, s.named, s.servers = key, key.Origin.Program(), nil
	isControlPlane := model.RoleOf(s.named) == model.RoleControlPlane || s.named == model.Kubelite
	s.isBeside = (s.named != "" && !isControlPlane) || key.Origin.HasUnknownTag
	s.history.Introduce(s.named)
}

// isOfCluster reports whether the origin names a program of the control plane or of a node.
func (s *source) isOfCluster() bool {
	return model.RoleOf(s.named) != model.RoleOther || s.named == model.Kubelite
}

type entryKind uint8

const (
	noEntry entryKind = iota
	textEntry
	// crashDump is what the Go runtime prints as it dies. It takes many writes.
	crashDump
	blockEntry
	// fragmentEntry is lines of a block whose first line is missing.
	fragmentEntry
	// document is an indented JSON object, which may be an audit event.
	document
)

// frame is the shape of the entry that a source is in the middle of.
type frame struct {
	kind entryKind
	// inValue is set if the latest line promises another. inQuotedValue says that
	// it does so with klog's "=<", and not merely by the way it ends.
	inValue, inQuotedValue bool
	// promised counts the lines that the entry has announced, and that are still to come.
	promised int
	// isStructured is set for a quoted message with pairs, which goes on only when it says so.
	isStructured bool
	// blanks counts the blank lines since the last other one.
	blanks int
	// depth counts the brackets of a document that are open.
	depth int

	// number is the N of Trace[N], and hasHeader is set if a klog header came before it.
	number    int64
	hasHeader bool
	// strays counts the foreign lines since the block's last own.
	strays int
	// isDamaged is set if a line of the block was skipped.
	isDamaged bool
	// isWrapped is set if a terminal has wrapped a line of the entry.
	isWrapped bool
}

func (f *frame) isInBlock() bool { return f.kind == blockEntry || f.kind == fragmentEntry }

// isOpen reports whether the entry is known to have more lines.
func (f *frame) isOpen() bool {
	return f.isInBlock() || f.kind == crashDump || f.inValue || f.promised > 0
}

// awaits reports whether a line of Trace[number] belongs to the entry.
func (f *frame) awaits(number int64) bool { return f.isInBlock() && f.number == number }
