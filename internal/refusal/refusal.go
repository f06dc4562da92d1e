// Package refusal tells whether a batch that was refused is worth sending again.
package refusal

import (
	"errors"
	"fmt"
	"reflect"
	"time"

	"go.opentelemetry.io/collector/consumer/consumererror"
)

// RetryWithin is the longest delay of the collector's usual retries.
const RetryWithin = time.Minute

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
func Temporary(err error) error {
	if !consumererror.IsPermanent(err) {
		return err
	}
	if kind := reflect.TypeOf(err); kind == permanentType || kind == severalCausesType {
		return faultOfBackend(err)
	}
	joined, isJoined := err.(interface{ Unwrap() []error })
	if !isJoined {
		return Temporary(errors.Unwrap(err))
	}
	for _, part := range joined.Unwrap() {
		if temporary := Temporary(part); temporary != nil {
			return temporary
		}
	}
	return nil
}
