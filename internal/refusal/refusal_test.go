package refusal

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/consumer/consumererror"
)

func TestTemporary(t *testing.T) {
	busy, bad := errors.New("503"), consumererror.NewPermanent(errors.New("400"))
	for name, c := range map[string]struct{ err, want error }{
		"accepted":                  {nil, nil},
		"temporary":                 {busy, busy},
		"permanent":                 {fmt.Errorf("not retryable: %w", bad), nil},
		"permanent for all":         {errors.Join(bad, bad), nil},
		"permanent for one":         {errors.Join(bad, busy), busy},
		"behind another connector":  {errors.Join(bad, fmt.Errorf("forward: %w", errors.Join(busy, bad))), busy},
		"declared permanent as one": {consumererror.NewPermanent(errors.Join(bad, busy)), nil},
		"one error with two causes": {fmt.Errorf("%w: %w", errors.New("export failed"), bad), nil},
	} {
		assert.Equal(t, c.want, Temporary(c.err), name)
	}
}
