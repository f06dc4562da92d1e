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
	err = writeFile(path, func(out *bufio.Writer) {
		random, now := rand.New(rand.NewPCG(1, 2)), firstDay
		for i := 0; c.bytes < size; i++ {
			t := templates[i%len(templates)]
			f := newFiller(random, now.Add(-t.first.Truncate(time.Second)))
			for _, l := range t.lines {
				line := f.fill(l)
				c.add(line)
				if cri {
					line = append([]byte(f.logged.Format("2006-01-02T15:04:05.000000000Z")+" stderr F "), line...)
				}
				c.bytes += int64(len(line))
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
	return errors.Join(out.Flush(), file.Close())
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
