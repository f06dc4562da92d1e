package main

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// counts is what an input holds, worked out from its text and not by the decoder.
type counts struct {
	bytes int64
	// spans counts the lines of blocks but their end lines.
	spans int64
	// entries counts the lines with a klog header; the others are kinds of them.
	entries, blocks, errors, webhookWarnings, starts int64
}

// records is how many log records the default settings give. Each webhook
// warning in the field logs has an error as its echo, and the two give one record.
func (c counts) records() int64 { return c.errors + c.starts }

// variable matches what must differ between copies of a log.
var variable = regexp.MustCompile(`Trace\[\d+\]|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|` +
	`\d\d-[A-Z][a-z]{2}-\d{4} \d\d:\d\d:\d\d\.\d{3}|\(\d\d:\d\d:\d\d\.\d{3}\)|^[IWEF]\d{4} \d\d:\d\d:\d\d\.\d{6}`)

const (
	headerLayout = "0102 15:04:05.000000"
	startLayout  = "02-Jan-2006 15:04:05.000"
	clockLayout  = "(15:04:05.000)"
)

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

func readTemplate(path string) (*template, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	t := &template{}
	for line := range bytes.SplitSeq(text, []byte("\n")) {
		filled := templateLine{text: line}
		for _, at := range variable.FindAllIndex(line, -1) {
			p := place{from: at[0], to: at[1]}
			if p.from == 0 && line[0] != 'T' {
				p.from++ // The severity stays.
			}
			for _, layout := range []string{headerLayout, startLayout, clockLayout} {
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

// generate writes the field logs over and over, with new IDs and advancing times.
func generate(path string, size int64, cri bool) (c counts, err error) {
	names, _ := filepath.Glob(filepath.Join(fieldLogs, "*.log"))
	if len(names) == 0 {
		return c, fmt.Errorf("no log in %s", fieldLogs)
	}
	templates := make([]*template, len(names))
	for i, name := range names {
		if templates[i], err = readTemplate(name); err != nil {
			return c, err
		}
	}
	if err = os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return c, err
	}
	file, err := os.Create(path)
	if err != nil {
		return c, err
	}
	defer file.Close()
	g := generator{out: bufio.NewWriterSize(file, 1<<20), random: rand.New(rand.NewPCG(1, 2)), cri: cri}
	now := time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)
	for i := 0; g.counts.bytes < size; i++ {
		t := templates[i%len(templates)]
		g.copy(t, now.Add(-t.first.Truncate(time.Second)))
		now = now.Add((t.last - t.first).Truncate(time.Second) + 2*time.Second)
	}
	return g.counts, g.out.Flush()
}

type generator struct {
	out    *bufio.Writer
	random *rand.Rand
	cri    bool
	counts counts
}

// copy writes a template with its midnight moved to the given moment.
func (g *generator) copy(t *template, midnight time.Time) {
	ids := map[string][]byte{}
	var line []byte
	var logged time.Time
	for _, l := range t.lines {
		line = line[:0]
		done := 0
		for _, p := range l.places {
			line, done = append(line, l.text[done:p.from]...), p.to
			if p.layout == "" {
				line = append(line, g.replacement(ids, l.text[p.from:p.to])...)
				continue
			}
			if line = midnight.Add(p.clock).AppendFormat(line, p.layout); p.layout == headerLayout {
				logged = midnight.Add(p.clock)
			}
		}
		line = append(append(line, l.text[done:]...), '\n')
		g.counts.add(line)
		if g.cri {
			line = append([]byte(logged.Format("2006-01-02T15:04:05.000000000Z")+" stderr F "), line...)
		}
		g.counts.bytes += int64(len(line))
		_, _ = g.out.Write(line) // Flush reports the error.
	}
}

func (g *generator) replacement(ids map[string][]byte, id []byte) []byte {
	if ids[string(id)] == nil {
		r := g.random
		if id[0] == 'T' {
			ids[string(id)] = fmt.Appendf(nil, "Trace[%d]", r.Int32())
		} else {
			ids[string(id)] = fmt.Appendf(nil, "%08x-%04x-4%03x-8%03x-%012x", r.Uint32(), r.IntN(1<<16), r.IntN(1<<12), r.IntN(1<<12), r.Int64N(1<<48))
		}
	}
	return ids[string(id)]
}

func (c *counts) add(line []byte) {
	if bytes.HasPrefix(line, []byte("Trace[")) {
		if !bytes.HasSuffix(line, []byte(" END\n")) {
			c.spans++
		}
		return
	}
	c.entries++
	switch {
	case bytes.Contains(line, []byte("] Trace[")):
		c.blocks++
		c.spans++
	case line[0] == 'E':
		c.errors++
	case bytes.Contains(line, []byte("Failed calling webhook")):
		c.webhookWarnings++
	case bytes.Contains(line, []byte("] Version: v")):
		c.starts++
	}
}
