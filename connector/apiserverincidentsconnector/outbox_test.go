package apiserverincidentsconnector

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pipeline"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func TestRecordsDoNotWaitForABackendWithoutLogs(t *testing.T) {
	err := consumererror.NewPermanent(status.Error(codes.Unimplemented, "not supported"))
	assert.False(t, (&outbox[int]{signal: pipeline.SignalLogs}).mayRetry(err))
	assert.True(t, (&outbox[int]{signal: pipeline.SignalTraces}).mayRetry(err))
}
