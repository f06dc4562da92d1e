package apiserverdiagnosisprocessor

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/otlp"
)

// store is a host, its storage extension, and that one's client.
type store struct {
	component.StartFunc
	component.ShutdownFunc
	value []byte
	err   error
}

var storeID = component.MustNewID("store")

func (s *store) GetExtensions() map[component.ID]component.Component {
	return map[component.ID]component.Component{storeID: s}
}

func (s *store) GetClient(context.Context, component.Kind, component.ID, string) (storage.Client, error) {
	return s, s.err
}
func (s *store) Get(context.Context, string) ([]byte, error) { return s.value, nil }
func (*store) Set(context.Context, string, []byte) error     { return errors.ErrUnsupported }
func (*store) Delete(context.Context, string) error          { return errors.ErrUnsupported }
func (*store) Close(context.Context) error                   { return nil }

func (s *store) Batch(_ context.Context, operations ...*storage.Operation) error {
	s.value = operations[0].Value
	return nil
}

func (s *store) start(t *testing.T) *fixture {
	t.Helper()
	return startWith(t, &Config{Storage: &storeID}, s)
}

func TestARestartChangesNoStallAndNoCause(t *testing.T) {
	for _, name := range []string{"field/etcd-stalls.log", "captured/v1.22/apiserver.log.gz", "captured/v1.29/apiserver.log.gz"} {
		traces := logtest.Output(t, stream.Settings{}, logtest.Read(t, name)).Traces
		follow := func(restarts func() bool) (all logtest.Result) {
			synctest.Test(t, func(t *testing.T) {
				disk := &store{}
				f := disk.start(t)
				restart := func() {
					require.NoError(t, f.Shutdown(t.Context()))
					all.Add(f.result())
					f = disk.start(t)
				}
				for i, trace := range traces {
					time.Sleep(trace.Root().End - traces[max(0, i-1)].Root().End)
					require.NoError(t, f.ConsumeTraces(t.Context(), otlp.Write(traces[i:i+1])))
					if restarts() {
						restart()
					}
				}
				time.Sleep(2 * time.Minute)
				restart()
				time.Sleep(time.Hour)
				restart()
				require.NoError(t, f.Shutdown(t.Context()))
				assert.Less(t, len(disk.value), 100, "nothing is kept for ever")
			})
			return all
		}
		random, want := rand.New(rand.NewPCG(1, 2)), follow(func() bool { return false })
		require.NotEmpty(t, want.Named(stallName))
		logtest.RequireSame(t, want, follow(func() bool { return random.IntN(8) == 0 }))
	}
}

func TestAStallThatIsRefusedAtTheShutdownComesAfterTheRestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := &store{}
		f := disk.start(t)
		require.NoError(t, f.ConsumeTraces(t.Context(), spans(t, stall)))
		f.refusing.Store(true)
		time.Sleep(time.Hour)
		require.NoError(t, f.Shutdown(t.Context()))
		f = disk.start(t)
		time.Sleep(time.Minute)
		assert.Len(t, f.result().Named(stallName), 1)
		require.NoError(t, f.Shutdown(t.Context()))
	})
}

func TestStorageThatFailsStopsNothingAndLosesNoOpenStall(t *testing.T) {
	disk := &store{value: []byte("damaged")}
	f := disk.start(t)
	require.NoError(t, f.ConsumeTraces(t.Context(), spans(t, stall)))
	disk.err = storage.ErrStorageFull
	require.NoError(t, f.Shutdown(t.Context()))
	assert.Len(t, f.result().Named(stallName), 1)
}
