package apiserverdiagnosisprocessor

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/otlp"
)

func TestAPausedServerGivesNoStall(t *testing.T) {
	traces := logtest.Output(t, stream.Settings{}, []byte(logtest.TroubledAuditLog())).Traces
	own := model.Pause{Server: traces[0].Server, Interval: traces[len(traces)-1].Root().Interval}
	for name, test := range map[string]struct {
		pause  model.Pause
		stalls int
	}{
		"its own pause":    {own, 0},
		"another server's": {model.Pause{Server: &model.Server{Service: model.APIServer, Instance: "other"}, Interval: own.Interval}, 1},
		"an earlier one":   {model.Pause{Server: own.Server, Interval: model.Interval{Start: own.Start - 9*time.Second, End: own.Start}}, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := start(t)
			require.NoError(t, f.ConsumeTraces(t.Context(), otlp.Write(traces)))
			time.Sleep(model.LongestRequest + 2*time.Second)
			require.NoError(t, f.ConsumeTraces(t.Context(), otlp.TrafficBatches(&model.Traffic{Pauses: []model.Pause{test.pause}})[0].Write()))
			time.Sleep(15 * time.Second)
			assert.Len(t, f.result().Named(stallName), test.stalls, name)
			require.NoError(t, f.Shutdown(t.Context()))
			assert.Len(t, f.result().Named(stallName), test.stalls, name)
		})
	}
}
