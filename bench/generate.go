package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"
)

const fieldLogs = "testdata/field"

// counts is what an input holds, worked out from its text and not by the decoder.
type counts struct {
	bytes int64
	// slow counts the blocks and the slow requests, and ours what our receiver makes of the input.
	slow int64
	ours delivered
	// selected counts the records of the stock pipeline, and annotated the audit events with a total latency.
	selected, annotated int64
}

func (c *counts) add(o counts) {
	c.bytes, c.slow, c.selected, c.annotated = c.bytes+o.bytes, c.slow+o.slow, c.selected+o.selected, c.annotated+o.annotated
	c.ours = delivered{c.ours.spans + o.ours.spans, c.ours.records + o.ours.records}
}

// generateBlocks writes the field logs over and over, with new IDs and advancing times.
func generateBlocks(path string, size int64) (c counts, err error) {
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
	err = writeFile(path, func(out *bufio.Writer) {
		random, now := rand.New(rand.NewPCG(1, 2)), firstDay
		for i := 0; c.bytes < size; i++ {
			t := templates[i%len(templates)]
			f := newFiller(random, now.Add(-t.first.Truncate(time.Second)))
			for _, l := range t.lines {
				line := f.fill(l)
				c.add(countLine(line))
				_, _ = out.Write(line)
			}
			now = now.Add((t.last - t.first).Truncate(time.Second) + 2*time.Second)
		}
	})
	return c, err
}

// writeFile reports the errors of write's own writes too, which a bufio.Writer keeps.
func writeFile(path string, write func(*bufio.Writer)) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 1<<20)
	write(out)
	// Else the kernel would write it out during the runs, on one of their cores.
	return errors.Join(out.Flush(), file.Sync(), file.Close())
}

func countLine(line []byte) counts {
	c := counts{bytes: int64(len(line))}
	switch {
	case bytes.HasPrefix(line, []byte("Trace[")):
		if !bytes.HasSuffix(line, []byte(" END\n")) {
			c.ours.spans = 1
		}
	case bytes.Contains(line, []byte("] Trace[")):
		c.slow, c.ours.spans, c.selected = 1, 1, 1
	case line[0] == 'E':
		c.ours.records, c.selected = 1, 1
	case bytes.Contains(line, []byte("Failed calling webhook")):
		c.selected = 1 // An error echoes it, and the two give one record.
	}
	return c
}
