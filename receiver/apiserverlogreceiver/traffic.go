package apiserverlogreceiver

import (
	"context"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file reports what only the fast requests of a file show. That is held in
// memory for about a minute, and is no part of the promise of delivery.

const trafficInterval = time.Second

// watchTraffic lets the time of silent files pass, until the context is cancelled.
func (r *logReceiver) watchTraffic(ctx context.Context) {
	ticker := time.NewTicker(trafficInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// While one file waits for the pipelines, the others are not polled, and only seem silent.
		if r.delivery.isRetrying() {
			continue
		}
		for _, found := range r.files.takeTraffic(func(state *file) {
			state.silence += trafficInterval
			state.traffic.Pass(state.silence)
		}) {
			_ = r.delivery.sendTraffic(ctx, &found) // Its only error is the context's.
		}
	}
}

// flushTraffic tries only once, so that a backend that is down does not hold up the shutdown.
func (r *logReceiver) flushTraffic(ctx context.Context) {
	r.delivery.isLastTry = true
	for _, found := range r.files.takeTraffic(func(state *file) { state.traffic.Flush() }) {
		_ = r.delivery.sendTraffic(ctx, &found) // As above.
	}
}

// takeTraffic calls advance for each file that is not being read, and returns what those have shown.
func (f *files) takeTraffic(advance func(*file)) (all []model.Traffic) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, state := range f.byPath {
		if state.mu.TryLock() {
			advance(state)
			all = append(all, state.traffic.Take())
			state.mu.Unlock()
		}
	}
	return all
}
