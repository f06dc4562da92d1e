package stream_test

import (
	"fmt"
	"path"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

// nativeSpan is a span from the server's own tracing.
type nativeSpan struct {
	AuditID string `json:"audit_id"`
	Name    string `json:"name"`
	Webhook string `json:"webhook"`
	Start   int64  `json:"start_ns"`
	End     int64  `json:"end_ns"`
	// OwnEnd is where a filter handed the request on.
	OwnEnd int64 `json:"own_end_ns"`
}

type accuracy struct{ spans, right, short, printRight int }

func (a *accuracy) score(span logtest.Span, truth nativeSpan) {
	tolerance := max(10*time.Millisecond, time.Duration(truth.End-truth.Start)/50)
	miss := span.End.Sub(time.Unix(0, truth.End))
	printedEnd := span.End
	if ms, differs := span.Attributes["klog.trace.printed_duration_ms"].(int64); differs {
		printedEnd = span.Start.Add(time.Duration(ms) * time.Millisecond)
	}
	a.spans++
	if miss.Abs() <= tolerance {
		a.right++
	} else if miss < 0 {
		a.short++
	}
	if printedEnd.Sub(time.Unix(0, truth.End)).Abs() <= tolerance {
		a.printRight++
	}
}

func (a *accuracy) percent(n int) float64 { return 100 * float64(n) / float64(a.spans) }

func (a *accuracy) String() string {
	return fmt.Sprintf("%d spans: %.1f%% right, %.1f%% short; as printed, %.1f%% right",
		a.spans, a.percent(a.right), a.percent(a.short), a.percent(a.printRight))
}

func TestNestedEndsAgainstNativeTracing(t *testing.T) {
	// A trace that a request repeats has no partner but by the nearest start.
	var all, unrepeated accuracy
	for _, name := range logtest.Names(t, "captured/*/native.jsonl.gz") {
		log := path.Dir(name) + "/apiserver.log.gz"
		result := logtest.Of(logtest.Output(t, logtest.SettingsFor(log), logtest.Read(t, log)))
		truths := logtest.ReadJSONLines[nativeSpan](t, name)
		auditIDs := map[string]any{}
		for _, root := range result.Roots() {
			auditIDs[root.TraceID] = root.Attributes["apiserver.audit_id"]
		}
		var run accuracy
		for _, span := range result.Where("klog.trace.part", "nested") {
			truth, partners := nearest(truths, span, auditIDs[span.TraceID])
			if partners > 0 {
				run.score(span, truth)
				all.score(span, truth)
			}
			if partners == 1 {
				unrepeated.score(span, truth)
			}
		}
		t.Logf("%-28s %s", path.Dir(name), &run)
	}
	t.Logf("%-28s %s", "all", &all)
	t.Logf("%-28s %s", "not repeated in a request", &unrepeated)
	assert.Equal(t, 830, unrepeated.spans)
	assert.GreaterOrEqual(t, unrepeated.percent(unrepeated.right), 96.0)
	// 32 of the misses are the reads of one deletecollection. Each is followed
	// by a delete that storage does not trace, so nothing marks its end.
	assert.Equal(t, 871, all.spans)
	assert.GreaterOrEqual(t, all.right, 835)
	assert.Less(t, all.percent(all.short), 1.0)
}

func nearest(truths []nativeSpan, span logtest.Span, auditID any) (best nativeSpan, partners int) {
	webhook, _ := span.Attributes["apiserver.webhook.name"].(string)
	distance := func(n nativeSpan) time.Duration { return span.Start.Sub(time.Unix(0, n.Start)).Abs() }
	for _, truth := range truths {
		if truth.AuditID != auditID || truth.Name != span.Name || truth.Webhook != webhook {
			continue
		}
		if partners++; partners == 1 || distance(truth) < distance(best) {
			best = truth
		}
	}
	return best, partners
}
