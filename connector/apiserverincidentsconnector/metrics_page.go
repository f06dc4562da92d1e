package apiserverincidentsconnector

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/otlp"
	"github.com/klogtrace/klogtrace/internal/version"
)

// maxPoints keeps a batch far below what a gRPC server takes.
const maxPoints = 2000

// metricKind describes one metric.
type metricKind struct {
	name, unit, description string
	isCounter               bool
}

var (
	clustersMetric = metricKind{"klogtrace.clusters", "{cluster}", "Clusters that were heard from in the last hour, or have an incident.", false}
	lastSeenMetric = metricKind{"klogtrace.incident.last_seen_timestamp", "s", "The log's time of the latest sign of an incident that follows from no other.", false}
	countMetric    = metricKind{"klogtrace.incidents", "{incident}", "Incidents that have closed.", true}
	lengthMetric   = metricKind{"klogtrace.incident.seconds", "s", "The length of the incidents that have closed.", true}
)

// metricsPage holds all points of one moment.
type metricsPage struct {
	now     time.Time
	batches []pmetric.Metrics
	// raisesAlert is set if a series has just begun to stand for an incident.
	raisesAlert bool
	// These are of the last batch.
	points map[*metricKind]pmetric.NumberDataPointSlice
	count  int
}

func newMetricsPage(now time.Time, clusters int) *metricsPage {
	p := &metricsPage{now: now}
	p.add(&clustersMetric).SetIntValue(int64(clusters))
	return p
}

func (p *metricsPage) addSign(cluster string, key labels) pmetric.NumberDataPoint {
	point := p.addLabeled(&lastSeenMetric, cluster, key)
	point.Attributes().PutStr("subject", key.subject)
	return point
}

func (p *metricsPage) addTotal(cluster string, key labels, sum *total) {
	count, length := p.addLabeled(&countMetric, cluster, key), p.addLabeled(&lengthMetric, cluster, key)
	count.SetStartTimestamp(pcommon.NewTimestampFromTime(sum.since))
	count.SetIntValue(sum.count)
	length.SetStartTimestamp(pcommon.NewTimestampFromTime(sum.since))
	length.SetDoubleValue(sum.length.Seconds())
}

func (p *metricsPage) addLabeled(kind *metricKind, cluster string, key labels) pmetric.NumberDataPoint {
	point := p.add(kind)
	point.Attributes().PutStr("cluster", logtext.Line(cluster, logtext.MaxName))
	point.Attributes().PutStr("kind", string(key.problem.Kind))
	point.Attributes().PutStr("reason", string(key.problem.Reason))
	point.Attributes().PutStr("severity", key.harm.String())
	return point
}

func (p *metricsPage) add(kind *metricKind) pmetric.NumberDataPoint {
	if p.count%maxPoints == 0 {
		batch := pmetric.NewMetrics()
		scope := batch.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Scope()
		scope.SetName(otlp.ScopeName)
		scope.SetVersion(version.String())
		p.batches, p.points = append(p.batches, batch), map[*metricKind]pmetric.NumberDataPointSlice{}
	}
	p.count++
	if _, isThere := p.points[kind]; !isThere {
		p.points[kind] = kind.addTo(p.batches[len(p.batches)-1])
	}
	point := p.points[kind].AppendEmpty()
	point.SetTimestamp(pcommon.NewTimestampFromTime(p.now))
	return point
}

func (k *metricKind) addTo(batch pmetric.Metrics) pmetric.NumberDataPointSlice {
	m := batch.ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics().AppendEmpty()
	m.SetName(k.name)
	m.SetUnit(k.unit)
	m.SetDescription(k.description)
	if !k.isCounter {
		return m.SetEmptyGauge().DataPoints()
	}
	m.SetEmptySum().SetIsMonotonic(true)
	m.Sum().SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
	return m.Sum().DataPoints()
}
