package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// subject is one program on one input.
type subject struct {
	name    string
	measure measure
}

// scale takes one kind of input at a time, since the large ones need much disk.
func (b *bench) scale(ctx context.Context) error {
	fmt.Printf("%-28s %26s %26s %17s\n", "CPU, wall, peak MiB", fmt.Sprint(b.size/1e6, " MB"), "ten times as much", "growth: CPU, MiB")
	if err := b.growth(ctx, b.onBlocks); err != nil {
		return err
	}
	return b.growth(ctx, b.onFolder)
}

func (b *bench) onBlocks(dir string, size int64) ([]subject, error) {
	input := filepath.Join(dir, "apiserver.log")
	c, err := generate(input, size, false)
	want := standard.want(c)
	return []subject{
		{"blocks: collector", b.receiver(withDiagnosis, input, want)},
		{"blocks: klogtrace convert", convert(input, want)},
		{"blocks: klogtrace report", report(input, fmt.Sprintf(" %d blocks", c.blocks))},
	}, err
}

func (b *bench) onFolder(dir string, size int64) ([]subject, error) {
	c, err := generateFolder(dir, size)
	auditLog := filepath.Join(dir, "audit.log")
	return []subject{
		{"audit log: collector", b.receiver(withDiagnosis, auditLog, c.audit.want())},
		{"audit log: klogtrace report", report(auditLog, auditHeading(c.audit.events, c.audit))},
		{"folder: klogtrace report", report(dir, auditHeading(c.lines, c.audit))},
	}, err
}

func (b *bench) growth(ctx context.Context, prepare func(dir string, size int64) ([]subject, error)) error {
	dir := filepath.Join(b.dir, "scale")
	defer os.RemoveAll(dir)
	small, smallErr := prepare(filepath.Join(dir, "small"), b.size)
	large, largeErr := prepare(filepath.Join(dir, "large"), 10*b.size)
	if err := errors.Join(smallErr, largeErr); err != nil {
		return err
	}
	for i := range small {
		u, err := inTurn(ctx, min(b.runs, 3), small[i].measure, large[i].measure)
		if err != nil {
			return err
		}
		fmt.Printf("%-28s", small[i].name)
		for _, one := range u {
			fmt.Printf(" %10.2fs %7.2fs %5.0f", one.cpu.Seconds(), one.wall.Seconds(), one.peakMiB)
		}
		fmt.Printf(" %9.1fx %+5.0f%%\n", u[1].cpu.Seconds()/u[0].cpu.Seconds(), 100*(u[1].peakMiB/u[0].peakMiB-1))
	}
	return nil
}
