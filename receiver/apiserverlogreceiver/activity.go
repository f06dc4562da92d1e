package apiserverlogreceiver

import (
	"context"
	"sync/atomic"
	"time"
)

// lullTime is far more than a file needs between two calls of the callback.
const lullTime = 200 * time.Millisecond

// activity tells when the files of a poll have been read. The file consumer
// does not say so while one of them is held up.
type activity struct {
	begun, ended atomic.Int64
}

// begin notes a call of the callback.
func (a *activity) begin() (end func()) {
	a.begun.Add(1)
	return func() { a.ended.Add(1) }
}

// waitForLull returns when no call has run for lullTime, or the context is cancelled.
func (a *activity) waitForLull(ctx context.Context) {
	for {
		ended := a.ended.Load()
		select {
		case <-ctx.Done():
			return
		case <-time.After(lullTime):
			if a.begun.Load() == ended {
				return
			}
		}
	}
}
