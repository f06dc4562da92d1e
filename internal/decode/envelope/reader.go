// Package envelope takes the wrappers off log lines, and says which source each
// line came from and when the wrapper saw it.
//
// Wrappers are recognised line by line, so one input may mix them:
//
//   - the container runtime's CRI format, whose partial lines are joined;
//   - records: JSON from Docker, the journal and the clouds, or named values
//     from a CSV file or a collector pipeline (see Record);
//   - any text before a log's own, read for what it names;
//   - the lines of vcluster, which takes those of its programs apart;
//   - the section titles of minikube, kubectl cluster-info dump and tail.
package envelope

import (
	"bytes"
	"maps"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// MaxLineSize is the longest line that is read, without its wrapper.
	MaxLineSize = 1 << 20
	// MaxRawLineSize leaves room for a wrapper. A Reader looks no further into a
	// line, so its caller may cut a longer one to this size.
	MaxRawLineSize = MaxLineSize + 4096
	// MaxSources is how many sources one input may hold.
	MaxSources = 10_000
)

// Source identifies one sequence of lines. Origins are interned, so sources compare with ==.
type Source struct {
	Origin *Origin
	// Stdout keeps a container's two streams apart, since their lines can interleave.
	Stdout bool
}

// Fault says why a line cannot be used.
type Fault uint8

// The faults of a line.
const (
	TooLong Fault = iota + 1
	TooManySources
)

// Line is a line without its wrapper. It is valid only during Handler.Line.
type Line struct {
	Text   []byte
	Source Source
	Time   Timestamp
	// Clock is the time in a prefix of syslog or the journal, which has no year and no zone: "Jan _2 15:04:05".
	Clock []byte
	// IsAboutProcess marks a line that systemd wrote about the source's program.
	IsAboutProcess bool
	// Caller is what a record kept of a klog header that it took off, or nil.
	Caller *Caller
	// Fault is set if the line must be skipped. Text then holds its beginning.
	Fault Fault
	// Width is how many bytes the line had in its file, wrapper and all. It is 0 for a record.
	Width int
	// FirstPiece is the Reader's Number at the first piece of a line that was joined, and else 0.
	FirstPiece int64
}

// Caller stands in for the header of an entry.
type Caller struct {
	Severity model.Severity
	File     []byte
	Line     int
	// HasLostSeverity is set if the entry may be graver than Severity says.
	HasLostSeverity bool
}

// Timestamp is a wrapper's time. It is parsed only when asked for, because most
// lines are dropped without it.
type Timestamp struct {
	text     []byte
	unixNano int64
}

// TimestampOf returns the Timestamp of a moment, or an empty one for the zero time.
func TimestampOf(t time.Time) Timestamp {
	if t.IsZero() {
		return Timestamp{}
	}
	return Timestamp{unixNano: t.UnixNano()}
}

// Read returns the time, if the wrapper had one with a year.
func (t Timestamp) Read() (scan.DateTime, bool) {
	if written, n := scan.ReadDateTime(t.text); n > 0 {
		return written, true
	}
	if instant, ok := scan.Epoch(t.text); ok {
		return scan.DateTime{Wall: instant, Zoned: true}, true
	}
	return scan.DateTime{Wall: time.Unix(0, t.unixNano).UTC(), Zoned: true}, t.unixNano != 0
}

// Handler receives the lines of a Reader.
type Handler interface {
	Line(*Line)
	// Section is called for a title. No source of the section before it goes on.
	Section()
	// InValue reports whether the latest line ended in the middle of a value.
	// The next line is then not searched for an unfamiliar prefix.
	InValue() bool
	// Rename says that the lines of one source belong to another, which has had none yet.
	Rename(from, to Source)
}

// Syntax is all that a Reader knows of the formats inside its wrappers.
type Syntax interface {
	// Begins is a quick test of whether a log's own text begins here.
	Begins(text []byte) bool
	// Index returns where such a text begins within the first limit bytes of a line, or -1.
	Index(line []byte, limit int) int
	// Interrupts reports whether a piece of a line clearly does not go on with the text before it.
	Interrupts(before, piece []byte) bool
	// FilterFor returns a Filter for a line that begins like this and is over the limit, or nil.
	FilterFor(head []byte) Filter
}

// Reader unwraps the lines of one input.
type Reader struct {
	// Number is that of the line or record being read, if the caller sets it.
	Number int64

	syntax Syntax
	// section is the origin of lines that name none.
	section *Origin
	input   *Origin
	origins map[string]*Origin
	// latest is the source of the previous line.
	latest   Source
	partials []partial
	shapes   shapes
	first    firstLine

	// The rest holds nothing from one line to the next.
	line     Line
	caller   Caller
	key      []byte
	plain    []byte
	text     []byte
	unquoted []byte
	// prefix is the text before the current line's own, unless it is the container runtime's.
	prefix []byte
	// outerKey is the identity of the record whose text is being unwrapped.
	outerKey []byte
	// record and element hold a JSON line and one member of its list. They are
	// made for the first such line.
	record, element *Record
}

// NewReader returns a Reader for an input of that origin.
func NewReader(origin Origin, syntax Syntax) *Reader {
	return &Reader{syntax: syntax, section: &origin, input: &origin, latest: Source{Origin: &origin}, origins: map[string]*Origin{}}
}

// Holding reports whether the Reader waits for the rest of a line.
func (r *Reader) Holding() bool { return len(r.partials) > 0 }

// Flush hands over the beginnings of lines whose ends have not come.
func (r *Reader) Flush(h Handler) {
	for _, p := range r.partials {
		r.line = Line{Source: p.source}
		r.emitJoined(p.text, p.number, h)
	}
	r.partials = nil
}

// ReadLine unwraps one line of a file, given without its new line.
func (r *Reader) ReadLine(raw []byte, h Handler) {
	r.line, r.outerKey = Line{Source: Source{Origin: r.section}}, r.outerKey[:0]
	raw = trimZeros(raw) // They do not count towards the line's length.
	raw = r.shorten(raw)
	raw = r.clean(raw[:min(len(raw), MaxRawLineSize)])
	r.line.Width = len(raw)
	if !r.first.isPast {
		raw = r.mendStart(raw)
	}
	r.unwrap(raw, h)
}

// unwrap takes a line that has been cleaned.
func (r *Reader) unwrap(raw []byte, h Handler) {
	r.prefix = nil
	switch {
	case r.syntax.Begins(raw):
		r.describeRow(raw)
		r.emit(raw, h)
	case r.readCRI(raw, h):
	case scan.HasPrefix(raw, `{"`), scan.HasPrefix(raw, `{ "`):
		if !r.readJSON(raw, h) {
			r.emitUnmarked(raw, h)
		}
	case r.readTitle(raw, h), mayBeVCluster(raw) && r.readVCluster(raw, h), r.readPrefixed(raw, h):
	default:
		r.emitUnmarked(raw, h)
	}
}

// emitUnmarked passes on a line that says nothing about itself. It goes on with
// the line before it only if that says so, or if it is indented, as the journal
// does it. Otherwise its prefix is just that of a program that is not klog's.
func (r *Reader) emitUnmarked(text []byte, h Handler) {
	isIndented := len(text) == 0 || text[0] == ' ' || text[0] == '\t'
	if r.line.Source == (Source{Origin: r.section}) && (isIndented || h.InValue()) {
		r.line.Source = r.latest
	}
	if r.section.Writer == model.Kubectl && isErrorOfKubectl(text) {
		r.caller = Caller{Severity: model.Error}
		r.line.Caller = &r.caller
	}
	r.emit(text, h)
}

func (r *Reader) emit(text []byte, h Handler) {
	r.line.Text, r.latest = r.shorten(trimCarriageReturns(text)), r.line.Source
	fault := r.line.Fault
	if len(r.line.Text) > MaxLineSize && fault == 0 {
		r.line.Fault = TooLong
	}
	if !r.first.isDone {
		r.compareWithFirst(h)
	}
	h.Line(&r.line)
	r.line.Fault, r.line.Caller = fault, nil
}

// emitLines passes on a text that may hold several lines.
func (r *Reader) emitLines(text []byte, h Handler) {
	for line := range bytes.Lines(text) {
		r.emit(bytes.TrimSuffix(line, []byte("\n")), h)
	}
}

// useOrigin gives the line the origin that r.key stands for, if that is known.
func (r *Reader) useOrigin() bool {
	origin, known := r.origins[string(r.key)]
	if known {
		r.line.Source.Origin = origin
	}
	return known
}

// IsFull reports whether the Reader can take no more origins.
func (r *Reader) IsFull() bool { return len(r.origins) >= MaxSources }

// KeepOnly forgets all other origins. If one of them comes again, it is a new source.
func (r *Reader) KeepOnly(inUse map[*Origin]bool) {
	for _, p := range r.partials {
		inUse[p.source.Origin] = true
	}
	maps.DeleteFunc(r.origins, func(_ string, origin *Origin) bool { return !inUse[origin] })
}

// addOrigin remembers the origin of r.key and gives it to the line.
func (r *Reader) addOrigin(origin Origin) {
	if r.IsFull() {
		r.line.Fault = TooManySources
		return
	}
	origin = origin.within(r.line.Source.Origin)
	r.origins[string(r.key)], r.line.Source.Origin = &origin, &origin
}
