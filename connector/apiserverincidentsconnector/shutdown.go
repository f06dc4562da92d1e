package apiserverincidentsconnector

import (
	"context"
	"time"
)

// scrapeWait is enough for a scrape and for the rule, and less than Kubernetes gives a pod to end.
const scrapeWait = 22 * time.Second

// Shutdown closes all incidents, unless the next process goes on with them. It offers what waits once more.
func (f *finder) Shutdown(ctx context.Context) error {
	f.cancel()
	f.background.Wait()
	defer f.telemetry.Shutdown()
	f.mu.Lock()
	goesOn := f.keeper != nil && f.keeper.handOver(ctx)
	if !goesOn {
		// With a storage, an update is stored before it is sent.
		mayDrain := f.keeper == nil
		for _, c := range f.clusters {
			mayDrain = mayDrain && f.drain(ctx, c)
			c.finish(time.Now())
		}
		f.passOn(ctx)
	}
	f.mu.Unlock()
	f.traces.close(ctx, goesOn)
	f.logs.close(ctx, goesOn)
	if f.keeper != nil {
		f.keeper.close(ctx)
	}
	if f.metrics != nil {
		f.sendMetrics(ctx, time.Now())
	}
	if f.keeper != nil && f.keeper.config.CloseAtShutdown {
		// The next process may never learn of that incident.
		select {
		case <-ctx.Done():
		case <-time.After(time.Until(f.alerted.Add(scrapeWait))):
		}
	}
	return nil
}

// drain judges a backlog at the shutdown, and sends its incidents in parts for as long as the pipelines take them.
func (f *finder) drain(ctx context.Context, c *cluster) (areTaken bool) {
	const partSize = 128 << 10
	for c.waiting.Size() > partSize {
		c.giveInOrder(c.waiting.Beyond(c.waiting.Size()-partSize), time.Now())
		f.passOn(ctx)
		f.traces.send(ctx)
		if f.logs.send(ctx); !f.traces.isEmpty() || !f.logs.isEmpty() {
			return false
		}
	}
	return true
}
