package export

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v7"
)

const (
	// DefaultRetryFor is how long one batch is tried again before the export fails.
	DefaultRetryFor = 15 * time.Second
	// maxRequestedWait is the longest wait that an endpoint can ask for, unless
	// the time for retries is longer.
	maxRequestedWait = 5 * time.Minute
	// longWait is a wait that would look like a hang if nothing was said.
	longWait = 5 * time.Second
)

// retry calls attempt until it succeeds, fails for good, or fails after retryFor
// has passed. A wait that the endpoint asks for is kept in full, also if it ends
// after that: a rate limit of 30 s must not end a run that retries for 15 s.
func retry[R any](ctx context.Context, retryFor time.Duration, warn func(string), attempt func() (R, error)) (R, error) {
	start := time.Now()
	intervals := backoff.NewExponentialBackOff()
	intervals.InitialInterval, intervals.MaxInterval = min(retryFor, 250*time.Millisecond), min(retryFor, 4*time.Second)
	result, err := backoff.Retry(ctx, func() (R, error) {
		result, err := attempt()
		temporary, isTemporary := errors.AsType[temporaryError](err)
		wait := temporary.wait.Round(time.Second)
		switch {
		case !isTemporary || time.Since(start) >= retryFor:
			return result, backoff.Permanent(err)
		case temporary.wait <= 0:
			return result, err
		case temporary.wait > max(maxRequestedWait, retryFor):
			return result, backoff.Permanent(fmt.Errorf("%w; it asks for a wait of %s, which needs a --retry-for of that length", err, wait))
		case temporary.wait >= longWait:
			warn(fmt.Sprintf("waiting %s, as the endpoint asks: %v", wait, err))
		}
		return result, backoff.RetryAfter(temporary.wait, err)
	}, backoff.WithBackOff(intervals), backoff.WithMaxElapsedTime(0))
	if stopped := backoff.AsRetryError(err); stopped != nil {
		err = stopped.LastErr
	}
	return result, err
}
