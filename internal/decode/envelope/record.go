package envelope

import (
	"encoding/binary"

	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// Record is a log text with named values around it. Names that it does not know
// are ignored. The zero value is an empty record.
type Record struct {
	buf      []byte
	hasText  bool
	values   [slotCount]value
	unixNano int64
	// isPiece is set if the text goes on in the next record.
	isPiece bool
	// isAboutProcess outlasts the tag that has shown it.
	isAboutProcess bool
}

// value is a part of the buffer, and the rank of the name that it came under.
type value struct{ from, to, rank int }

// CopyFrom makes r equal to other, reusing r's memory.
func (r *Record) CopyFrom(other *Record) {
	own := r.buf[:0]
	*r = *other
	r.buf = own
	r.buf = append(r.buf, other.buf...)
}

// Reset empties the record.
func (r *Record) Reset() { *r = Record{buf: r.buf[:0]} }

func (r *Record) get(s slot) []byte { return r.buf[r.values[s].from:r.values[s].to] }

// keep gives the slot what was appended to the buffer since from, if anything was.
func (r *Record) keep(m meaning, from int) {
	r.hasText = r.hasText || m.slot == slotText
	if held := &r.values[m.slot]; len(r.buf) > from && (held.to == held.from || m.rank <= held.rank) {
		*held = value{from, len(r.buf), m.rank}
	}
}

// Set stores a value. The group is the name of the object that held it, or "".
func (r *Record) Set(group, name, text string) {
	if m := meaningOf(group, name); m.slot != 0 {
		r.set(m, text)
	}
}

func (r *Record) set(m meaning, text string) {
	from := len(r.buf)
	r.buf = append(r.buf, text...)
	r.keep(m, from)
}

// textMeaning is looked up once, since every record has a text.
var textMeaning = meaningOf("", "log")

// SetText stores the log text.
func (r *Record) SetText(text string) { r.set(textMeaning, text) }

// SetTime stores the time. A time given by name takes precedence.
func (r *Record) SetTime(unixNano int64) { r.unixNano = unixNano }

// Text returns the log text.
func (r *Record) Text() []byte { return r.get(slotText) }

// HasText reports whether the record has a text, if only an empty one.
func (r *Record) HasText() bool { return r.hasText }

// Time returns the record's time.
func (r *Record) Time() Timestamp { return Timestamp{text: r.get(slotTime), unixNano: r.unixNano} }

// AppendIdentity appends bytes that are equal for records of the same origin.
// It appends nothing if the record names no origin.
func (r *Record) AppendIdentity(dst []byte) []byte {
	for s := firstIdentity; s < slotCount; s++ {
		text := r.get(s)
		if s == slotProgram {
			text, _ = r.tag()
		}
		if len(text) > 0 {
			dst = append(append(dst, byte(s)), text...)
		}
	}
	return dst
}

// ForgetIdentity leaves the record without an origin of its own.
func (r *Record) ForgetIdentity() {
	_, r.isAboutProcess = r.tag()
	clear(r.values[firstIdentity:])
}

// tag is tagOf for a record of the journal.
func (r *Record) tag() (_ []byte, isAboutProcess bool) {
	if tag := r.get(slotProgram); len(tag) > 0 {
		return tagOf(tag, r.Text())
	}
	return nil, r.isAboutProcess
}

// SetJSON stores the members of a JSON object, and reports whether it is whole.
// If the object holds a list of records, that is returned.
func (r *Record) SetJSON(object []byte) (list jsonscan.Value, ok bool) {
	list, members, ok := r.setMembers("", object, 0)
	// Docker ends the text of a whole line with its new line, and the pieces of
	// a long one without. Its records have three members, or four with "attrs".
	if text := r.Text(); scan.HasPrefix(object, dockerStart) && members <= 4 && len(r.get(slotIOStream)) > 0 {
		r.isPiece = !scan.HasSuffix(text, "\n") && len(r.get(slotPartialFlag)) == 0
	}
	return list, ok
}

func (r *Record) setMembers(group string, object []byte, depth int) (list jsonscan.Value, members int, ok bool) {
	const maxDepth = 2
	it := jsonscan.Iterate(object)
	for ; it.Next(); members++ {
		m, from := meaningOf(group, it.Key), len(r.buf)
		switch {
		case it.Value.IsObject() && m.slot != slotText:
			if depth < maxDepth && IsGroup(it.Key) {
				r.setMembers(groupName(it.Key), it.Value, depth+1)
			}
		case it.Value.IsArray() && IsList(it.Key):
			list = it.Value
		case m.slot == 0 || string(it.Value) == "null":
		case it.Value.IsArray():
			// The journal writes a text that is not UTF-8, or has colours, as numbers.
			for element := jsonscan.Iterate(it.Value); element.Next(); {
				code, _ := scan.Number(element.Value)
				r.buf = append(r.buf, byte(code&0xff))
			}
			r.keep(m, from)
		default:
			r.buf = it.Value.AppendText(r.buf)
			r.keep(m, from)
		}
	}
	return list, members, it.Complete()
}

// groupName avoids making a string of the key: only one group changes the meaning of names.
func groupName(key []byte) string {
	if string(key) == "sourceLocation" {
		return "sourceLocation"
	}
	return ""
}

// continues reports whether the text goes on in the next record.
func (r *Record) continues() bool {
	flag := r.get(slotPartialFlag)
	return r.isPiece || string(flag) == "P" || string(flag) == "true"
}

// AppendEncoded appends the record in a form that only Decode reads.
func (r *Record) AppendEncoded(dst []byte) []byte {
	dst = binary.AppendVarint(dst, r.unixNano)
	for s := slotText; s < slotCount; s++ {
		text := r.get(s)
		if s == slotText && r.hasText && len(text) == 0 {
			text = []byte("\n") // An empty line, which is not the same as no text.
		}
		if s == slotPartialFlag && r.isPiece {
			text = []byte("P")
		}
		dst = append(binary.AppendVarint(dst, int64(len(text))), text...)
	}
	return dst
}

// Decode is the reverse of AppendEncoded.
func (r *Record) Decode(encoded []byte) {
	r.Reset()
	var n int
	r.unixNano, n = binary.Varint(encoded)
	for s := slotText; s < slotCount; s++ {
		encoded = encoded[n:]
		size, sizeLen := binary.Varint(encoded)
		from := len(r.buf)
		n = sizeLen + int(size)
		if size > 0 {
			r.buf = append(r.buf, encoded[sizeLen:n]...)
			r.keep(meaning{slot: s}, from)
		}
	}
}
