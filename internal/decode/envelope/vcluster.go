package envelope

import (
	"bytes"
	"strconv"

	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

// vcluster takes apart each line of the programs that it runs, and logs it again:
//
//	TIME INFO CALLER MESSAGE {"component": "vcluster", "component": NAME, "location": "FILE:LINE", PAIRS}
//
// Tabs part the columns, which a paste turns into spaces. The klog header's
// severity and time are lost. A line that had no header has no location.
const vclusterMark = `{"component": "vcluster", "component": "`

// mayBeVCluster is a quick test. Nearly every line fails it.
func mayBeVCluster(raw []byte) bool {
	return len(raw) > len(vclusterMark) && raw[0] != '{' && (raw[len(raw)-1] == '}' || raw[len(raw)-1] == ' ')
}

// readVCluster puts such a line together again.
func (r *Reader) readVCluster(raw []byte, h Handler) bool {
	at := bytes.Index(raw, []byte(vclusterMark))
	if at < 0 {
		return false
	}
	before, message, ok := cutVClusterColumns(raw[:at])
	if !ok {
		return false
	}
	var p prefix
	p.read(before)
	if p.time != nil && r.line.Time.text == nil && r.line.Time.unixNano == 0 {
		r.line.Time = Timestamp{text: p.time}
	}
	entry := readVClusterPairs(raw[at:])
	r.key = append(p.appendIdentity(append(r.key[:0], r.outerKey...)), entry.component...)
	if !r.useOrigin() {
		origin, outer := p.origin(), r.line.Source.Origin
		if p.file == nil && p.pod == nil && !p.isStern() {
			origin = *outer // Any other word is the container's name, which all vclusters share.
		}
		origin.Component = componentIn(string(entry.component))
		origin.Writer = origin.Component
		r.addOrigin(origin)
	}
	r.line.Caller = nil
	if file, line, hasLocation := bytes.Cut(entry.location, []byte(":")); hasLocation {
		number, _ := scan.Number(line)
		r.caller = Caller{Severity: entry.severity, File: file, Line: int(number), HasLostSeverity: true}
		r.line.Caller = &r.caller
	}
	r.emit(entry.text(message), h)
	return true
}

// cutVClusterColumns returns what stands before the level, and the message.
func cutVClusterColumns(line []byte) (before, message []byte, ok bool) {
	before, rest, hasLevel := bytes.Cut(line, []byte("INFO"))
	rest = bytes.TrimLeft(rest, " \t")
	end := bytes.IndexAny(rest, " \t")
	if !hasLevel || end < 0 || !bytes.Contains(rest[:end], []byte(".go:")) {
		return nil, nil, false
	}
	return before, bytes.Trim(rest[end:], " \t"), true
}

// vclusterEntry is what the object at the end of a line holds.
type vclusterEntry struct {
	component, location []byte
	// level and time are set for a line of logrus, such as kine's.
	level, time []byte
	severity    model.Severity
	// pairs holds the rest, each as ` key="value"`.
	pairs []byte
}

func readVClusterPairs(object []byte) vclusterEntry {
	e := vclusterEntry{severity: model.Info}
	for it, n := jsonscan.Iterate(object), 0; it.Next(); n++ {
		switch key := string(it.Key); {
		case n <= 1:
			e.component = it.Value.Raw()
		case n == 2 && key == "location":
			e.location = it.Value.Raw()
		case e.location == nil && key == "level":
			e.level = it.Value.Raw()
		case e.location == nil && key == "time":
			e.time = it.Value.Raw()
		default:
			// Only errors go through this logger.
			if key == "logger" && string(it.Value.Raw()) == "UnhandledError" {
				e.severity = model.Error
			}
			e.pairs = strconv.AppendQuote(append(append(append(e.pairs, ' '), it.Key...), '='), it.Value.Text())
		}
	}
	return e
}

// text returns the line as the program wrote it, less its klog header.
func (e *vclusterEntry) text(message []byte) []byte {
	switch {
	case e.level != nil && e.time != nil:
		return append([]byte(`time="`+string(e.time)+`" level=`+string(e.level)+" msg="+strconv.Quote(string(message))), e.pairs...)
	case e.pairs != nil:
		return append(strconv.AppendQuote(nil, string(message)), e.pairs...)
	}
	return message
}
