package klogtraceconnector

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

type object = map[string]any

func parseJSON(t *testing.T, text []byte) (parsed object) {
	t.Helper()
	require.NoError(t, json.Unmarshal(text, &parsed))
	return parsed
}

// requireShapes sends each shape's records in a batch each.
func requireShapes(t *testing.T, want logtest.Result, resource object, shapes map[string][]record) {
	t.Helper()
	require.NotEmpty(t, want.Spans)
	for name, records := range shapes {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t)
				for _, r := range records {
					require.NoError(t, f.send(batch(t, r)))
				}
				got := f.result()
				logtest.RequireSameContent(t, want, got)
				assert.Subset(t, got.Spans[0].Resource, resource)
			})
		})
	}
}

func TestEKS(t *testing.T) {
	const group, stream = "/aws/eks/prod/cluster", "kube-apiserver-0123abcd"
	row, err := csv.NewReader(bytes.NewReader(logtest.Read(t, "shapes/eks-cloudwatch.csv"))).Read()
	require.NoError(t, err)
	want, logged := logtest.Decode(t, row[1]), time.UnixMilli(1669811532000)
	assert.Equal(t, 10000912345*time.Nanosecond, want.Spans[0].Duration())
	payload := object{"logGroup": group, "logStream": stream, "logEvents": []any{object{"timestamp": 1669811532000, "message": row[1]}}}
	raw, err := json.Marshal(payload)
	require.NoError(t, err)
	requireShapes(t, want,
		object{"service.name": "kube-apiserver", "service.instance.id": stream, "k8s.cluster.name": "prod", "cloud.provider": "aws", "cloud.platform": "aws_eks"},
		map[string][]record{
			"CloudWatch receiver": {{resource: object{"cloudwatch.log.group.name": group, "cloudwatch.log.stream": stream}, body: row[1], time: logged}},
			"Firehose receiver":   {{resource: object{"aws.log.group.names": []any{group}, "aws.log.stream.names": []any{stream}}, body: row[1], time: logged}},
			"payload as text":     {{body: string(raw)}},
			"payload as a map":    {{body: payload}},
		})
}

func TestAKS(t *testing.T) {
	raw := logtest.Read(t, "shapes/aks-eventhub.json")
	want, shapes := logtest.Decode(t, raw), map[string][]record{"raw": {{body: raw}}}
	assert.Equal(t, 59999479644*time.Nanosecond, want.Spans[0].Duration())
	for _, each := range parseJSON(t, raw)["records"].([]any) {
		r := each.(object)
		id, properties := r["resourceId"], r["properties"].(object)
		for name, shape := range map[string]record{
			"Azure translator":     {resource: object{"azure.resource.id": id}, attributes: object{"azure.category": r["category"], "azure.properties": properties}},
			"semantic conventions": {resource: object{"cloud.resource_id": id}, body: object{"category": r["category"], "properties": properties}},
			"encoding extension":   {resource: object{"cloud.resource_id": id}, attributes: properties},
			"record as a map":      {body: r},
		} {
			shapes[name] = append(shapes[name], shape)
		}
	}
	requireShapes(t, want, object{
		"service.name": "kube-apiserver", "service.instance.id": "kube-apiserver-aaaaaaaaa-bbbbb", "k8s.cluster.name": "example", "cloud.provider": "azure",
	}, shapes)
}

func TestGKE(t *testing.T) {
	raw := logtest.Read(t, "shapes/gke-logging.json")
	entry := parseJSON(t, raw)
	encoded := record{
		resource:   object{"gcp.label.project_id": "example", "gcp.label.location": "europe-west3", "gcp.label.cluster_name": "example", "gcp.label.component_name": "apiserver"},
		attributes: object{"code.file.path": "trace.go", "code.line.number": 236},
		body:       entry["jsonPayload"], time: time.Date(2025, time.March, 10, 11, 12, 15, 421402000, time.UTC),
	}
	shapes := map[string][]record{"encoding extension": {encoded}, "entry as text": {{body: string(raw)}}, "entry as a map": {{body: entry}}}
	for line := range strings.Lines(entry["jsonPayload"].(object)["message"].(string)) {
		encoded.body = line
		shapes["a line a record"] = append(shapes["a line a record"], encoded)
	}
	requireShapes(t, logtest.Decode(t, logtest.Read(t, "shapes/kubectl-timestamps.log")),
		object{"service.name": "kube-apiserver", "k8s.cluster.name": "example", "cloud.provider": "gcp", "cloud.region": "europe-west3"}, shapes)

	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		encoded.body, encoded.attributes = `"Failed to update lease" err="timed out"`, object{"code.file.path": "controller.go", "code.line.number": 195}
		require.NoError(t, f.send(batch(t, encoded)))
		failure := f.result().Events("apiserver.lease.failure")[0]
		assert.Equal(t, encoded.time, failure.Time)
		assert.Subset(t, failure.Attributes, object{"code.file.path": "controller.go", "code.line.number": int64(195), "error.type": "timeout"})
	})
}

func TestNodeShapes(t *testing.T) {
	raw := string(logtest.Read(t, "shapes/cri-local-offset.log"))
	shapes, logged := map[string][]record{"raw CRI": lines(raw)}, time.Date(2025, time.March, 10, 11, 12, 15, 421525500, time.UTC)
	var block string
	for line := range strings.Lines(raw) {
		_, text, _ := strings.Cut(line, " stderr F ")
		block += text
		shapes["container operator"] = append(shapes["container operator"],
			record{attributes: object{"log.iostream": "stderr", "logtag": "F"}, body: text, time: logged},
			record{attributes: object{"log.iostream": "stdout", "logtag": "F"}, body: "noise", time: logged})
		shapes["journald"] = append(shapes["journald"], record{body: object{"MESSAGE": text, "_HOSTNAME": "cp", "PRIORITY": "6"}, time: logged})
	}
	_, message, _ := strings.Cut(block, "] ")
	shapes["recombined"] = []record{{body: block}}
	shapes["parsed JSON logging"] = []record{{body: object{"ts": 1741605135421.402, "caller": "trace/trace.go:236", "msg": message, "v": 0.0}}}
	requireShapes(t, logtest.Decode(t, raw), object{"service.name": "kube-apiserver"}, shapes)
}
