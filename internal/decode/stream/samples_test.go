package stream_test

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	part           = "klog.trace.part"
	webhookFailure = "apiserver.webhook.failure"
	leaseFailure   = "apiserver.lease.failure"
	fragment       = "klog.trace.fragment"
)

func sample(t *testing.T, name string) logtest.Result {
	t.Helper()
	return logtest.Decode(t, logtest.Read(t, name))
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05.999999") }

func TestFieldLogs(t *testing.T) {
	for name, want := range map[string][6]int{
		"etcd-stalls":  {69, 31, 72, 18, 1, 0},
		"crd-install":  {23, 6, 19, 2, 0, 0},
		"slow-lists":   {36, 17, 24, 2, 1, 1},
		"brief-stall":  {5, 2, 4, 2, 1, 0},
		"lease-delays": {31, 17, 37, 2, 1, 1},
	} {
		r := sample(t, "field/"+name+".log")
		assert.Equal(t, want, [6]int{
			len(r.Roots()), len(r.Where(part, "nested")), len(r.Where(part, "step")),
			len(r.Events(webhookFailure)), len(r.Events(leaseFailure)), len(r.Events("")),
		}, name)
		assert.Len(t, r.Events("apiserver.process.start"), 1, name)
		assert.Len(t, r.Events("apiserver.process.serving"), 1, name)
		assert.Len(t, r.Records, want[3]+want[4]+want[5]+2, name)
	}
}

// The values are read off the block's four lines in the log.
func TestOneRequestInFull(t *testing.T) {
	const auditID = "eda22ac3-1d00-480a-b992-14def811c732"
	r := sample(t, "field/etcd-stalls.log")
	var spans []logtest.Span
	for _, span := range r.Spans {
		if span.TraceID == "eda22ac31d00480ab99214def811c732" {
			spans = append(spans, span)
		}
	}
	require.Len(t, spans, 3)
	root, etcd, step := spans[0], spans[1], spans[2]
	assert.Equal(t, []string{"Update leases", "GuaranteedUpdate etcd3", "Txn call completed"}, []string{root.Name, etcd.Name, step.Name})
	assert.Equal(t, []string{"", root.ID, etcd.ID}, []string{root.Parent, etcd.Parent, step.Parent})
	assert.Equal(t, []ptrace.SpanKind{ptrace.SpanKindServer, ptrace.SpanKindClient, ptrace.SpanKindInternal}, []ptrace.SpanKind{root.Kind, etcd.Kind, step.Kind})
	assert.Equal(t, "2026-07-21 05:30:28.303", stamp(root.Start))
	assert.Equal(t, 3373643453*time.Nanosecond, root.Duration())
	assert.Equal(t, "2026-07-21 05:30:31.676", stamp(step.End))
	assert.Equal(t, 3372*time.Millisecond, step.Duration())
	assert.Equal(t, map[string]any{"service.name": "kube-apiserver", "service.version": "v1.28.13", "service.instance.id": "apiserver.log"}, root.Resource)
	assert.Equal(t, map[string]any{
		part: "root", "klog.trace.name": "Update", "klog.trace.id": int64(1193351665), "apiserver.audit_id": auditID,
		"apiserver.request.source": "block", "apiserver.request.verb": "update", "apiserver.request.group": "coordination.k8s.io", "apiserver.request.version": "v1",
		"apiserver.request.resource": "leases", "apiserver.request.namespace": "kube-node-lease", "apiserver.request.name": "instance",
		"apiserver.request.scope": "resource", "http.request.method": "PUT", "client.address": "203.0.113.61", "network.protocol.version": "2",
		"url.path":            "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/instance",
		"user_agent.original": "kubelet/v1.28.13 (linux/amd64) kubernetes/024ab2a", "user_agent.name": "kubelet",
		"klog.field.accept": "application/vnd.kubernetes.protobuf,application/json", "klog.field.verb": "PUT",
	}, root.Attributes)
	assert.Equal(t, map[string]any{
		part: "nested", "db.system.name": "etcd", "peer.service": "etcd", "klog.field.audit-id": auditID, "klog.field.key": "/leases/kube-node-lease/instance",
		"klog.field.type": "*coordination.Lease", "klog.field.resource": "leases.coordination.k8s.io",
	}, etcd.Attributes)
	assert.Equal(t, map[string]any{part: "step", "apiserver.step.phase": "storage"}, step.Attributes)

	failure := r.Events(webhookFailure)[0]
	assert.Equal(t, "2026-07-21 05:24:11.255166", stamp(failure.Time))
	assert.Equal(t, plog.SeverityNumberWarn, failure.Severity)
	assert.Equal(t, map[string]any{
		"apiserver.problem.kind": "webhook_failed_open", "apiserver.problem.reason": "unreachable",
		"apiserver.webhook.name": "topology.webhook.gateway.envoyproxy.io", "apiserver.webhook.outcome": "failed_open", "error.type": "service_not_found",
		"url.full":       "https://envoy-gateway.envoy-gateway-system.svc:9443/inject-pod-topology?timeout=10s",
		"code.file.path": "dispatcher.go", "code.line.number": int64(210), "log.record.uid": failure.UID(),
	}, failure.Attributes)
}

// Users store these IDs. If this test fails, the change is a break.
func TestIDsNeverChange(t *testing.T) {
	r := sample(t, "shapes/flat-webhook-zeroed-seconds.log")
	assert.Equal(t, []string{"bd4e763779b6a227dfbe0204b8c5906d", "3b2de9846fd3c46f", "0a80271361bb107e", "bfb79da65703669d81df5be4b4f5e96e"}, []string{r.Spans[1].TraceID, r.Spans[1].ID, r.Spans[2].ID, r.Records[0].UID()})
}

func TestEveryPrintedItemIsOneSpan(t *testing.T) {
	item := regexp.MustCompile(`Trace\[\d+\]: +(---|\[)\\?"|Trace\[\d+\]: \[[^ ]+s\] \[[^ ]+s\] [^E]`)
	warning := regexp.MustCompile(`(\] |"msg":")(Failed calling webhook, |rejected by webhook |Context [cC]anceled when)`)
	for _, name := range logtest.RealLogs(t) {
		log := logtest.Read(t, name)
		out := logtest.Output(t, stream.Settings{}, log)
		out.Traces = slices.DeleteFunc(out.Traces, func(t *model.Trace) bool { return t.Source != model.SourceBlock })
		r, blocks := logtest.Of(out), bytes.Count(log, []byte("(total time: "))
		assert.Len(t, r.Roots(), blocks, name)
		assert.Len(t, r.Spans, blocks+len(item.FindAll(log, -1)), name)
		assert.Zero(t, out.Stats.Incomplete+out.Stats.Fragments, name)
		requireSoundTrees(t, r)

		admission := 0
		for _, record := range r.Events(webhookFailure) {
			if record.Attributes["apiserver.webhook.outcome"] != "conversion_failed" {
				admission++
			}
			assert.NotEqual(t, "_OTHER", record.Attributes["error.type"], record.Body)
		}
		assert.Len(t, warning.FindAll(log, -1), admission, "%s: one record for each warning", name)
		for _, span := range r.Spans {
			assert.NotContains(t, span.Name, "odd name", name)
			assert.NotEqual(t, "FAKE", strings.SplitN(text(span.Attributes["klog.field.verb"]), " ", 2)[0], name)
		}
	}
}

func text(value any) string {
	s, _ := value.(string)
	return s
}

func requireSoundTrees(t *testing.T, r logtest.Result) {
	t.Helper()
	byID := map[string]logtest.Span{}
	for _, span := range r.Spans {
		require.False(t, span.End.Before(span.Start), span.Name)
		if parent := byID[span.Parent]; span.Parent != "" {
			require.Equal(t, parent.TraceID, span.TraceID)
			require.False(t, span.Start.Before(parent.Start) || span.End.After(parent.End), span.Name)
		}
		byID[span.ID] = span
	}
}

func TestWrappedShapesGiveTheSameSpans(t *testing.T) {
	want := sample(t, "shapes/kubectl-timestamps.log")
	require.Len(t, want.Spans, 3)
	assert.Equal(t, "2025-03-10 11:12:14.863", stamp(want.Spans[0].Start))
	assert.Equal(t, 557959949*time.Nanosecond, want.Spans[0].Duration())
	for _, name := range []string{"docker-json.log", "cri-local-offset.log", "k3s-journal.log", "gke-logging.json"} {
		logtest.RequireSameContent(t, want, sample(t, "shapes/"+name))
	}
	stern := sample(t, "shapes/stern.log")
	assert.Equal(t, want.Content().Spans, stern.Content().Spans)
	assert.Len(t, stern.Events(fragment), 1)
	assert.Equal(t, "kube-apiserver-cp-a", stern.Spans[0].Resource["k8s.pod.name"])
	assert.Equal(t, "cp-a", sample(t, "shapes/k3s-journal.log").Spans[0].Resource["service.instance.id"])
}

func TestOtherShapes(t *testing.T) {
	r := sample(t, "shapes/minikube-logs.txt")
	assert.Len(t, r.From("service.name", "kube-apiserver").Spans, 3)
	assert.Len(t, r.From("service.name", "kube-scheduler").Spans, 2)
	assert.Len(t, r.Events(fragment), 1)

	r = sample(t, "shapes/v1.13-no-end.log")
	require.Len(t, r.Spans, 3)
	assert.Equal(t, "Create namespaces", r.Spans[0].Name)
	assert.Empty(t, r.Where("klog.trace.incomplete", true))
	assert.Equal(t, "etcd", r.Spans[2].Attributes["db.system.name"])

	r = sample(t, "shapes/flat-webhook-zeroed-seconds.log")
	assert.Len(t, r.Roots(), 2)
	assert.Equal(t, "2020-10-19 10:18:33.931", stamp(r.Spans[2].End.Round(time.Millisecond)))
	require.Len(t, r.Records, 1)
	assert.Subset(t, r.Records[0].Attributes, map[string]any{"apiserver.webhook.outcome": "failed_open", "error.type": "timeout"})

	r = sample(t, "shapes/conversion-webhook.log")
	assert.Equal(t, "2021-09-27 07:27:04.458", stamp(r.Spans[1].End.Add(500*time.Microsecond).Round(time.Millisecond)))
	assert.Subset(t, r.Spans[0].Attributes, map[string]any{"apiserver.webhook.type": "conversion", "klog.field.object-count": int64(1)})

	cacher := sample(t, "shapes/inflated-nested.log").Named("cacher.Get")[0]
	assert.Equal(t, 7*time.Millisecond, cacher.Duration())
	assert.Equal(t, int64(35786), cacher.Attributes["klog.trace.printed_duration_ms"])

	failures := sample(t, "shapes/rsyslog-unhandled-error.log").Events(webhookFailure)
	require.Len(t, failures, 2)
	assert.Equal(t, "service_not_found", failures[0].Attributes["error.type"])

	r = sample(t, "shapes/lease-errors.log")
	var events []string
	for _, record := range r.Records {
		events = append(events, record.Event+" "+text(record.Attributes["error.type"]))
	}
	assert.Equal(t, []string{"apiserver.request.timeout ", "apiserver.etcd.failure timeout", leaseFailure + " conflict", leaseFailure + " _OTHER"}, events)
	assert.Equal(t, plog.SeverityNumberWarn, r.Records[3].Severity, "an event is a warning at least")

	r = sample(t, "shapes/quoted-fragment.log")
	assert.Empty(t, r.Spans)
	require.Len(t, r.Events(fragment), 1)
	assert.Equal(t, int64(1007), r.Records[0].Attributes["klog.trace.id"])
	assert.Len(t, strings.Split(r.Records[0].Body, "\n"), 4)
}

func TestWebhookFailuresReachTheirSpans(t *testing.T) {
	r := sample(t, "captured/v1.29/apiserver.log.gz")
	roots := map[string]logtest.Span{}
	for _, root := range r.Roots() {
		roots[root.ID] = root
	}
	for webhook, want := range map[string]struct {
		outcome, errorType any
		requestFails       bool
	}{
		"m-fail-slow":          {nil, nil, false},
		"m-ignore-timeout":     {"failed_open", "timeout", false},
		"v-fail-timeout":       {"failed_closed", "timeout", true},
		"v-ignore-slowhttp500": {"failed_open", "http_error", false},
		"m-fail-slowhttp500":   {"failed_closed", "http_error", true},
		"v-fail-slowdeny":      {"rejected", "rejected", false},
	} {
		calls := r.Where("apiserver.webhook.name", webhook+".lab.example.com")
		require.NotEmpty(t, calls, webhook)
		for _, call := range calls {
			assert.Equal(t, want.outcome, call.Attributes["apiserver.webhook.outcome"], webhook)
			assert.Equal(t, want.errorType, call.Attributes["error.type"], webhook)
			assert.Equal(t, want.outcome != nil, call.Error != "", webhook)
			assert.Equal(t, want.requestFails, roots[call.Parent].Error != "", webhook)
		}
	}
	for _, step := range r.Named("Write to database call failed") {
		assert.Equal(t, step.Attributes["klog.field.err"], step.Error)
		isClients := step.Attributes["error.type"] == "already_exists" || step.Attributes["error.type"] == "conflict"
		assert.Equal(t, isClients, roots[step.Parent].Error == "", step.Error)
	}
	for _, step := range sample(t, "captured/v1.25/apiserver.log.gz").Named("Txn call finished") {
		assert.NotEqual(t, "<nil>", step.Error)
	}
}

func TestRecordTakesItsTraceIDFromTheAuditID(t *testing.T) {
	for _, line := range []string{
		`E1225 08:11:05.651000   1 wrap.go:54] timeout or abort while handling: method=GET URI="/api" audit-ID="4ea52977-6905-4b0b-a7a8-ed6c89ba0535"`,
		`{"ts":1798186444692.7,"msg":"Timeout or abort while handling","method":"GET","URI":"/api","auditID":"4ea52977-6905-4b0b-a7a8-ed6c89ba0535"}`,
	} {
		record := logtest.Decode(t, line).Events("apiserver.request.timeout")[0]
		assert.Equal(t, "4ea5297769054b0ba7a8ed6c89ba0535", record.TraceID)
		assert.Equal(t, "4ea52977-6905-4b0b-a7a8-ed6c89ba0535", record.Attributes["apiserver.audit_id"])
	}
}

func TestAClientsFailedList(t *testing.T) {
	const header = `"Reflector ListAndWatch" name:k8s.io/client-go/informers/factory.go:150`
	r := logtest.Decode(t, logtest.Block(1, 0, 900, header, `---"Objects listed" error:Get "https://a/b?c,d:e": i/o timeout 900ms (11:00:00.900)`)+
		logtest.Block(2, 0, 900, header, `---"Objects listed" error:<nil> 900ms (11:00:00.900)`))
	assert.Equal(t, `Get "https://a/b?c,d:e": i/o timeout`, r.Spans[0].Error)
	assert.Len(t, r.Where("error.type", "timeout"), 2)
	assert.Equal(t, map[string]any{part: "step"}, r.Spans[3].Attributes)
}

func TestRequestsByURL(t *testing.T) {
	for header, want := range map[string]string{
		`"Get" url:/api/v1/namespaces/n/pods/p/log`:          "Get pods/log|get|GET||n|p|resource",
		`"List" url:/apis/apps/v1/deployments`:               "List deployments|list|GET|apps|||cluster",
		`"List /api/v1/watch/namespaces/n/pods"`:             "List pods|watch|GET||n||namespace",
		`"Update" url:/api/v1/namespaces/n/finalize`:         "Update namespaces/finalize|update|PUT||n|n|resource",
		`"Delete" url:/api/v1/namespaces/n/secrets`:          "Delete secrets|deletecollection|DELETE||n||namespace",
		`"Patch" url:/api/v1/nodes/a/status`:                 "Patch nodes/status|patch|PATCH|||a|resource",
		`"List etcd3: key=/pods/n, resourceVersion="`:        "List etcd3||||||",
		`"Scheduling default/web-0"`:                         "Scheduling||||||",
		`"SerializeObject" audit-id:,method:GET,url:/api/v1`: "SerializeObject||||||",
	} {
		root := logtest.Decode(t, "Trace[1]: "+header+" (10-Mar-2025 11:00:00.000) (total time: 900ms):").Spans[0]
		got := root.Name
		for _, key := range []string{"apiserver.request.verb", "http.request.method", "apiserver.request.group", "apiserver.request.namespace", "apiserver.request.name", "apiserver.request.scope"} {
			got += "|" + text(root.Attributes[key])
		}
		assert.Equal(t, want, got)
	}
}
