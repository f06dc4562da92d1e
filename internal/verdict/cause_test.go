package verdict_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/verdict"
)

func diagnose(t *testing.T, blocks ...string) logtest.Result {
	t.Helper()
	return diagnoseWith(t, stream.Settings{}, []byte(strings.Join(blocks, "")))
}

func answer(span logtest.Span) string {
	return strings.TrimSuffix(fmt.Sprint(span.Attributes[cause], " ", span.Attributes[share], " ", span.Attributes[detail]), " <nil>")
}

// modern prints the header of a request for pods from 1.26 on.
func modern(name, verb, path string) string {
	return fmt.Sprintf("%q accept:*/*,audit-id:,client:::1,protocol:HTTP/2.0,resource:pods,scope:resource,url:%s,user-agent:u,verb:%s", name, path, verb)
}

// nested prints the first line of a nested trace in a block that ends at 2000.
func nested(header string, startMS int) string {
	return fmt.Sprintf("[%s %dms (%s)", header, 2000-startMS, logtest.At(startMS).Format("15:04:05.000"))
}

func flatWebhook(number, startMS, endMS int, name, resource string) string {
	return logtest.Block(number, startMS, endMS, `"Call mutating webhook" configuration:c,webhook:`+name+",resource:/v1, Resource="+resource+",subresource:,operation:CREATE,UID:u")
}

func TestCauses(t *testing.T) {
	block, step := logtest.Block, logtest.Step
	create, flatCreate := modern("Create", "POST", "/api/v1/pods"), `"Create" url:/api/v1/pods`
	list := modern("List", "LIST", "/api/v1/pods")
	for name, c := range map[string]struct{ log, want string }{
		"a webhook inside an update": {
			block(1, 0, 2000, modern("Update", "PUT", "/api/v1/pods/a"),
				nested(`"GuaranteedUpdate etcd3" audit-id:`, 0), " "+step("About to Encode", 0, 1500), " "+step("Txn call completed", 1500, 2000)+"]",
				nested(`"Call mutating webhook" webhook:a`, 1), " "+step("Request completed", 1, 1500)+"]"),
			"webhook 0.75 a",
		},
		"webhooks side by side count once, for the slower": {
			block(1, 0, 2000, create,
				nested(`"Call validating webhook" webhook:quick`, 0), " "+step("Request completed", 0, 900)+"]",
				nested(`"Call validating webhook" webhook:slow`, 0), " "+step("Request completed", 0, 1599)+"]"),
			"webhook 0.8 slow",
		},
		"a slow body":   {block(1, 0, 1000, create, step("limitedReadBody succeeded", 0, 900)), "request_read 0.9 limitedReadBody succeeded"},
		"slow decoding": {block(1, 0, 1000, create, step("Conversion done", 0, 600)), "processing 0.6 Conversion done"},
		"no step":       {block(1, 0, 1000, create), "unknown 0"},
		"the largest part is not enough if the rest could outweigh it": {
			block(1, 0, 1000, create, step("Conversion done", 0, 400)), "unknown 0",
		},
		"a write with no slow etcd call inside": {block(1, 0, 1000, create, step("Write to database call succeeded", 0, 1000)), "unknown 0"},
		"an old write with no webhook before it": {
			block(1, 0, 1000, flatCreate, step("Object stored in database", 0, 1000)), "storage 1 Object stored in database",
		},
		"a write that gave up": {
			block(1, 0, 1000, flatCreate, `---"Write to database call finished" err:Timeout: request did not complete 1000ms (11:00:01.000)`), "unknown 0",
		},
		"a review, which is not stored": {
			block(1, 0, 1000, `"Create" url:/apis/authentication.k8s.io/v1/tokenreviews`, step("Object stored in database", 0, 1000)), "unknown 0",
		},
		"metrics, which are not stored": {
			block(1, 0, 1000, `"Get" url:/apis/metrics.k8s.io/v1beta1/nodes/a`, step("About to write a response", 0, 1000)), "unknown 0",
		},
		"a stream": {
			block(1, 0, 90_000, modern("Get", "CONNECT", "/api/v1/pods/a/log"), step("About to write a response", 0, 89_000)), "unknown 0 long-running stream",
		},
		"a webhook for another resource": {
			flatWebhook(1, 1, 999, "a", "secrets") + block(2, 0, 1000, flatCreate), "unknown 0",
		},
		"a webhook that another request has taken": {
			flatWebhook(1, 11, 999, "a", "pods") + block(2, 10, 1000, flatCreate) + block(3, 0, 1100, flatCreate, step("Object stored in database", 0, 1100)), "unknown 0",
		},
		"a silent write among requests that waited on storage": {
			logtest.SlowGet(1, 0, 1000) + logtest.SlowGet(2, 100, 1000) + block(3, 0, 1000, create), "storage 1 other requests waited on storage at the same time",
		},
		"a silent write during one long list": {
			block(1, 0, 30_000, `"List etcd3" key:/secrets`) + block(2, 29_400, 30_001, create), "unknown 0",
		},
		"a silent list, on a server that prints a slow write": {
			"I0310 10:00:00.000000 1 server.go:1] Version: v1.33.4\n" + block(1, 0, 2000, list), "unknown 0",
		},
		"a silent list, on a server that does not": {
			"I0310 10:00:00.000000 1 server.go:1] Version: v1.34.3\n" + block(1, 0, 2000, list), "response_write 0.75 no slow read from storage was printed",
		},
		"a silent list, on a server of unknown version": {
			block(1, 0, 2000, list, nested(`"List(recursive=true) etcd3" key:/pods,resourceVersion:,continue:`, 0)+"]") + block(2, 9000, 11_000, list),
			"response_write 0.75 no slow read from storage was printed",
		},
		"an update that is cut off": {
			strings.Split(block(1, 0, 2000, create, nested(`"GuaranteedUpdate etcd3" audit-id:`, 0)+"]"), "Trace[1]: [2s]")[0], "unknown 0",
		},
	} {
		roots := diagnose(t, c.log).Roots()
		assert.Equal(t, c.want, answer(roots[len(roots)-1]), name)
	}
}

func TestRequestsTakeTheirOwnCalls(t *testing.T) {
	roots := diagnose(t,
		flatWebhook(1, 2, 1002, "first", "pods"), flatWebhook(2, 52, 1102, "second", "pods"),
		logtest.Block(3, 0, 1110, `"Create" url:/api/v1/pods`), logtest.Block(4, 50, 1111, `"Create" url:/api/v1/pods`)).Roots()
	assert.Equal(t, "webhook 0.901 first", answer(roots[2]))
	assert.Equal(t, []string{roots[0].ID}, roots[2].Links)
	assert.Equal(t, []string{roots[1].ID}, roots[3].Links)
}

func TestCausesInSampleLogs(t *testing.T) {
	assert.Equal(t, "response_write 1 Writing http response done", answer(diagnoseFile(t, "shapes/inflated-nested.log").Roots()[0]))
	flat := diagnoseFile(t, "shapes/flat-webhook-zeroed-seconds.log").Roots()
	assert.Equal(t, "webhook 0.999 pods.example.com", answer(flat[1]))
	assert.Equal(t, []string{flat[0].ID}, flat[1].Links)
	assert.Len(t, diagnoseFile(t, "captured/v1.29-deep/apiserver.log.gz").Where(cause, "encryption"), 2)

	for _, name := range logtest.Names(t, "captured/*/faults.jsonl.gz") {
		r := diagnoseFile(t, strings.Replace(name, "faults.jsonl", "apiserver.log", 1))
		for _, request := range r.Where("apiserver.request.resource", "gizmos") {
			assert.Subset(t, request.Attributes, map[string]any{cause: "webhook", detail: "gizmos.lab.example.com"}, name)
			assert.NotEmpty(t, request.Links, name)
		}
		for _, f := range logtest.ReadJSONLines[fault](t, name) {
			if f.Kind != "slow-client-read" || len(r.Spans) == 0 {
				continue
			}
			held := slices.DeleteFunc(r.Where("apiserver.request.namespace", "big"), func(s logtest.Span) bool { return f.overlap(s) < s.Duration()*4/5 })
			require.NotEmpty(t, held, name)
			for _, request := range held {
				assert.Equal(t, "response_write", request.Attributes[cause], name)
			}
		}
	}
}

func TestLeaseKinds(t *testing.T) {
	const leases = "/apis/coordination.k8s.io/v1/namespaces/"
	for header, want := range map[string]any{
		`"Update" url:` + leases + "kube-node-lease/leases/a":                               "node",
		`"Update" url:` + leases + "kube-system/leases/apiserver-f3tc":                      "apiserver",
		`"Get" url:` + leases + "kube-system/leases/kube-scheduler":                         "leader_election",
		`"Update" url:` + leases + "ceph/leases/rbd-csi-ceph-com":                           "leader_election",
		`"Get" url:` + leases + "n/leases/a,user-agent:kubectl/v1.30.0,client:::1":          "other",
		`"List" url:` + leases + "n/leases":                                                 "other",
		`"Get" url:/apis/example.com/v1/namespaces/kube-node-lease/leases/not-a-real-lease`: nil,
	} {
		assert.Equal(t, want, diagnose(t, logtest.Block(1, 0, 600, header)).Spans[0].Attributes["apiserver.lease.kind"], header)
	}
}

func BenchmarkDiagnose(b *testing.B) {
	traces := logtest.Output(b, stream.Settings{}, logtest.Read(b, "field/etcd-stalls.log")).Traces
	b.ReportAllocs()
	for b.Loop() {
		engine := verdict.New()
		engine.Diagnose(traces, logtest.Now())
		engine.Flush()
	}
}
