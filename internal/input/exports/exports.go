// Package exports reads what log viewers and clouds export: CSV, and JSON that is not one record a line.
package exports

import (
	"bytes"
	"io"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format"
	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// maxRecordSize bounds a row of CSV or a value of JSON, which is held whole to be parsed.
	maxRecordSize = 8 << 20
	bufferSize    = 64 << 10
)

// Sink takes the records of an export, each with the number of the line at which it begins.
type Sink interface {
	Add(record *envelope.Record, line int64) error
	Skip(reason model.SkipReason, line int64)
}

// Rest is a log that follows an export in one file, as in a cluster-info dump.
type Rest struct {
	Text io.Reader
	Line int64
}

// Reader reads one kind of export from its first byte. After a damaged export, it may return both a Rest and an error.
type Reader func(text io.Reader, records Sink) (*Rest, error)

// ReaderFor returns the Reader for a text that begins with head, or nil if that is no export.
func ReaderFor(head []byte) Reader {
	layout, isCSV := sniffCSV(head)
	if !isCSV {
		layout, isCSV = sniffOneColumn(head)
	}
	// A cell of CSV may hold indented JSON.
	if beginsAsJSON := bytes.IndexAny(bytes.TrimSpace(head), "{[") == 0; (beginsAsJSON || !isCSV) && isJSONExport(head) {
		return readJSON
	}
	if !isCSV {
		return nil
	}
	return func(text io.Reader, records Sink) (*Rest, error) { return nil, layout.read(text, head, records) }
}

// indexLogText returns where the text of a log begins in a line, or -1.
func indexLogText(line []byte) int { return format.IndexText(line, len(line)) }

// beginsLogText also knows the formats that are JSON.
func beginsLogText(text []byte) bool { return format.Syntax{}.Begins(text) }
