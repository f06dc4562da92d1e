package stream_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

const requestFailure = "apiserver.request.failure"

// event writes an audit event with a body, after changes that are given as old, new, old, new.
func event(changes ...string) string {
	return strings.NewReplacer(changes...).Replace(logtest.AuditEvent(`{"data":{"note":"` + logtest.BodyMark + `"}}`))
}

func withAnnotations(verb, uri, annotations string) string {
	return event(`"verb":"create"`, `"verb":"`+verb+`"`, "/api/v1/namespaces/shop/configmaps", uri,
		`"apiserver.latency.k8s.io/validating-webhook":"1.5s"`, strings.ReplaceAll(annotations, "~", "apiserver.latency.k8s.io/"))
}

// layout lists the items of a trace, with their times from its start.
func layout(trace *model.Trace) (items []string) {
	for _, item := range trace.Items[1:] {
		items = append(items, fmt.Sprint(item.Name, " ", item.Start-trace.Root().Start, "-", item.End-trace.Root().Start, " ", item.Cause))
	}
	return items
}

func onlyTrace(t *testing.T, log string) *model.Trace {
	t.Helper()
	traces := logtest.Output(t, stream.Settings{}, []byte(log)).Traces
	require.Len(t, traces, 1)
	return traces[0]
}

func TestAuditEventsAreRequests(t *testing.T) {
	log := logtest.Read(t, "cases/audit-events.log")
	r := logtest.Decode(t, log)
	require.Len(t, r.Roots(), 3)
	get := r.Spans[0]
	assert.Equal(t, []any{"Get configmaps", ptrace.SpanKindServer, "2025-04-10 17:09:01.036", 6240500 * time.Microsecond},
		[]any{get.Name, get.Kind, stamp(get.Start), get.Duration()})
	assert.Subset(t, get.Attributes, map[string]any{
		"apiserver.request.source": "audit", "user.name": "system:serviceaccount:example:deployer", "http.response.status_code": int64(200),
		"apiserver.request.verb": "get", "apiserver.request.namespace": "shop", "apiserver.request.name": "prices",
		"http.request.method": "GET", "url.path": "/api/v1/namespaces/shop/configmaps/prices", "client.address": "198.51.100.7",
	})
	assert.Subset(t, r.Spans[1].Attributes, map[string]any{"apiserver.step.estimated": true, "peer.service": "etcd"})
	// Users store these IDs. The first is the audit ID.
	assert.Equal(t, []string{"998092253def4a38a12b2b8f30b17d0b", "65030ab12553b156"}, []string{get.TraceID, get.ID})

	traces, _ := diagnosed(t, log)
	assert.Equal(t, []model.Cause{model.CauseStorage, model.CauseWebhook}, []model.Cause{traces[0].Verdict.Cause, traces[1].Verdict.Cause})
	assert.Equal(t, 3118250*time.Microsecond, traces[1].Root().Length())
	assert.True(t, traces[2].Request.IsStream)
}

func TestPartsArePlacedInTheServersOrder(t *testing.T) {
	const path = "/api/v1/namespaces/shop/configmaps"
	for name, c := range map[string]struct {
		event string
		want  []string
	}{
		"a write, whose commit is the gap": {
			withAnnotations("create", path, `"~validating-webhook":"200ms","~mutating-webhook":"300ms","~etcd":"9ms","~authorization":"91ms",`+
				`"~apf-queue-wait":"400ms","~authentication":"100ms","~serialize-response-object":"50ms","~response-write":"40ms"`),
			[]string{
				"Authentication 0s-100ms authentication", "Wait in queue 100ms-500ms queue", "Authorization 500ms-591ms authorization",
				"Mutating webhooks 600ms-900ms webhook", "Validating webhooks 900ms-1.1s webhook", "Write response 1.95s-2s response_write",
			},
		},
		"a read on a server that does not measure its queue": {
			withAnnotations("list", path, `"~etcd":"500ms","~decode-response-object":"100ms","~transform-response-object":"20ms"`),
			[]string{"Read from etcd 1.38s-1.88s storage", "Decode stored objects 1.88s-1.98s storage", "Transform response 1.98s-2s processing"},
		},
		"calls side by side": {
			withAnnotations("deletecollection", path, `"~etcd":"7s","~validating-webhook":"1s"`), []string{"Read from etcd 0s-2s storage"},
		},
		"a failed authentication": {
			event("ResponseComplete", "ResponseStarted", `"code":201`, `"code":401`, `{"username":"alice@example.com"}`, "{}"),
			[]string{"Authentication 0s-2s authentication"},
		},
	} {
		assert.Equal(t, c.want, layout(onlyTrace(t, c.event)), name)
	}
}

func TestAWebhookIsNamedOnlyIfItWasTheOnlyOne(t *testing.T) {
	called := func(index int, name string) string {
		return fmt.Sprintf(`,"mutation.webhook.admission.k8s.io/round_0_index_%d":"{\"configuration\":\"c\",\"webhook\":\"%s\"}"`, index, name)
	}
	one := `"~mutating-webhook":"1s"` + called(0, "a")
	assert.Equal(t, &model.Webhook{Name: "a", Configuration: "c", Type: model.Mutating}, onlyTrace(t, withAnnotations("create", "/api/v1/pods", one)).Items[1].Webhook)
	assert.Nil(t, onlyTrace(t, withAnnotations("create", "/api/v1/pods", one+called(1, "b"))).Items[1].Webhook)
}

func TestOnlyASoundTotalMeansMeasured(t *testing.T) {
	assert.True(t, onlyTrace(t, event()).Request.IsMeasured)
	assert.False(t, onlyTrace(t, event(`total":"2s"`, `total":"-2562047h47m16.854775808s"`)).Request.IsMeasured)
}

func TestNamesOfRequests(t *testing.T) {
	for _, c := range []struct {
		verb, uri, name        string
		isStored, isAggregated bool
	}{
		{"list", "/apis/apps/v1/deployments?limit=500", "List deployments", true, false},
		{"deletecollection", "/api/v1/namespaces/a/pods", "Delete pods", true, false},
		{"patch", "/api/v1/nodes/a/status", "Patch nodes/status", true, false},
		{"list", "/apis/metrics.k8s.io/v1beta1/nodes", "List nodes", false, true},
		{"get", "/apis/metrics.k8s.io/v1beta1", "GET /apis", false, true},
		{"get", "/readyz/etcd?verbose", "GET /readyz", false, false},
		{"post", "/readyzz", "POST", false, false},
		{"made-up", "*", "HTTP", false, false},
	} {
		trace := onlyTrace(t, withAnnotations(c.verb, c.uri, `"a":"b"`))
		assert.Equal(t, []any{c.name, c.verb, c.isStored, c.isAggregated},
			[]any{trace.Root().Name, trace.Request.Verb, trace.Request.IsStored, trace.Request.IsAggregated})
	}
}

func TestARequestGivesOneFailureHoweverFast(t *testing.T) {
	const fast = "17:09:01.001"
	refusedWatch := event(`"code":201`, `"code":429`, `"verb":"create"`, `"verb":"watch"`)
	r := logtest.Decode(t, strings.Replace(refusedWatch, "ResponseComplete", "ResponseStarted", 1)+refusedWatch+
		event("17:09:03.000", fast, `"code":201`, `"message":"etcdserver: mvcc: database space exceeded","code":500`, "4000-8000", "4000-8001")+
		event("17:09:03.000", fast, `"code":201`, `"message":"Cannot evict pod","code":429`, "configmaps", "pods/a/eviction")+
		event("17:09:03.000", fast, `"code":201`, `"code":404`))
	assert.Empty(t, r.Spans)
	records := r.Events(requestFailure)
	require.Len(t, records, 3)
	assert.Equal(t, plog.SeverityNumberWarn, records[0].Severity)
	assert.Subset(t, records[0].Attributes, map[string]any{"error.type": "throttled", "user.name": "alice@example.com", "http.response.status_code": int64(429)})
	assert.Equal(t, "POST /api/v1/namespaces/shop/configmaps was answered with 500: etcdserver: mvcc: database space exceeded", records[1].Body)
	assert.Equal(t, []any{"no_space", "2025-04-10 17:09:01.001"}, []any{records[1].Attributes["error.type"], stamp(records[1].Time)})
	assert.Equal(t, "rejected", records[2].Attributes["error.type"])

	slow := logtest.Decode(t, event(`"code":201`, `"code":504`))
	assert.Equal(t, []any{"Gateway Timeout", "timeout"}, []any{slow.Spans[0].Error, slow.Spans[0].Attributes["error.type"]})
	assert.Equal(t, slow.Spans[0].TraceID, slow.Records[0].TraceID)
}

func TestMinDuration(t *testing.T) {
	for least, want := range map[time.Duration]int{0: 1, 2 * time.Second: 1, 2*time.Second + time.Microsecond: 0} {
		out := logtest.Output(t, stream.Settings{MinDuration: &least}, []byte(event("ResponseComplete", "RequestReceived")+event()))
		assert.Len(t, out.Traces, want, least)
		assert.Equal(t, []int64{2, 1, int64(2 - want)}, []int64{out.Stats.Known, out.Stats.Requests, out.Stats.Skipped[model.BelowDuration]})
	}
	_, err := stream.Settings{MinDuration: new(-time.Second)}.Options()
	assert.ErrorContains(t, err, "'min_duration' must not be negative")
}

func indented(t *testing.T, object, indent string) string {
	t.Helper()
	var out bytes.Buffer
	require.NoError(t, json.Indent(&out, []byte(object), "", indent))
	return strings.TrimSpace(out.String()) + "\n"
}

func sortedKeys(t *testing.T, object string) string {
	t.Helper()
	var members map[string]any
	require.NoError(t, json.Unmarshal([]byte(object), &members))
	sorted, err := json.Marshal(members)
	require.NoError(t, err)
	return string(sorted) + "\n"
}

func eventList(events ...string) string {
	items := strings.NewReplacer("\n", "", `"kind":"Event","apiVersion":"audit.k8s.io/v1",`, "").Replace(strings.Join(events, ","))
	return `{"kind":"EventList","apiVersion":"audit.k8s.io/v1","metadata":{},"items":[` + items + "]}\n"
}

// inPieces writes a line as a container runtime does.
func inPieces(line string) (out string) {
	for piece := range slices.Chunk([]byte(line), 16<<10) {
		if bytes.HasSuffix(piece, []byte("\n")) {
			out += "2025-04-10T17:09:03Z stdout F " + string(piece)
		} else {
			out += "2025-04-10T17:09:03Z stdout P " + string(piece) + "\n"
		}
	}
	return out
}

func largeEvent() string { return logtest.LargeAuditEvent(2 << 20) }

func TestEveryFormOfAnEventGivesTheSameSpans(t *testing.T) {
	want := logtest.Decode(t, errorLine+event())
	require.Len(t, want.Spans, 2)
	for name, text := range map[string]string{
		"sorted":                 sortedKeys(t, event()),
		"indented":               indented(t, event(), "  "),
		"indented, then trimmed": indented(t, event(), ""),
		"sorted and indented":    indented(t, sortedKeys(t, event()), "\t"),
		"list":                   eventList(event("ResponseComplete", "RequestReceived"), event()),
		"sorted list":            sortedKeys(t, eventList(event())),
		"indented list":          indented(t, eventList(event()), "  "),
		"large":                  largeEvent(),
		"large, with a time":     "2025-04-10T17:09:03Z " + largeEvent(),
		"large, in pieces":       inPieces(largeEvent()),
		"large, in a list":       eventList(largeEvent()),
		"large and indented":     indented(t, logtest.AuditEvent(`{"a":"`+strings.Repeat("x", 2<<20)+`","b":1}`), "  "),
	} {
		t.Run(name, func(t *testing.T) { logtest.RequireSameContent(t, want, logtest.Decode(t, errorLine+text)) })
	}
	logtest.RequireSameContent(t, want, decodeInCuts(t, []byte(errorLine+indented(t, event(), strings.Repeat(" ", 200))), 1))
}

func TestAuditEventsInEveryWrapper(t *testing.T) {
	lines := slices.Collect(strings.Lines(string(logtest.Read(t, "incidents/v1.25-short/logs/audit.log.gz"))))
	log := []byte(errorLine + strings.Join(lines[1500:1900], "") + wholeBlock)
	want := logtest.Decode(t, log)
	require.Greater(t, len(want.Spans), 10)
	for how, wrapper := range wrappers {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			logtest.RequireSameContent(t, want, decodeInCuts(t, []byte(strings.Join(wrap(log, 1, wrapper.wrap), "")), 1))
		})
	}
}

func TestCloudsDeliverEventsOfTheSameServer(t *testing.T) {
	const cluster = "/subscriptions/1/resourcegroups/g/providers/microsoft.containerservice/managedclusters/c"
	eks := func(stream, text string) string {
		return `{"logGroup":"/aws/eks/c/cluster","logStream":"` + stream + `","logEvents":[{"timestamp":1773141136000,"message":` + quote(text) + "}]}\n"
	}
	aks := func(category, text string) string {
		return `{"category":"` + category + `","resourceId":"` + cluster + `","properties":{"pod":"kube-apiserver-a","log":` + quote(text) + "}}\n"
	}
	for name, log := range map[string]string{
		"EKS":              eks("kube-apiserver-0a1b", errorLine) + eks("kube-apiserver-audit-0a1b", event()),
		"kube-audit":       aks("kube-apiserver", errorLine) + aks("kube-audit", event()),
		"kube-audit-admin": aks("kube-apiserver", errorLine) + aks("kube-audit-admin", event()),
		"AKSAudit":         aks("kube-apiserver", errorLine) + logtest.AKSAuditRow(cluster),
	} {
		r := logtest.Decode(t, log)
		logtest.RequireSameContent(t, logtest.Decode(t, event()), logtest.Result{Spans: r.Spans})
		assert.Equal(t, r.Records[0].Resource, r.Spans[0].Resource, name)
	}
}

func TestEventsWithoutADurationAreCounted(t *testing.T) {
	const legacy = `2025-04-10T17:09:01.036Z AUDIT: id="a" stage="ResponseComplete" ip="10.0.0.1" method="get" user="alice"` + "\n"
	const gke = `{"insertId":"a","logName":"projects/p/logs/cloudaudit.googleapis.com%2Factivity","protoPayload":{"serviceName":"k8s.io"}}` + "\n"
	out := logtest.Output(t, stream.Settings{}, []byte(legacy+gke+event()[:200]))
	assert.Equal(t, []int64{2, 1}, []int64{out.Stats.Skipped[model.AuditNotRead], out.Stats.Skipped[model.AuditIncomplete]})

	const lost = "E0310 11:12:16.000000 1 metrics.go:110] Error in audit plugin 'webhook' affecting 1 audit events: EOF\nImpacted events:\n"
	assert.Contains(t, logtest.Decode(t, lost+legacy).Records[0].Body, `AUDIT: id="a"`)
}

func TestNoBodyComesOut(t *testing.T) {
	requireNoBody := func(name, log string) {
		t.Helper()
		out := logtest.Output(t, stream.Settings{MinSeverity: "info"}, []byte(log))
		require.NotContains(t, fmt.Sprint(logtest.Of(out)), logtest.BodyMark, name)
	}
	r := sample(t, "cases/audit-after-error.log")
	require.Len(t, r.Records, 1)
	assert.Equal(t, "loading OpenAPI spec failed", r.Records[0].Body)

	whole, large := event(), largeEvent()
	inBody := strings.Index(whole, logtest.BodyMark)
	docker := `{"log":` + quote(whole)
	for before, log := range map[string]string{
		"nothing": "", "an error": errorLine, "an error without a new line": strings.TrimSpace(errorLine),
		"an error that goes on": "E0310 11:12:16.000000 1 a.go:1] boom:\n", "a quoted value": `E0310 11:12:16.000000 1 a.go:1] "boom" err=<` + "\n",
		"a crash": errorLine + "panic: boom\n", "a block": blockHeader + "\n", "a fragment": blockStep + "\n",
		"a step that goes on": blockHeader + "\n" + `Trace[1]: ---"Write to database call failed" err:boom` + "\n",
	} {
		for form, text := range map[string]string{
			"whole": whole, "cut off": whole[:inBody+30] + "\n", "in two": whole[:inBody] + "\n" + whole[inBody:],
			"in three":              whole[:inBody] + "\n" + logtest.BodyMark + "\n" + whole[inBody:],
			"indented":              indented(t, whole, "  "),
			"in a damaged record":   docker[:len(docker)-10] + "\n",
			"parted by an error":    large[:16<<10] + "\n" + errorLine + large[16<<10:32<<10] + "\n" + errorLine + large[len(large)-16<<10:],
			"without its beginning": large[len(large)-2000:],
		} {
			if strings.HasSuffix(log, "\n") || log == "" || form == "whole" || form == "cut off" {
				requireNoBody(form+" after "+before, log+text+blockEnd+"\n"+errorLine)
			}
		}
	}
	for cut := len(large) - 600; cut < len(large)-400; cut++ {
		requireNoBody(fmt.Sprint("the last bytes from ", cut), errorLine+large[cut:])
	}
	for shift := range 100 {
		log := inPieces(strings.Replace(large[:40<<10], "alice", strings.Repeat("a", shift), 1) + large[len(large)-500:])
		requireNoBody(fmt.Sprint("in pieces, shifted by ", shift), log)
	}
}

func TestCountingAFastRequestDoesNotAllocate(t *testing.T) {
	options := logtest.Options(t, stream.Settings{})
	options.CountRequests = true
	decoder, out := stream.NewDecoder(options, envelope.FromPath("a.log")), &model.Batch{}
	lines := slices.Collect(bytes.Lines(logtest.Read(t, "cases/httplog-lines.log")))
	log := append([]byte(event("17:09:03.000", "17:09:01.001", `"create"`, `"list"`, `configmaps"`, `configmaps?a=b\u0026limit=5"`)), lines[4]...)
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		out.Served = out.Served[:0]
		decoder.Decode(log, out)
	}))
	require.Len(t, out.Served, 2)
	served := out.Served[0]
	assert.Equal(t, []any{"alice@example.com", "deployer", 201, time.Millisecond, true, false},
		[]any{served.User, served.Program, served.Status, served.Length(), served.IsComplete, served.IsWholeList})
	assert.Equal(t, []any{model.SourceRequestLine, "prober"}, []any{out.Served[1].Source, out.Served[1].Program})
}

func TestServedKnowsStreamsAndWholeLists(t *testing.T) {
	options := logtest.Options(t, stream.Settings{})
	options.CountRequests = true
	for request, want := range map[[2]string][2]bool{
		{"list", "/api/v1/pods?labelSelector=a"}:        {false, true},
		{"list", "/api/v1/pods?limit=500"}:              {false, false},
		{"watch", "/api/v1/pods?watch=true"}:            {true, false},
		{"get", "/api/v1/namespaces/a/pods/b/log?a=b"}:  {true, false},
		{"get", "/api/v1/namespaces/a/configmaps/log"}:  {false, false},
		{"get", "/api/v1/nodes/a/proxy/metrics/probes"}: {true, false},
	} {
		out := &model.Batch{}
		stream.NewDecoder(options, envelope.Origin{}).Decode([]byte(withAnnotations(request[0], request[1], `"a":"b"`)), out)
		assert.Equal(t, want, [2]bool{out.Served[0].IsStream, out.Served[0].IsWholeList}, request)
	}
}

func BenchmarkAuditLog(b *testing.B) {
	log := logtest.Read(b, "incidents/v1.33-default/logs/audit.log.gz")
	options := logtest.Options(b, stream.Settings{MinDuration: new(10 * time.Second)}) // About 1% are that slow.
	options.CountRequests = true
	b.SetBytes(int64(len(log)))
	out := &model.Batch{}
	for b.Loop() {
		*out = model.Batch{Served: out.Served[:0]}
		stream.NewDecoder(options, envelope.Origin{}).Decode(log, out)
	}
}

func BenchmarkCutAuditLog(b *testing.B) {
	log := logtest.Read(b, "incidents/v1.33-default/logs/audit.log.gz")
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		stream.Cut(log, false)
	}
}

func FuzzRequests(f *testing.F) {
	for _, log := range []string{
		event(), eventList(event(), event(`"code":201`, `"message":"boom","code":500`)), logtest.AKSAuditRow("a"), inPieces(event()),
		"{\n" + strings.ReplaceAll(event()[1:], ",", ",\n"), errorLine + event()[:400] + "\n" + event()[400:], slowLine,
		lineHeader + "GET /api: (1s) 500\n\nlogging error output: \"boom\"\n [a b]\n",
	} {
		f.Add([]byte(log))
	}
	f.Fuzz(func(t *testing.T, log []byte) {
		options := logtest.Options(t, stream.Settings{})
		options.CountRequests = true
		decoder, out := stream.NewDecoder(options, envelope.Origin{}), &model.Batch{}
		decoder.Decode(log, out)
		decoder.Flush(out)
		require.LessOrEqual(t, stream.Cut(log, true), len(log))
		r := logtest.Of(out)
		requireSoundTrees(t, r)
		for _, span := range r.Spans {
			requireValidText(t, map[string]any{span.Name: span.Error})
			requireValidText(t, span.Attributes)
		}
		for _, record := range r.Records {
			requireValidText(t, map[string]any{"body": record.Body})
			requireValidText(t, record.Attributes)
		}
	})
}
