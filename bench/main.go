// Command bench measures the built collector and command, and prints the tables of
// docs/accuracy.md. Run it with "make bench", on Linux with two cores or more.
// It fails only if a run did not deliver what its input holds.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
)

const (
	collectorPath = "bin/otelcol-klogtrace"
	commandPath   = "bin/klogtrace"
)

type bench struct {
	// dir takes the inputs.
	dir  string
	size int64
	runs int
}

func main() {
	megabytes := flag.Int64("mb", 100, "the usual size of an input, in MB")
	runs := flag.Int("runs", 5, "runs of each side, of which the median counts")
	parts := flag.String("parts", "blocks,audit,hosts,storm,large,rest", "what to measure")
	keep := flag.String("keep", "", "leave the inputs in this `folder`, to profile with")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	b := bench{dir: *keep, size: *megabytes * 1e6, runs: max(1, *runs)}
	err := b.run(ctx, strings.Split(*parts, ","))
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(ctx context.Context, names []string) (err error) {
	if b.dir == "" {
		if b.dir, err = os.MkdirTemp("", "klogtrace-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(b.dir)
	}
	parts := map[string]func(context.Context) error{
		"blocks": b.blocks, "audit": b.auditLog, "hosts": b.hosts, "storm": b.storm, "large": b.large, "rest": b.rest,
	}
	fmt.Println("| Work | Beside | CPU seconds | Result | Goal | Peak MiB, of 100 for a collector and 150 for `report` |\n|---|---|---|---|---|---|")
	for _, name := range names {
		if parts[name] == nil {
			return fmt.Errorf("there is no part %q", name)
		}
		if err := parts[name](ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// measure runs a program once.
type measure func(context.Context) (usage, error)

// row sets our work beside some other.
type row struct {
	work, beside string
	goal         goal
	ours, other  measure
}

// goal words the result of a row, and what that must reach.
type goal func(ours, other usage) (result, mustReach string)

func lessCPU(times float64) goal {
	return func(ours, other usage) (string, string) {
		return fmt.Sprintf("%.1f× less", other.cpu.Seconds()/ours.cpu.Seconds()), fmt.Sprintf("%g×", times)
	}
}

func moreCPU(times float64) goal {
	return func(ours, other usage) (string, string) {
		return fmt.Sprintf("%.1f× as much", ours.cpu.Seconds()/other.cpu.Seconds()), fmt.Sprintf("≤%g×", times)
	}
}

func sooner(times float64) goal {
	return func(ours, other usage) (string, string) {
		return fmt.Sprintf("%.2f× sooner", other.wall.Seconds()/ours.wall.Seconds()), fmt.Sprintf("%g×", times)
	}
}

// compare alternates the runs of a row, so that a busy moment hits both sides alike.
func (b *bench) compare(ctx context.Context, rows ...row) error {
	for _, r := range rows {
		var sides [2][]usage
		for range b.runs {
			for i, measure := range [...]measure{r.ours, r.other} {
				u, err := measure(ctx)
				if err != nil {
					return fmt.Errorf("%s: %w", r.work, err)
				}
				sides[i] = append(sides[i], u)
			}
		}
		ours, other := summary(sides[0]), summary(sides[1])
		result, mustReach := r.goal(ours, other)
		fmt.Printf("| %s | %s | %.2f/%.2f | %s | %s | %.0f |\n", r.work, r.beside, ours.cpu.Seconds(), other.cpu.Seconds(), result, mustReach, ours.peakMiB)
	}
	return nil
}

// summary returns the median times, and the highest peak of memory.
func summary(runs []usage) (u usage) {
	slices.SortFunc(runs, func(a, b usage) int { return cmp.Compare(a.cpu, b.cpu) })
	u.cpu = runs[len(runs)/2].cpu
	slices.SortFunc(runs, func(a, b usage) int { return cmp.Compare(a.wall, b.wall) })
	u.wall = runs[len(runs)/2].wall
	for _, run := range runs {
		u.peakMiB = max(u.peakMiB, run.peakMiB)
	}
	return u
}
