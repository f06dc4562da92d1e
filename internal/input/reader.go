// Package input reads saved logs to their end, for the command. It does what
// only a reader of whole files can: it walks folders, looks ahead for the year,
// finds the encoding, and streams JSON and CSV exports.
package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/klogtrace/klogtrace/internal/envelope"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/stream"
)

// stdinInstance is the service.instance.id of a log that has no path and names no server.
const stdinInstance = "stdin"

// Reader decodes files in batches.
type Reader struct {
	Options stream.Options
	Stdin   io.Reader
	// Emit takes each batch, and may keep it. An error ends the reading.
	Emit func(*model.Batch) error
	// Warn takes what the user should know though the reading goes on. It may be nil.
	Warn func(string)
	// BytesRead counts the bytes of the files as stored, for a progress display.
	BytesRead atomic.Int64

	decoder *stream.Decoder
	// base is the path, less its rotation suffix, of the log that decoder reads.
	base        string
	lookedAhead bool
	out         *model.Batch
	pending     int
	// file counts what the current file gave.
	file model.Stats
}

// Result says what became of the files.
type Result struct {
	Stats model.Stats
	// Logs counts the files that held a known line, and Empty those that held no line.
	Logs, Empty int
	// PassedOver says, for each file that is no log, why not.
	PassedOver []PassedOver
	// Problems holds an error for each file that could not be read to its end.
	Problems []error
}

// PassedOver is a file that is no log.
type PassedOver struct {
	File   File
	Reason string
}

// stopError is an error that is not the current file's fault, and ends all reading.
type stopError struct{ error }

// Read decodes the files in order. The rotated parts of a log are read as one,
// so a block that rotation cut in two is joined. The error is that of Emit or
// of the context.
func (r *Reader) Read(ctx context.Context, files []File) (Result, error) {
	var result Result
	r.out = &model.Batch{}
	for i, file := range files {
		r.file = model.Stats{}
		err := r.readFile(ctx, file, files[i+1:])
		if stop, isStop := errors.AsType[stopError](err); isStop {
			return result, stop.error
		}
		if r.decoder != nil && (i == len(files)-1 || rotationBase(files[i+1]) != r.base) {
			r.decoder.Finish(r.out)
			r.decoder = nil
		}
		if stop := r.emit(ctx); stop != nil {
			return result, stop
		}
		r.judge(file, err, &result)
	}
	return result, nil
}

func rotationBase(file File) string {
	base, _ := envelope.SplitRotation(file.Path)
	return base
}

// Name returns what to call the file in a message.
func (f File) Name() string {
	if f.Path == StdinName {
		return "standard input"
	}
	return f.Path
}

func (r *Reader) judge(file File, err error, result *Result) {
	notText, isNotText := errors.AsType[notTextError](err)
	_, isUnreadable := errors.AsType[*os.PathError](err)
	switch {
	case isNotText:
		result.PassedOver = append(result.PassedOver, PassedOver{file, string(notText)})
	case err != nil && (!file.Found || isUnreadable || r.file.Known > 0):
		result.Problems = append(result.Problems, readError(file.Name(), err))
	case r.file.Lines == 0 && err == nil:
		result.Empty++
	case r.file.Known == 0:
		reason := "it holds no klog line"
		if r.file.Skipped[model.LineTooLong] > 0 {
			reason += ", other than perhaps one " + model.LineTooLong.Describe()
		}
		result.PassedOver = append(result.PassedOver, PassedOver{file, reason})
	}
	if r.file.Known == 0 && r.file.Spans+r.file.Records == 0 {
		return
	}
	result.Logs++
	result.Stats.Add(&r.file)
	for reason := range model.SkipReasons {
		if count := r.file.Skipped[reason]; count > 0 && reason.IsLimit() && r.Warn != nil {
			r.Warn(fmt.Sprintf("%s: skipped %d line(s) %s", file.Name(), count, reason.Describe()))
		}
	}
}

func (r *Reader) readFile(ctx context.Context, file File, later []File) error {
	raw, origin, path := r.Stdin, envelope.Origin{Path: stdinInstance}, ""
	if file.Path != StdinName {
		opened, err := os.Open(file.Path)
		if err != nil {
			return err
		}
		defer opened.Close()
		raw, origin, path = opened, envelope.FromPath(file.Path), file.Path
	}
	again := rereader(raw)
	text, err := asText(countingReader{raw, &r.BytesRead})
	if err != nil {
		return err
	}
	if r.decoder == nil {
		r.decoder, r.base, r.lookedAhead = stream.NewDecoder(r.Options, origin), rotationBase(file), false
	}
	r.decoder.SetPath(path)
	head, text := r.lookAhead(ctx, text, again)
	r.lookAheadInParts(ctx, later)

	if isJSONExport(head) {
		err = r.readExport(ctx, text, readJSONExport)
		if damaged, ok := errors.AsType[damagedError](err); ok {
			if stop, isStop := errors.AsType[stopError](r.readLines(ctx, damaged.rest)); isStop {
				return stop
			}
		}
		return err
	}
	if layout, isCSV := sniffCSV(head); isCSV {
		return r.readExport(ctx, text, layout.read)
	}
	return r.readLines(ctx, text)
}

func (r *Reader) readLines(ctx context.Context, text io.Reader) error {
	return eachChunk(text, func(lines []byte) error {
		r.decoder.Decode(lines, r.out)
		return r.decoded(ctx, len(lines))
	})
}

func (r *Reader) readExport(ctx context.Context, text io.Reader, read func(io.Reader, func(*envelope.Record) error) error) error {
	ordered := oldestFirst{use: func(record *envelope.Record) error {
		switch size := len(record.Text()); {
		case size > envelope.MaxLineSize:
			r.out.Stats.Lines++
			r.out.Stats.Skipped[model.LineTooLong]++
		case size == 0 && !record.HasText():
			r.out.Stats.Lines++
			r.out.Stats.Skipped[model.NotKlog]++
		default:
			r.decoder.DecodeRecord(record, r.out)
		}
		return r.decoded(ctx, len(record.Text()))
	}}
	err := read(text, ordered.add)
	return cmp.Or(ordered.finish(), err)
}

// decoded emits the batch once it has enough.
func (r *Reader) decoded(ctx context.Context, size int) error {
	if r.pending += size; r.pending < chunkSize/2 {
		return nil
	}
	if err := r.emit(ctx); err != nil {
		return stopError{err}
	}
	return nil
}

func (r *Reader) emit(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	out := r.out
	r.out, r.pending = &model.Batch{}, 0
	r.file.Add(&out.Stats)
	if len(out.Traces)+len(out.Events)+len(out.Served)+len(out.Coverage) == 0 {
		return nil
	}
	return r.Emit(out)
}

type countingReader struct {
	io.Reader
	count *atomic.Int64
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count.Add(int64(n))
	return n, err
}
