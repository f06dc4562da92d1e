package apiserverincidentsconnector

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/otlp"
)

var diskID = component.MustNewID("disk")

type folder struct{ Directory string }

// disk is a host, its storage extension, and that one's client.
type disk struct {
	component.StartFunc
	component.ShutdownFunc
	storage.Client

	mu     sync.Mutex
	values map[string][]byte
	// cfg names a folder as file_storage does.
	cfg *folder
	// These make it fail.
	readError, writeError error
}

func (d *disk) GetExtensions() map[component.ID]component.Component {
	return map[component.ID]component.Component{diskID: d}
}

func (d *disk) GetClient(context.Context, component.Kind, component.ID, string) (storage.Client, error) {
	return d, nil
}

func (*disk) Close(context.Context) error { return nil }

func (d *disk) Get(_ context.Context, key string) ([]byte, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.readError != nil {
		return nil, d.readError
	}
	return d.values[key], nil
}

func (d *disk) Batch(_ context.Context, operations ...*storage.Operation) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.writeError != nil {
		return d.writeError
	}
	for _, operation := range operations {
		if d.values[operation.Key] = operation.Value; operation.Type == storage.Delete {
			delete(d.values, operation.Key)
		}
	}
	return nil
}

func (d *disk) copyOfValues() map[string][]byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.values)
}

func (d *disk) failWrites(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.writeError = err
}

// gateway is a fixture with a storage. It needs synctest.
type gateway struct {
	*fixture
	disk     *disk
	config   Config
	warnings *observer.ObservedLogs
	// maxSize replaces maxJournalSize.
	maxSize int
}

func newGateway(t *testing.T, values map[string][]byte) *gateway {
	t.Helper()
	core, warnings := observer.New(zap.WarnLevel)
	g := &gateway{fixture: newFixture(t), disk: &disk{values: values}, config: Config{Storage: &diskID}, warnings: warnings, maxSize: maxJournalSize}
	g.logger = zap.New(core)
	return g
}

func startGateway(t *testing.T) *gateway {
	t.Helper()
	g := newGateway(t, map[string][]byte{})
	g.start()
	return g
}

func (g *gateway) finder() *finder { return g.all[0].(*instance).Inner }

func (g *gateway) start() {
	// A new process has a new exporter.
	clear(g.shown)
	g.startWith(new(g.config), g.disk)
	synctest.Wait()
	g.finder().mu.Lock()
	defer g.finder().mu.Unlock()
	g.finder().keeper.maxSize = g.maxSize
}

// kill lets nothing reach the disk or the backend of what the connector does at its shutdown.
func (g *gateway) kill() {
	synctest.Wait()
	left, wasDown := &disk{values: g.disk.copyOfValues(), cfg: g.disk.cfg}, g.isDown.Swap(true)
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	for _, c := range g.all {
		assert.NoError(g.tb, c.Shutdown(ended))
	}
	g.disk = left
	g.isDown.Store(wasDown)
}

// outage is a time without a gateway.
type outage struct {
	model.Interval
	isKill bool
}

// run sends messages in time. Those of an outage come late: each log finds the new gateway at a moment of its own.
func (g *gateway) run(logs [][]message, outages []outage, delay func(outage) time.Duration) {
	var all []message
	for _, log := range logs {
		log = slices.Clone(log)
		for _, o := range outages {
			back := o.End + delay(o)
			for i := range log {
				if log[i].at >= o.Start && log[i].at < back {
					log[i].at = back
				}
			}
		}
		all = append(all, log...)
	}
	slices.SortStableFunc(all, func(a, b message) int { return cmp.Compare(a.at, b.at) })
	for _, o := range outages {
		before, _ := slices.BinarySearchFunc(all, o.Start, func(m message, at model.Instant) int { return cmp.Compare(m.at, at) })
		g.sendInTime(all[:before])
		all = all[before:]
		if sleepUntil(o.Start); o.isKill {
			g.kill()
		} else {
			g.stop()
		}
		sleepUntil(o.End)
		g.start()
	}
	g.sendInTime(all)
}

// toldIn returns the records of incidents. One that was sent twice must be the same, and counts once if mayRepeat is set.
func toldIn(result logtest.Result, mayRepeat bool) (told []string) {
	for _, record := range result.Events(otlp.IncidentEvent) {
		// The figures of an opening are those of the second in which it is told.
		if a := record.Attributes; a[attr.IncidentState] == "open" {
			told = append(told, fmt.Sprintln("open", a[attr.IncidentFirst], a[attr.IncidentKind], a[attr.IncidentID], a[attr.IncidentCausedBy]))
		} else {
			// Lines of one time are in the order in which they came.
			slices.SortFunc(a[attr.IncidentServers].([]any), func(a, b any) int { return cmp.Compare(a.(string), b.(string)) })
			told = append(told, fmt.Sprintln(a, record.Resource))
		}
	}
	if slices.Sort(told); mayRepeat {
		return slices.Compact(told)
	}
	return told
}

func assertSame(t *testing.T, want, got []string, how string) {
	t.Helper()
	assert.Empty(t, without(want, got), "missing %s", how)
	assert.Empty(t, without(got, want), "invented %s", how)
	assert.Equal(t, len(want), len(got), how)
}
