// Command bench measures the built collector and command against the stock
// file_log receiver and jq. Run it with "make bench", on Linux. It prints figures
// and judges nothing, except that every run delivered all of its input.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
)

const (
	collectorPath = "bin/otelcol-klogtrace"
	commandPath   = "bin/klogtrace"
	fieldLogs     = "testdata/field"
	podLog        = "pods/kube-system_kube-apiserver-cp_0a1b2c3d-0000-4000-8000-000000000000/kube-apiserver/0.log"
)

type bench struct {
	dir  string
	size int64
	runs int
}

func main() {
	megabytes := flag.Int64("mb", 200, "size of the input in MB; the part \"scale\" also takes ten times as much")
	runs := flag.Int("runs", 5, "runs of each side, of which the median counts")
	parts := flag.String("parts", "peer,audit,scale,idle", "what to measure")
	keep := flag.String("generate", "", "only write the inputs into this `folder`")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	b := bench{size: *megabytes * 1e6, runs: *runs}
	var err error
	if *keep != "" {
		err = generateAll(*keep, b.size)
	} else {
		err = b.run(ctx, strings.Split(*parts, ","))
	}
	if stop(); err != nil {
		log.Fatal(err)
	}
}

// generateAll writes inputs to profile with.
func generateAll(dir string, size int64) error {
	_, blocksErr := generate(filepath.Join(dir, "blocks.log"), size, false)
	_, auditErr := generateAuditLog(filepath.Join(dir, "unannotated.log"), unannotatedRun, size)
	_, folderErr := generateFolder(filepath.Join(dir, "control-plane"), size)
	return errors.Join(blocksErr, auditErr, folderErr)
}

func (b *bench) run(ctx context.Context, names []string) (err error) {
	if b.dir, err = os.MkdirTemp("", "klogtrace-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	parts := map[string]func(context.Context) error{"peer": b.blocks, "audit": b.auditLogs, "scale": b.scale, "idle": b.idle}
	for _, name := range names {
		if parts[name] == nil {
			return fmt.Errorf("there is no part %q", name)
		}
		if err := parts[name](ctx); err != nil {
			return err
		}
		fmt.Println()
	}
	return nil
}

// side is one collector configuration on one input.
type side struct {
	config, input string
	want          delivered
}

func (s side) run(ctx context.Context) (usage, error) {
	c, err := startCollector(ctx, collectorPath, s.config, s.input)
	if err != nil {
		return usage{}, err
	}
	err = c.await(ctx, s.want)
	u, stopErr := c.stop()
	if err = errors.Join(err, stopErr); err != nil {
		return u, fmt.Errorf("%s: %w", s.config, err)
	}
	return u, nil
}

type measure func(context.Context) (usage, error)

// inTurn alternates the runs, so that a busy moment hits all alike. It returns
// each one's median run by CPU time, with its highest peak of memory.
func inTurn(ctx context.Context, runs int, measures ...measure) ([]usage, error) {
	all := make([][]usage, len(measures))
	for range runs {
		for i, measure := range measures {
			u, err := measure(ctx)
			if err != nil {
				return nil, err
			}
			all[i] = append(all[i], u)
		}
	}
	medians := make([]usage, len(measures))
	for i, usages := range all {
		slices.SortFunc(usages, func(a, b usage) int { return cmp.Compare(a.cpu, b.cpu) })
		medians[i] = usages[len(usages)/2]
		for _, u := range usages {
			medians[i].peakMiB = max(medians[i].peakMiB, u.peakMiB)
		}
	}
	return medians, nil
}

// receiver measures our receiver.
func (b *bench) receiver(o ours, input string, want delivered) measure {
	return func(ctx context.Context) (usage, error) {
		config, err := o.write(b.dir)
		if err != nil {
			return usage{}, err
		}
		return side{config, input, want}.run(ctx)
	}
}

// peer measures a configuration of the stock receiver.
func peer(name, input string, records int64) measure {
	return side{"bench/peer/" + name, input, delivered{records: records}}.run
}

// convert measures klogtrace convert, and checks its summary.
func convert(input string, want delivered) measure {
	return func(ctx context.Context) (usage, error) {
		u, said, err := runCommand(ctx, nil, commandPath, "convert", input)
		return u, errors.Join(err, mustSay(said, fmt.Sprintf(" %d spans, %d log records", want.spans, want.records)))
	}
}

// report measures klogtrace report. want is a part of its heading, without commas.
func report(input, want string) measure {
	return func(ctx context.Context) (usage, error) {
		var printed strings.Builder
		u, said, err := runCommand(ctx, &printed, commandPath, "report", input)
		return u, errors.Join(err, mustSay(said+strings.ReplaceAll(printed.String(), ",", ""), want))
	}
}

func mustSay(said, want string) error {
	if !strings.Contains(said, want) {
		return fmt.Errorf("klogtrace should have said %q: %s", want, said)
	}
	return nil
}
