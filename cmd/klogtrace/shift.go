package main

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/ids"
	"github.com/klogtrace/klogtrace/internal/input"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/tempfile"
)

// shiftToNow reads the input once to find its end, and sets the job to move
// that to the present. cleanUp frees the copy of standard input.
func (j *job) shiftToNow(ctx context.Context) (cleanUp func(), err error) {
	cleanUp = func() {}
	if i := slices.IndexFunc(j.files, func(f input.File) bool { return f.Info != nil && !f.Info.Mode().IsRegular() }); i >= 0 {
		return cleanUp, fmt.Errorf("--shift-to-now reads its input twice, which %s does not allow; pipe it to standard input", j.files[i].Path)
	}
	stdin := io.NewSectionReader(nil, 0, 0)
	if j.readsStdin() {
		copied, err := tempfile.Create(os.TempDir())
		if err != nil {
			return cleanUp, err
		}
		cleanUp = func() { _ = copied.Close() }
		size, isInterrupted, err := input.CopyPipe(ctx, copied, j.env.stdin)
		if err != nil {
			return cleanUp, fmt.Errorf("cannot copy standard input: %w", err)
		}
		j.isInterrupted = isInterrupted
		stdin, j.env.stdin = io.NewSectionReader(copied, 0, size), io.NewSectionReader(copied, 0, size)
	}
	result, err := j.read(ctx, &input.Reader{Options: j.options, Stdin: stdin, Emit: func(*model.Batch) error { return nil }})
	if last := j.filter.End(&result.Stats); err == nil && !last.IsZero() {
		by := shift(j.env.now().Sub(last))
		j.adjust = by.apply
		j.filter.SetShift(time.Duration(by))
		j.env.say(fmt.Sprintf("moving all times by %s, under new IDs", time.Duration(by).Round(time.Second)))
	}
	return cleanUp, err
}

// shift moves times, and makes new IDs so that a moved copy never merges with
// the original or with a copy that was moved by another amount.
type shift time.Duration

func (s shift) apply(batch *model.Batch) {
	for _, t := range batch.Traces {
		t.ID = s.traceID(t.ID)
		for i := range t.Items {
			item := &t.Items[i]
			sum := s.hash(string(item.ID[:]))
			item.ID = model.SpanID(sum[:8])
			item.Start += time.Duration(s)
			item.End += time.Duration(s)
		}
	}
	for _, e := range batch.Events {
		e.TraceID, e.UID = s.traceID(e.TraceID), s.hash(hex.EncodeToString(e.UID[:]))
		if !e.Time.IsZero() {
			e.Time = e.Time.Add(time.Duration(s))
		}
	}
	for i := range batch.Served {
		batch.Served[i].Start += time.Duration(s)
		batch.Served[i].End += time.Duration(s)
	}
	for i := range batch.Coverage {
		if c := &batch.Coverage[i]; !c.First.IsZero() {
			c.First, c.Last = c.First.Add(time.Duration(s)), c.Last.Add(time.Duration(s))
		}
	}
}

func (s shift) hash(id string) [16]byte { return ids.Hash(time.Duration(s).String() + id) }

func (s shift) traceID(id model.TraceID) model.TraceID {
	if id == (model.TraceID{}) {
		return id
	}
	return s.hash(string(id[:]))
}
