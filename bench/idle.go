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

// idle tails what a node holds: a live log, one rotated part and three compressed ones.
func (b *bench) idle(ctx context.Context) error {
	const watch = 30 * time.Second
	live := filepath.Join(b.dir, "idle", podLog)
	c, err := generate(live+".tmp", 5e6, true)
	if err != nil {
		return err
	}
	if err = rotate(live+".tmp", live); err != nil {
		return err
	}
	o := ours{minSeverity: "error", diagnosis: true, stateDir: filepath.Join(b.dir, "idle")}
	config, err := o.write(b.dir)
	if err != nil {
		return err
	}
	running, err := startCollector(ctx, collectorPath, config, live+"*")
	if err != nil {
		return err
	}
	if err = running.await(ctx, o.want(c)); err == nil {
		before := running.cpuSoFar()
		time.Sleep(watch)
		fmt.Printf("a quiet pod log in 5 files, with checkpoints and diagnosis: %.2f%% of a core over %s\n",
			100*(running.cpuSoFar()-before).Seconds()/watch.Seconds(), watch)
	}
	_, stopErr := running.stop()
	return errors.Join(err, stopErr)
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
