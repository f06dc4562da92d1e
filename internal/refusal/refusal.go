// Package refusal tells whether a batch that was refused is worth sending again.
package refusal

import (
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/cenkalti/backoff/v7"
	"go.opentelemetry.io/collector/consumer/consumererror"
)

// RetryWithin is the longest delay of the collector's usual retries.
const RetryWithin = time.Minute

// NewDelays returns the pauses between our own tries.
func NewDelays() backoff.BackOff {
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.MaxInterval = 100*time.Millisecond, 5*time.Second
	return delays
}

// Neither type is exported. Each stands for one refusal, whatever it wraps.
var (
	permanentType     = reflect.TypeOf(consumererror.NewPermanent(errors.ErrUnsupported))
	severalCausesType = reflect.TypeOf(fmt.Errorf("%w: %w", errors.ErrUnsupported, errors.ErrUnsupported))
)

// Temporary returns a part of err that may pass, or nil if every pipeline
// took the batch or refused it for what it is.
//
// The collector joins the errors of all pipelines and exporters, and
// consumererror.IsPermanent is true if any one of them is. To go by that would
// let one backend's final refusal cost another its data.
func Temporary(err error) error { return temporary(err, false) }

// TemporaryForLogs is Temporary for a batch that holds only log records. It takes any
// "unimplemented" for a backend without logs, which must not hold up the traces.
func TemporaryForLogs(err error) error { return temporary(err, true) }

func temporary(err error, isOfLogs bool) error {
	if !consumererror.IsPermanent(err) {
		return err
	}
	if kind := reflect.TypeOf(err); kind == permanentType || kind == severalCausesType {
		return faultOfBackend(err, isOfLogs)
	}
	joined, isJoined := err.(interface{ Unwrap() []error })
	if !isJoined {
		return temporary(errors.Unwrap(err), isOfLogs)
	}
	for _, part := range joined.Unwrap() {
		if mayPass := temporary(part, isOfLogs); mayPass != nil {
			return mayPass
		}
	}
	return nil
}
