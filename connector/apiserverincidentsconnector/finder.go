package apiserverincidentsconnector

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/klogtrace/klogtrace/connector/apiserverincidentsconnector/internal/metadata"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/notice"
	"github.com/klogtrace/klogtrace/internal/otlp"
	"github.com/klogtrace/klogtrace/internal/waiting"
)

const (
	tickInterval = time.Second
	// metricsInterval is how often all series are sent.
	metricsInterval = 5 * time.Second
	// manyUpdates do not wait for the next tick. A backlog can give thousands in a second.
	manyUpdates = 100
	// maxClusters is how many clusters one connector follows.
	maxClusters = 5000
	// maxWaitingSize is about how many bytes the items of all clusters may take while they wait.
	maxWaitingSize = 64 << 20
)

// finder does the work of all instances of one connector.
type finder struct {
	telemetry *metadata.TelemetryBuilder
	notices   *notice.Logger
	inputs    map[pipeline.Signal]bool
	// keeper is nil without the setting 'storage'.
	keeper *keeper

	// An output that no pipeline takes is nil. The methods of an outbox allow for that.
	traces  *outbox[ptrace.Traces]
	logs    *outbox[plog.Logs]
	metrics consumer.Metrics
	// startMetrics does its work once.
	startMetrics func()
	// hasOpened has the metrics sent before their time, so that an alert does not wait for that.
	hasOpened chan struct{}

	// mu is not held while a pipeline works, until the shutdown.
	mu          sync.Mutex
	clusters    map[string]*cluster
	waitingSize int
	results     results
	// alerted is when the metrics last had a new alert.
	alerted time.Time

	// running ends at the shutdown.
	running    context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup
}

func newFinder(settings component.TelemetrySettings) (*finder, error) {
	telemetry, err := metadata.NewTelemetryBuilder(settings)
	f := &finder{
		telemetry: telemetry, notices: notice.NewLogger(settings.Logger, time.Now),
		inputs: map[pipeline.Signal]bool{}, clusters: map[string]*cluster{}, hasOpened: make(chan struct{}, 1),
	}
	f.running, f.cancel = context.WithCancel(context.Background())
	return f, err
}

// The instances for two inputs and one output are given the same pipelines, so the first counts.

func (f *finder) sendTracesTo(next consumer.Traces) (start func()) {
	if f.traces == nil {
		f.traces = newOutbox(f, pipeline.SignalTraces, next.ConsumeTraces)
	}
	return f.traces.start
}

func (f *finder) sendLogsTo(next consumer.Logs) (start func()) {
	if f.logs == nil {
		f.logs = newOutbox(f, pipeline.SignalLogs, next.ConsumeLogs)
	}
	return f.logs.start
}

func (f *finder) sendMetricsTo(next consumer.Metrics) (start func()) {
	if f.metrics == nil {
		f.metrics, f.startMetrics = next, sync.OnceFunc(func() { f.every(metricsInterval, f.hasOpened, f.sendMetrics) })
	}
	return f.startMetrics
}

// every gives each job a goroutine, so that a backend that is down holds up no other.
func (f *finder) every(interval time.Duration, sooner <-chan struct{}, do func(context.Context, time.Time)) {
	f.background.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-f.running.Done():
				return
			case <-ticker.C:
			case <-sooner:
			}
			do(f.running, time.Now())
		}
	})
}

// Start sets the clocks going.
func (f *finder) Start(ctx context.Context, host component.Host) error {
	if f.keeper != nil {
		return f.keeper.start(ctx, host)
	}
	f.every(tickInterval, nil, f.tick)
	return nil
}

func (f *finder) add(ctx context.Context, items []waiting.Item, now time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.addLocked(ctx, items, now); len(f.results.updates) >= manyUpdates {
		f.passOn(ctx)
	}
}

// follow returns the cluster of a name, or nil if there is no room for another.
func (f *finder) follow(name string, now time.Time) *cluster {
	c := f.clusters[name]
	if c == nil && len(f.clusters) < maxClusters {
		c = newCluster(now, &f.results)
		f.clusters[name] = c
	}
	return c
}

func (f *finder) addLocked(ctx context.Context, items []waiting.Item, now time.Time) {
	var unfollowed int64
	for i, it := range items {
		name := it.Server().Cluster
		c := f.follow(name, now)
		if c == nil {
			unfollowed++
			continue
		}
		f.waitingSize -= c.waiting.Size()
		if c.add(it, now); i+1 == len(items) || items[i+1].Server().Cluster != name {
			c.giveInOrder(c.waiting.Surplus(), now)
		}
		f.waitingSize += c.waiting.Size()
	}
	f.makeRoom(now)
	f.miss(ctx, "too_many_clusters", unfollowed, "Passed over the spans and records of further clusters", zap.Int("limit", maxClusters))
}

// makeRoom hurries the cluster that takes the most, so that its backlog costs no other its order.
func (f *finder) makeRoom(now time.Time) {
	for f.waitingSize > maxWaitingSize {
		largest := slices.MaxFunc(slices.Collect(maps.Values(f.clusters)), func(a, b *cluster) int { return cmp.Compare(a.waiting.Size(), b.waiting.Size()) })
		before := largest.waiting.Size()
		largest.giveInOrder(largest.waiting.Beyond(before*7/8), now)
		f.waitingSize -= before - largest.waiting.Size()
	}
}

func (f *finder) tick(ctx context.Context, now time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.tickClusters(now, (*cluster).tick)
	f.passOn(ctx)
}

func (f *finder) tickClusters(now time.Time, tick func(*cluster, time.Time)) {
	f.waitingSize = 0
	for name, c := range f.clusters {
		if tick(c, now); c.isForgettable(now) {
			delete(f.clusters, name)
		}
		f.waitingSize += c.waiting.Size()
	}
}

// passOn puts the results into the outboxes, and counts what went wrong. The caller holds mu.
func (f *finder) passOn(ctx context.Context) {
	r := f.results
	f.results = results{}
	if slices.ContainsFunc(r.updates, func(u *model.IncidentUpdate) bool {
		return !u.IsClosed && u.CausedBy == model.TraceID{} && u.Harm > model.HarmNote
	}) {
		f.sendMetricsSoon()
	}
	f.traces.put(ctx, otlp.IncidentTraceBatches(r.updates))
	f.logs.put(ctx, otlp.IncidentRecordBatches(r.updates, time.Now()))
	f.miss(ctx, "late", r.late, "Spans or records came after the others of their time were judged, so an incident may lack its cause")
	f.miss(ctx, "future", r.future, "Spans or records are dated in the future: check the servers' clocks and the 'timezone' setting")
	f.miss(ctx, "hurried", r.hurried, "Judged spans or records early, for lack of room")
	f.telemetry.ApiserverIncidentsClosedEarly.Add(ctx, r.closedEarly)
	f.notices.Warn("Closed incidents early, for lack of room", r.closedEarly)
}

func (f *finder) sendMetricsSoon() { wake(f.hasOpened) }

func wake(sooner chan<- struct{}) {
	select {
	case sooner <- struct{}{}:
	default:
	}
}

// miss counts items that could not be judged as the command would judge them.
func (f *finder) miss(ctx context.Context, reason string, count int64, warning string, fields ...zap.Field) {
	if count > 0 {
		f.telemetry.ApiserverIncidentsMissedItems.Add(ctx, count, metric.WithAttributes(attribute.String("reason", reason)))
		f.notices.Warn(warning, count, fields...)
	}
}

// sendMetrics tries nothing again, since the next points hold all that these do.
func (f *finder) sendMetrics(ctx context.Context, now time.Time) {
	f.mu.Lock()
	page := newMetricsPage(now, len(f.clusters))
	for name, c := range f.clusters {
		c.series.write(page, name, c.timeline)
	}
	if page.raisesAlert {
		f.alerted = now
	}
	f.mu.Unlock()
	for _, batch := range page.batches {
		if err := f.metrics.ConsumeMetrics(ctx, batch); err != nil && ctx.Err() == nil {
			f.notices.Warn("The pipeline refused the metrics of incidents", 1, zap.Error(err))
		}
	}
}
