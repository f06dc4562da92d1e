package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"time"
)

// variable matches what must differ between copies of a log.
var variable = regexp.MustCompile(`Trace\[\d+\]|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z|` +
	`\d\d-[A-Z][a-z]{2}-\d{4} \d\d:\d\d:\d\d\.\d{3}|\(\d\d:\d\d:\d\d\.\d{3}\)|^[IWEF]\d{4} \d\d:\d\d:\d\d\.\d{6}`)

const (
	headerLayout = "0102 15:04:05.000000"
	startLayout  = "02-Jan-2006 15:04:05.000"
	clockLayout  = "(15:04:05.000)"
	jsonLayout   = "2006-01-02T15:04:05.000000Z"
)

// firstDay is when all inputs begin.
var firstDay = time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)

// template is a real log, with the places to fill in found once.
type template struct {
	lines []templateLine
	// first and last are its headers' times of day.
	first, last time.Duration
}

type templateLine struct {
	text   []byte
	places []place
}

// place is an ID, or a time of day in some layout.
type place struct {
	from, to int
	layout   string
	clock    time.Duration
}

func readLog(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil || !strings.HasSuffix(path, ".gz") {
		return data, err
	}
	text, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(text)
}

func readTemplate(path string) (*template, error) {
	text, err := readLog(path)
	if err != nil {
		return nil, err
	}
	t := &template{}
	for line := range bytes.SplitSeq(bytes.TrimSuffix(text, []byte("\n")), []byte("\n")) {
		filled := templateLine{text: line}
		for _, at := range variable.FindAllIndex(line, -1) {
			p := place{from: at[0], to: at[1]}
			if p.from == 0 && line[0] != 'T' {
				p.from++ // The severity stays.
			}
			for _, layout := range []string{headerLayout, startLayout, clockLayout, jsonLayout} {
				if written, err := time.Parse(layout, string(line[p.from:p.to])); err == nil {
					p.layout, p.clock = layout, written.Sub(written.Truncate(24*time.Hour))
				}
			}
			if p.layout == headerLayout {
				if t.last = p.clock; t.first == 0 {
					t.first = p.clock
				}
			}
			filled.places = append(filled.places, p)
		}
		t.lines = append(t.lines, filled)
	}
	return t, nil
}

// filler makes one copy of some templates, in which an ID is always replaced by the same new one.
type filler struct {
	random *rand.Rand
	// midnight is where the templates' midnight is moved to.
	midnight time.Time
	ids      map[string][]byte
	line     []byte
}

func newFiller(random *rand.Rand, midnight time.Time) *filler {
	return &filler{random: random, midnight: midnight, ids: map[string][]byte{}}
}

// fill returns the line with its new line. It is valid until the next call.
func (f *filler) fill(l templateLine) []byte {
	line, done := f.line[:0], 0
	for _, p := range l.places {
		line, done = append(line, l.text[done:p.from]...), p.to
		if p.layout == "" {
			line = append(line, f.replacement(l.text[p.from:p.to])...)
			continue
		}
		line = f.midnight.Add(p.clock).AppendFormat(line, p.layout)
	}
	f.line = append(append(line, l.text[done:]...), '\n')
	return f.line
}

func (f *filler) replacement(id []byte) []byte {
	if f.ids[string(id)] == nil {
		if id[0] == 'T' {
			f.ids[string(id)] = fmt.Appendf(nil, "Trace[%d]", f.random.Int32())
		} else {
			f.ids[string(id)] = newUUID(f.random)
		}
	}
	return f.ids[string(id)]
}

func newUUID(r *rand.Rand) []byte {
	return fmt.Appendf(nil, "%08x-%04x-4%03x-8%03x-%012x", r.Uint32(), r.IntN(1<<16), r.IntN(1<<12), r.IntN(1<<12), r.Int64N(1<<48))
}
