package refusal

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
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

func TestOnlyARefusalOfTheDataIsFinal(t *testing.T) {
	const byHTTP = "error exporting items, request to http://backend/v1/"
	for _, c := range []struct {
		code    codes.Code
		text    string
		isFinal bool
	}{
		{codes.Unauthenticated, "token expired", false},
		{codes.PermissionDenied, "no such tenant", false},
		{codes.ResourceExhausted, "RATE_LIMITED: ingestion rate limit exceeded while adding 413 bytes", false},
		{codes.Unknown, byHTTP + "traces responded with HTTP Status Code 500", false},
		{codes.Unimplemented, byHTTP + "traces responded with HTTP Status Code 404", false},
		{codes.Unimplemented, "unexpected HTTP status code received from server: 404 (Not Found)", false},
		{codes.Unimplemented, byHTTP + "logs responded with HTTP Status Code 404", true},
		{codes.Unimplemented, "unknown service opentelemetry.proto.collector.logs.v1.LogsService", true},
		{codes.InvalidArgument, "no such span", true},
		{codes.FailedPrecondition, "TRACE_TOO_LARGE", true},
		{codes.ResourceExhausted, "grpc: received message after decompression larger than max 4194304", true},
		{codes.Unknown, byHTTP + "traces responded with HTTP Status Code 413", true},
		{codes.Unknown, "unexpected HTTP status code received from server: 413 (Request Entity Too Large)", true},
		{codes.Internal, "Permanent error: the span has no name", true},
	} {
		exported := fmt.Errorf("not retryable error: %w", consumererror.NewPermanent(status.Error(c.code, c.text)))
		got := Temporary(errors.Join(consumererror.NewPermanent(errors.New("malformed")), exported))
		assert.Equal(t, c.isFinal, got == nil, c.text)
		assert.False(t, consumererror.IsPermanent(got), c.text)
	}
}

func TestTracesWaitForAMissingRoute(t *testing.T) {
	for _, text := range []string{"", "not implemented", "unknown method Export"} {
		err := consumererror.NewPermanent(status.Error(codes.Unimplemented, text))
		assert.Error(t, Temporary(err), text)
		assert.NoError(t, TemporaryForLogs(err), text)
	}
	assert.Error(t, TemporaryForLogs(consumererror.NewPermanent(status.Error(codes.Unimplemented, "from server: 404 (Not Found)"))))
}
