package verdict_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/verdict"
)

const (
	cause  = "apiserver.latency.cause"
	detail = "apiserver.latency.detail"
	share  = "apiserver.latency.share"
)

func diagnoseWith(t *testing.T, settings stream.Settings, log []byte) logtest.Result {
	t.Helper()
	batch, engine := logtest.Output(t, settings, log), verdict.New()
	engine.Diagnose(batch.Traces, logtest.Now())
	engine.Flush()
	return logtest.Of(&model.Batch{Traces: batch.Traces, Stalls: engine.TakeStalls()})
}

func diagnoseFile(t *testing.T, name string) logtest.Result {
	t.Helper()
	return diagnoseWith(t, logtest.SettingsFor(name), logtest.Read(t, name))
}

// fault is something that was done to a server while its log was captured.
type fault struct {
	Kind       string
	Target     json.RawMessage
	AuditID    string
	Start, End time.Time
}

func (f fault) overlap(span logtest.Span) time.Duration {
	return min(span.End.Sub(f.Start), f.End.Sub(span.Start), span.Duration(), f.End.Sub(f.Start))
}

type tally struct{ all, right, wrong int }

func (s *tally) count(t *testing.T, request logtest.Span, wantCause, wantDetail string) {
	t.Helper()
	s.all++
	switch got := request.Attributes[cause]; {
	case got == wantCause && (wantDetail == "" || request.Attributes[detail] == wantDetail):
		s.right++
	case got != "unknown":
		s.wrong++
		t.Logf("wrong: %s at %s is %v (%v), not %s", request.Name, request.Start.Format(time.StampMilli), got, request.Attributes[detail], wantCause)
	}
}

func (s *tally) String() string { return fmt.Sprintf("%d/%d", s.right, s.all) }

// heldBy finds the request of a webhook fault. Before 1.22 blocks have no audit
// ID, and the request is the one that began and ended with the fault.
func heldBy(f fault, requests []logtest.Span) (held logtest.Span, found bool) {
	best := 150 * time.Millisecond
	for _, request := range requests {
		if id, printed := request.Attributes["apiserver.audit_id"]; printed && f.AuditID != "" {
			if id == f.AuditID {
				return request, true
			}
		} else if distance := max(request.Start.Sub(f.Start).Abs(), request.End.Sub(f.End).Abs()); distance < best {
			held, found, best = request, true, distance
		}
	}
	return held, found
}

func visiblePart(f fault, roots []logtest.Span) (visible time.Duration) {
	for _, root := range roots {
		if f.overlap(root) > 0 {
			visible = max(visible, min(f.End.Sub(root.Start), f.End.Sub(f.Start)))
		}
	}
	return visible
}

// trueCauses holds what can be said of a request that a fault held up for most of its time.
var trueCauses = map[string][]string{
	"etcd-stall": {"storage"}, "etcd-down": {"storage"}, "kms-slow-decrypt": {"encryption"},
	"slow-client-read": {"response_write"}, "slow-client-body": {"request_read"},
	"client-disconnect": {"response_write", "webhook"}, "conversion-webhook": {"webhook"},
}

// wrongCauses judges every request that has a cause. During a fault it must be
// that fault's. At other times nothing says what is right, so the request must
// at least have a step or a call that shows it: anything else is a guess.
func wrongCauses(result logtest.Result, faults []fault) (wrong []string) {
	for _, request := range result.Roots() {
		given, _ := request.Attributes[cause].(string)
		if request.Kind != ptrace.SpanKindServer || given == "unknown" {
			continue
		}
		var allowed []string
		for _, f := range faults {
			if f.overlap(request) > request.Duration()/2 {
				allowed = append(allowed, trueCauses[f.Kind]...)
				if strings.HasPrefix(f.Kind, "webhook-") {
					allowed = append(allowed, "webhook")
				}
			}
		}
		if !slices.Contains(allowed, given) && (len(allowed) > 0 || !isShown(result, request)) {
			wrong = append(wrong, fmt.Sprintf("%s at %s is %s (%v), not %v", request.Name, request.Start.Format(time.StampMilli), given, request.Attributes[detail], allowed))
		}
	}
	return wrong
}

// isShown reports whether the evidence that a verdict names is there: a step
// of the request or of one of its calls, or a stall that it waited in.
func isShown(result logtest.Result, request logtest.Span) bool {
	evidence, _ := request.Attributes[detail].(string)
	return slices.ContainsFunc(result.Spans, func(s logtest.Span) bool {
		if s.Name == stallName {
			return strings.HasPrefix(evidence, "other requests waited") && slices.Contains(s.Links, request.ID)
		}
		isOwn := s.TraceID == request.TraceID || slices.Contains(request.Links, cmp.Or(s.Parent, s.ID))
		return isOwn && s.Name == strings.TrimPrefix(evidence, "after ")
	})
}

func TestAGuessFailsTheScore(t *testing.T) {
	for _, run := range []string{"v1.17", "v1.22", "v1.29", "v1.34-v2"} {
		result := diagnoseFile(t, "captured/"+run+"/apiserver.log.gz")
		for _, request := range result.Where(cause, "unknown") {
			request.Attributes[cause] = "storage"
		}
		assert.NotEmpty(t, wrongCauses(result, logtest.ReadJSONLines[fault](t, "captured/"+run+"/faults.jsonl.gz")), run)
	}
}

func TestCausesAgainstInjectedFaults(t *testing.T) {
	for _, name := range logtest.Names(t, "captured/*/faults.jsonl.gz") {
		run := path.Base(path.Dir(name))
		if run == "v1.31-silent" {
			continue
		}
		result := diagnoseFile(t, path.Dir(name)+"/apiserver.log.gz")
		requests := slices.DeleteFunc(result.Roots(), func(s logtest.Span) bool { return s.Kind != ptrace.SpanKindServer })
		stalls := result.Named("storage stall")
		var webhook, storage tally
		leastCovered := 1.0
		for _, f := range logtest.ReadJSONLines[fault](t, name) {
			var target string
			_ = json.Unmarshal(f.Target, &target) // A conversion fault has several targets, and none is needed.
			switch {
			case strings.HasPrefix(f.Kind, "webhook-slow") || f.Kind == "webhook-timeout":
				if request, found := heldBy(f, requests); found && !strings.Contains(target, "[") {
					webhook.count(t, request, "webhook", target)
				}
				for _, stall := range stalls {
					assert.LessOrEqual(t, f.overlap(stall), time.Duration(0), "%s: a stall during %s", run, f.Kind)
				}
			case f.Kind == "etcd-stall":
				for _, request := range requests {
					if f.overlap(request) >= request.Duration()*4/5 {
						storage.count(t, request, "storage", "")
					}
				}
				if length := f.End.Sub(f.Start); length >= 2*time.Second {
					var covered time.Duration
					for _, stall := range stalls {
						covered += max(0, f.overlap(stall))
					}
					leastCovered = min(leastCovered, float64(covered)/float64(length))
					// A log says nothing of a pause before the first block runs into it.
					if visible := visiblePart(f, result.Roots()); visible < length*4/5 {
						t.Logf("%s: only %s of the pause of %s have a block waiting", run, visible.Round(time.Millisecond), length.Round(time.Second))
						assert.GreaterOrEqual(t, covered, visible*99/100, run)
					} else {
						assert.GreaterOrEqual(t, covered, length*4/5, run)
					}
				}
			}
		}
		t.Logf("%-20s webhook %-6s storage %-8s wrong %d, least cover of a pause %.0f%%", run, &webhook, &storage, webhook.wrong+storage.wrong, 100*leastCovered)

		wantWebhook, wantStorage := 95, 95
		if run < "v1.26" {
			wantWebhook, wantStorage = 90, 80
		}
		require.Positive(t, webhook.all+storage.all, run)
		assert.GreaterOrEqual(t, 100*webhook.right, wantWebhook*webhook.all, "%s: webhook", run)
		assert.GreaterOrEqual(t, 100*storage.right, wantStorage*storage.all, "%s: storage", run)
		assert.Zero(t, webhook.wrong+storage.wrong, run)
		assert.Empty(t, wrongCauses(result, logtest.ReadJSONLines[fault](t, name)), run)
	}
}
