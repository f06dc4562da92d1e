package main

import (
	"context"
	"io"

	"github.com/klogtrace/klogtrace/internal/input"
	"github.com/klogtrace/klogtrace/internal/model"
)

// runOnOneClock is run for a command that prints nothing until the logs have ended. A clock shows only at some
// moments, so if one was off, files are read again. begin is called before each reading, and returns what uses its batches.
func (j *job) runOnOneClock(ctx context.Context, begin func() func(*model.Batch)) (*outcome, error) {
	var clocks []model.Clock
	unused, use := *j.filter, begin()
	result, err := j.run(ctx, func(batch *model.Batch) error {
		clocks = append(clocks, batch.Gaps.Clocks...)
		use(batch)
		return nil
	})
	if err != nil || len(clocks) == 0 || j.readsStdin() || input.HasPipe(j.files, j.env.stdin) {
		return result, err
	}
	// The first reading has given the warnings.
	env, quiet := j.env, *j.env
	j.env, quiet.stderr = &quiet, io.Discard
	defer func() { j.env = env }()

	*j.filter = unused
	use, j.adjust = begin(), func(batch *model.Batch) { batch.Gaps.Clocks, clocks = clocks, nil }
	return j.run(ctx, func(batch *model.Batch) error {
		use(batch)
		return nil
	})
}
