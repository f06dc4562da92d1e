// Command bench measures the built collector and command against the stock
// file_log receiver. Run it with "make bench", on Linux. It prints figures and
// judges nothing, except that every run delivered all of its input.
package main

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"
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
	parts := flag.String("parts", "peer,scale,idle", "what to measure")
	keep := flag.String("generate", "", "only write an input to this `file`")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	b := bench{size: *megabytes * 1e6, runs: *runs}
	var err error
	if *keep != "" {
		_, err = generate(*keep, b.size, false)
	} else {
		err = b.run(ctx, strings.Split(*parts, ","))
	}
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(ctx context.Context, names []string) (err error) {
	if b.dir, err = os.MkdirTemp("", "klogtrace-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	parts := map[string]func(context.Context) error{"peer": b.againstPeer, "scale": b.scale, "idle": b.idle}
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

func (b *bench) side(o ours, input string, c counts) measure {
	return func(ctx context.Context) (usage, error) {
		config, err := o.write(b.dir)
		if err != nil {
			return usage{}, err
		}
		return side{config, input, o.want(c)}.run(ctx)
	}
}

func (b *bench) againstPeer(ctx context.Context) error {
	plain, cri := filepath.Join(b.dir, "apiserver.log"), filepath.Join(b.dir, podLog)
	p, plainErr := generate(plain, b.size, false)
	c, criErr := generate(cri, b.size, true)
	if err := errors.Join(plainErr, criErr); err != nil {
		return err
	}
	peer := func(name, input string, records int64) measure {
		return side{"bench/peer/" + name, input, delivered{records: records}}.run
	}
	standard, all := ours{minSeverity: "error"}, ours{minSeverity: "info"}
	fmt.Printf("%d MB, %d blocks, %d spans; median of %d runs\n", p.bytes/1e6, p.blocks, p.spans, b.runs)
	fmt.Printf("%-24s %-16s %8s %8s %7s %9s %9s\n", "ours", "against", "CPU", "theirs", "ratio", "peak MiB", "theirs")
	for _, row := range []struct {
		name, against string
		ours, theirs  measure
	}{
		{"default settings", "filtered.yaml", b.side(standard, plain, p), peer("filtered.yaml", plain, p.blocks+p.errors+p.webhookWarnings)},
		{"min_severity: info", "all-lines.yaml", b.side(all, plain, p), peer("all-lines.yaml", plain, p.entries)},
		{"min_severity: info, CRI", "cri.yaml", b.side(all, cri, c), peer("cri.yaml", cri, c.entries)},
		{"with diagnosis", "the first row", b.side(ours{minSeverity: "error", diagnosis: true}, plain, p), b.side(standard, plain, p)},
	} {
		u, err := inTurn(ctx, b.runs, row.ours, row.theirs)
		if err != nil {
			return err
		}
		ratio := fmt.Sprintf("%.1fx", u[1].cpu.Seconds()/u[0].cpu.Seconds())
		if row.name == "with diagnosis" {
			ratio = fmt.Sprintf("%+.0f%%", 100*(u[0].cpu.Seconds()/u[1].cpu.Seconds()-1))
		}
		fmt.Printf("%-24s %-16s %7.2fs %7.2fs %7s %9.0f %9.0f\n", row.name, row.against, u[0].cpu.Seconds(), u[1].cpu.Seconds(), ratio, u[0].peakMiB, u[1].peakMiB)
	}
	return nil
}

func (b *bench) scale(ctx context.Context) error {
	const factor = 10
	small, large := filepath.Join(b.dir, "apiserver.log"), filepath.Join(b.dir, "large.log")
	s, smallErr := generate(small, b.size, false)
	l, largeErr := generate(large, factor*b.size, false)
	if err := errors.Join(smallErr, largeErr); err != nil {
		return err
	}
	command := func(name string) func(string, counts) measure {
		return func(input string, c counts) measure {
			return func(ctx context.Context) (usage, error) {
				u, said, err := runCommand(ctx, commandPath, name, input)
				if err != nil || !strings.Contains(said, fmt.Sprintf(" %d spans, %d log records", c.spans, c.records())) {
					return u, errors.Join(err, fmt.Errorf("klogtrace %s should have found %+v: %s", name, c, said))
				}
				return u, nil
			}
		}
	}
	fmt.Printf("%-20s %26s %26s %17s\n", "CPU, wall, peak MiB", fmt.Sprint(s.bytes/1e6, " MB"), fmt.Sprint(l.bytes/1e6, " MB"), "growth: CPU, MiB")
	for _, row := range []struct {
		name string
		on   func(string, counts) measure
	}{
		{"collector", func(input string, c counts) measure {
			return b.side(ours{minSeverity: "error", diagnosis: true}, input, c)
		}},
		{"klogtrace convert", command("convert")},
		{"klogtrace report", command("report")},
	} {
		u, err := inTurn(ctx, min(b.runs, 3), row.on(small, s), row.on(large, l))
		if err != nil {
			return err
		}
		fmt.Printf("%-20s", row.name)
		for _, one := range u {
			fmt.Printf(" %10.2fs %7.2fs %5.0f", one.cpu.Seconds(), one.wall.Seconds(), one.peakMiB)
		}
		fmt.Printf(" %9.1fx %+5.0f%%\n", u[1].cpu.Seconds()/u[0].cpu.Seconds(), 100*(u[1].peakMiB/u[0].peakMiB-1))
	}
	return nil
}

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
