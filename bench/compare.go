package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
)

var (
	standard      = ours{minSeverity: "error"}
	withDiagnosis = ours{minSeverity: "error", diagnosis: true}
)

// comparison is one row of a table.
type comparison struct {
	name, against string
	ours, theirs  measure
}

func (b *bench) compare(ctx context.Context, rows ...comparison) error {
	fmt.Printf("%-24s %-20s %8s %8s %7s %9s %9s\n", "ours", "against", "CPU", "theirs", "ratio", "peak MiB", "theirs")
	for _, row := range rows {
		u, err := inTurn(ctx, b.runs, row.ours, row.theirs)
		if err != nil {
			return err
		}
		own, other := u[0].cpu.Seconds(), u[1].cpu.Seconds()
		ratio := fmt.Sprintf("%.1fx", other/own)
		if own > other {
			ratio = fmt.Sprintf("%+.0f%%", 100*(own/other-1))
		}
		fmt.Printf("%-24s %-20s %7.2fs %7.2fs %7s %9.0f %9.0f\n", row.name, row.against, own, other, ratio, u[0].peakMiB, u[1].peakMiB)
	}
	return nil
}

func (b *bench) blocks(ctx context.Context) error {
	plain, cri := filepath.Join(b.dir, "apiserver.log"), filepath.Join(b.dir, podLog)
	p, plainErr := generate(plain, b.size, false)
	c, criErr := generate(cri, b.size, true)
	if err := errors.Join(plainErr, criErr); err != nil {
		return err
	}
	receiver := func(o ours, input string, c counts) measure { return b.receiver(o, input, o.want(c)) }
	all := ours{minSeverity: "info"}
	fmt.Printf("%d MB, %d blocks, %d spans; median of %d runs\n", p.bytes/1e6, p.blocks, p.spans, b.runs)
	return b.compare(ctx,
		comparison{"default settings", "filtered.yaml", receiver(standard, plain, p), peer("filtered.yaml", plain, p.blocks+p.errors+p.webhookWarnings)},
		comparison{"with diagnosis", "the first row", receiver(withDiagnosis, plain, p), receiver(standard, plain, p)},
		comparison{"min_severity: info", "all-lines.yaml", receiver(all, plain, p), peer("all-lines.yaml", plain, p.entries)},
		comparison{"min_severity: info, CRI", "cri.yaml", receiver(all, cri, c), peer("cri.yaml", cri, c.entries)},
	)
}

func (b *bench) auditLogs(ctx context.Context) error {
	annotated, unannotated := filepath.Join(b.dir, "audit.log"), filepath.Join(b.dir, "unannotated.log")
	a, annotatedErr := generateAuditLog(annotated, annotatedRun, b.size)
	u, unannotatedErr := generateAuditLog(unannotated, unannotatedRun, b.size)
	if err := errors.Join(annotatedErr, unannotatedErr); err != nil {
		return err
	}
	fmt.Printf("%d MB; median of %d runs\n", a.bytes/1e6, b.runs)
	fmt.Printf("with annotations: %d events, %d slow, %d failed\n", a.events, a.slow, a.failures)
	fmt.Printf("without: %d events, %d slow, %d failed\n", u.events, u.slow, u.failures)
	return b.compare(ctx,
		comparison{"with annotations", "audit-filtered.yaml", b.receiver(standard, annotated, a.want()), peer("audit-filtered.yaml", annotated, a.filtered)},
		comparison{"without annotations", "audit-all.yaml", b.receiver(standard, unannotated, u.want()), peer("audit-all.yaml", unannotated, u.events)},
		comparison{"klogtrace report", "jq", report(annotated, auditHeading(a.events, a)), jq(annotated, a.annotated)},
	)
}

// auditHeading is how a report says that it has read an audit log, among that many lines.
func auditHeading(lines int64, c auditCounts) string {
	return fmt.Sprintf("\n%d lines 0 blocks %d slow requests", lines, c.slow)
}

// jq measures the selection of the slow events.
func jq(input string, want int64) measure {
	return func(ctx context.Context) (usage, error) {
		var selected bytes.Buffer
		u, said, err := runCommand(ctx, &selected, "jq", "-c", `select(.annotations["`+latencyPrefix+`total"])`, input)
		if got := int64(bytes.Count(selected.Bytes(), []byte("\n"))); err != nil || got != want {
			return u, errors.Join(err, fmt.Errorf("jq selected %d events, not %d: %s", got, want, said))
		}
		return u, nil
	}
}
