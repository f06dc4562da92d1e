package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

// An agent runs the receiver with diagnosis. A gateway finds the incidents, but one collector can do both.
var (
	withDiagnosis = []string{"receiver", "diagnosis"}
	withIncidents = []string{"receiver", "diagnosis", "incidents"}
)

func (b *bench) blocks(ctx context.Context) error {
	input := filepath.Join(b.dir, "blocks.log")
	c, err := generateBlocks(input, b.size)
	if err != nil {
		return err
	}
	receiver := collect(input, c.ours, "receiver")
	return b.compare(ctx,
		row{"Receiver, blocks", "`file_log`", lessCPU(6), receiver, collect(input, delivered{records: c.selected}, "stock-blocks")},
		row{"With diagnosis, blocks", "Receiver", moreCPU(1.5), collect(input, c.ours, withDiagnosis...), receiver},
		row{"With incidents, blocks", "Receiver", moreCPU(1.5), collect(input, c.ours, withIncidents...), receiver},
	)
}

func (b *bench) auditLog(ctx context.Context) error {
	input := filepath.Join(b.dir, "host", "audit.log")
	c, err := generateHost(filepath.Dir(input), 1, b.size)
	if err != nil {
		return err
	}
	receiver := collect(input, c.ours, "receiver")
	return b.compare(ctx,
		row{"Receiver, audit", "`file_log`", lessCPU(3.5), receiver, collect(input, delivered{records: c.selected}, "stock-audit")},
		row{"With incidents, audit", "Receiver", moreCPU(1.5), collect(input, c.ours, withIncidents...), receiver},
		row{"`report`, audit", "`jq`", lessCPU(5), report(input, c), jq(input, c)},
	)
}

func (b *bench) hosts(ctx context.Context) error {
	dir := filepath.Join(b.dir, "hosts")
	c, err := generateHosts(dir, b.size)
	if err != nil {
		return err
	}
	var first string
	on := func(cores string) measure {
		return func(ctx context.Context) (usage, error) {
			u, printed, err := runReport(ctx, dir, c, "taskset", "--cpu-list", cores)
			if first = cmp.Or(first, printed); err == nil && printed != first {
				err = errors.New("two runs printed different reports")
			}
			return u, err
		}
	}
	return b.compare(ctx, row{"`report`, three hosts, two cores", "One core", sooner(1.7), on("0,1"), on("0")})
}

func (b *bench) storm(ctx context.Context) error {
	long, short := filepath.Join(b.dir, "long-storm"), filepath.Join(b.dir, "short-storm")
	l, longErr := generateStorm(long, 2*b.size)
	s, shortErr := generateStorm(short, 2*b.size/10)
	if err := errors.Join(longErr, shortErr); err != nil {
		return err
	}
	collector := func(work string, configs []string) row {
		return row{work, "A tenth", moreCPU(11), collect(long+"/*.log", l.ours, configs...), collect(short+"/*.log", s.ours, configs...)}
	}
	return b.compare(ctx,
		row{"`report`, storm", "A tenth", moreCPU(11), report(long, l), report(short, s)},
		collector("With diagnosis, storm", withDiagnosis),
		collector("With incidents, storm", withIncidents),
	)
}

// large runs the command once on ten times the usual size, for its memory.
func (b *bench) large(ctx context.Context) error {
	for _, input := range []struct {
		name     string
		generate func(string, int64) (counts, error)
	}{{"blocks", generateBlocks}, {"hosts", generateHosts}} {
		path := filepath.Join(b.dir, "large-"+input.name)
		c, err := input.generate(path, 10*b.size)
		if err != nil {
			return err
		}
		u, err := report(path, c)(ctx)
		if err != nil {
			return err
		}
		fmt.Printf("| `report`, %s, tenfold | | %.2f | | | %.0f |\n", input.name, u.cpu.Seconds(), u.peakMiB)
	}
	return nil
}

// collect measures a collector, from its start until it has delivered what is wanted and has shut down.
func collect(input string, want delivered, configs ...string) measure {
	return func(ctx context.Context) (usage, error) {
		c, err := startCollector(ctx, input, configs...)
		if err != nil {
			return usage{}, err
		}
		err = c.await(ctx, want)
		u, stopErr := c.stop()
		return u, errors.Join(err, stopErr)
	}
}

func report(input string, c counts) measure {
	return func(ctx context.Context) (usage, error) {
		u, _, err := runReport(ctx, input, c)
		return u, err
	}
}

// runReport checks that the report has counted all blocks or slow requests. launcher is a command to run it under.
func runReport(ctx context.Context, input string, c counts, launcher ...string) (u usage, printed string, err error) {
	var out strings.Builder
	u, said, err := runCommand(ctx, &out, append(launcher, commandPath, "report", input)...)
	want := regexp.MustCompile(fmt.Sprintf(`\b%d (blocks|slow requests)`, c.slow))
	if err != nil || !want.MatchString(strings.ReplaceAll(out.String(), ",", "")) {
		return u, "", errors.Join(err, fmt.Errorf("klogtrace did not report %s: %s%s", want, said, &out))
	}
	return u, out.String(), nil
}

// jq measures the selection of the slow events.
func jq(input string, c counts) measure {
	return func(ctx context.Context) (usage, error) {
		var selected strings.Builder
		u, said, err := runCommand(ctx, &selected, "jq", "-c", `select(.annotations["`+latencyPrefix+`total"])`, input)
		if got := int64(strings.Count(selected.String(), "\n")); err != nil || got != c.annotated {
			return u, errors.Join(err, fmt.Errorf("jq selected %d events, not %d: %s", got, c.annotated, said))
		}
		return u, nil
	}
}
