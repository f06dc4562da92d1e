package main

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// rest tails what a node holds: a live log, one rotated part and three compressed ones.
func (b *bench) rest(ctx context.Context) error {
	const watch = 30 * time.Second
	live := filepath.Join(b.dir, "rest", "0.log")
	c, err := generateBlocks(live+".tmp", 5e6)
	if err = errors.Join(err, rotate(live+".tmp", live)); err != nil {
		return err
	}
	running, err := startCollector(ctx, live+"*", append(withIncidents, "checkpoints")...)
	if err != nil {
		return err
	}
	err = running.await(ctx, c.ours)
	before := running.cpuSoFar()
	time.Sleep(watch)
	used := running.cpuSoFar() - before
	u, stopErr := running.stop()
	if err = errors.Join(err, stopErr); err == nil {
		fmt.Printf("| With incidents, at rest | | %.2f | %.1f%% of a core | | %.0f |\n", used.Seconds(), 100*used.Seconds()/watch.Seconds(), u.peakMiB)
	}
	return err
}

// rotate spreads a log over the files that the kubelet keeps, cut between blocks.
func rotate(from, live string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	text := string(data)
	suffixes := []string{".20250101-000001.gz", ".20250101-000002.gz", ".20250101-000003.gz", ".20250101-000004", ""}
	for _, suffix := range suffixes {
		end := len(text)
		if at := len(data) / len(suffixes); suffix != "" {
			end = at + strings.Index(text[at:], " END\n") + len(" END\n")
		}
		file, err := os.Create(live + suffix)
		if err != nil {
			return err
		}
		var out io.WriteCloser = file
		if strings.HasSuffix(suffix, ".gz") {
			out = gzip.NewWriter(file)
			defer file.Close()
		}
		_, err = io.WriteString(out, text[:end])
		if err = errors.Join(err, out.Close()); err != nil {
			return err
		}
		text = text[end:]
	}
	return os.Remove(from)
}
