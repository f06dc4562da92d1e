package apiserverincidentsconnector

import (
	"fmt"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pipeline"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/klogtrace/klogtrace/internal/ids"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

func TestABacklogOfMoreIncidentsThanMayWaitLosesNone(t *testing.T) {
	for _, untilShutdown := range []time.Duration{0, 10 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			f := startLive(t)
			var batch model.Batch
			for n := range maxUnsent/2 + 100 {
				batch.Events = append(batch.Events, &model.Event{
					Server: apiserver, Time: time.Now().Add(-time.Duration(maxUnsent-n) * time.Hour), UID: ids.Hash(strconv.Itoa(n)), Message: fmt.Sprint(ids.Hash(fmt.Sprint(-n))), Meaning: model.Meaning{Problem: problem.FailedRequest.ID()},
				})
			}
			f.send(newMessage(0, &batch, &model.Traffic{}))
			time.Sleep(untilShutdown)
			f.stop()
			assert.Len(t, f.result().Found.Records, 2*len(batch.Events))
			assert.Zero(t, f.counted("dropped_items"))
		})
	}
}

func TestRecordsDoNotWaitForABackendWithoutLogs(t *testing.T) {
	err := consumererror.NewPermanent(status.Error(codes.Unimplemented, "not supported"))
	assert.False(t, (&outbox[int]{signal: pipeline.SignalLogs}).mayRetry(err))
	assert.True(t, (&outbox[int]{signal: pipeline.SignalTraces}).mayRetry(err))
}
