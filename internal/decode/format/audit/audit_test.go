package audit

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const secret = "BODY-OF-A-REQUEST"

// whole has bodies that imitate the members after them.
const whole = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"RequestResponse","auditID":"id-1","stage":"ResponseComplete",` +
	`"requestURI":"/apis/apps/v1/namespaces/shop/deployments/web/scale?a=1\u0026b=2","verb":"update",` +
	`"user":{"username":"alice","groups":["ops"],"extra":{"username":["mallory"]}},"impersonatedUser":{"username":"bob"},` +
	`"sourceIPs":["198.51.100.7","10.0.0.1"],"userAgent":"tool \"v1\"",` +
	`"objectRef":{"resource":"deployments","namespace":"shop","name":"web","apiGroup":"apps","apiVersion":"v1","subresource":"scale"},` +
	`"responseStatus":{"metadata":{},"status":"Failure","message":"etcdserver: leader changed","details":{"code":1},"code":500},` +
	`"requestObject":{"verb":"` + secret + `","stageTimestamp":"2001-01-01T00:00:00Z","a":["}\\","\"]"]},` +
	`"responseObject":{"requestObject":"` + secret + `","annotations":{"apiserver.latency.k8s.io/etcd":"9s"}},` +
	`"requestReceivedTimestamp":"2025-04-10T17:09:01.036000Z","stageTimestamp":"2025-04-10T17:09:07.276500Z",` +
	`"annotations":{"apiserver.latency.k8s.io/mutating-webhook":"6.2s","apiserver.latency.k8s.io/response-write":"41.2µs",` +
	`"apiserver.latency.k8s.io/total":"-2562047h47m16.854775808s",` +
	`"failed-open.validating.webhook.admission.k8s.io/round_0_index_0":"policy.example.com",` +
	`"mutation.webhook.admission.k8s.io/round_0_index_0":"{\"configuration\":\"mesh\",\"webhook\":\"inject.example.com\",\"mutated\":true}",` +
	`"mutation.webhook.admission.k8s.io/round_1_index_0":"{\"configuration\":\"mesh\",\"webhook\":\"inject.example.com\",\"mutated\":false}",` +
	`"patch.webhook.admission.k8s.io/round_0_index_0":"{\"patch\":[{\"value\":\"PATCHED\"}]}"}}`

var wholeEvent = Event{
	ID: "id-1", Stage: ResponseComplete, Verb: "update", URI: "/apis/apps/v1/namespaces/shop/deployments/web/scale?a=1&b=2",
	User: "alice", UserAgent: `tool "v1"`, SourceIPs: []string{"198.51.100.7", "10.0.0.1"},
	ObjectName:       "web",
	Status:           Status{500, "etcdserver: leader changed"},
	Received:         time.Date(2025, 4, 10, 17, 9, 1, 36_000_000, time.UTC),
	StageTime:        time.Date(2025, 4, 10, 17, 9, 7, 276_500_000, time.UTC),
	Latencies:        map[string]time.Duration{"mutating-webhook": 6200 * time.Millisecond, "response-write": 41200},
	MutatingWebhooks: []Webhook{{"mesh", "inject.example.com"}},
	FailedOpen:       []string{"policy.example.com"},
}

// rewritten returns the event with sorted keys, after a change to its members.
func rewritten(tb testing.TB, indent string, change func(map[string]any)) string {
	tb.Helper()
	var members map[string]any
	require.NoError(tb, json.Unmarshal([]byte(whole), &members))
	change(members)
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetIndent("", indent)
	require.NoError(tb, encoder.Encode(members))
	return strings.TrimSpace(out.String())
}

func asAKSRow(objectsInStrings bool) func(map[string]any) {
	return func(members map[string]any) {
		for name, column := range map[string]string{
			"level": "Level", "auditID": "AuditId", "stage": "Stage", "requestURI": "RequestUri", "verb": "Verb", "user": "User",
			"sourceIPs": "SourceIps", "userAgent": "UserAgent", "objectRef": "ObjectRef", "responseStatus": "ResponseStatus",
			"requestObject": "RequestObject", "responseObject": "ResponseObject", "annotations": "Annotations",
			"requestReceivedTimestamp": "RequestReceivedTime", "stageTimestamp": "StageReceivedTime",
		} {
			value := members[name]
			if _, isString := value.(string); objectsInStrings && !isString {
				text, _ := json.Marshal(value)
				value = string(text)
			}
			delete(members, name)
			members[column] = value
		}
		withoutType(members)
	}
}

func withoutType(members map[string]any) {
	delete(members, "kind")
	delete(members, "apiVersion")
}

func forms(tb testing.TB) map[string]string {
	tb.Helper()
	return map[string]string{
		"as written":         whole,
		"sorted":             rewritten(tb, "", func(map[string]any) {}),
		"indented":           rewritten(tb, "  ", func(map[string]any) {}),
		"item of a list":     rewritten(tb, "", withoutType),
		"escaped slashes":    strings.ReplaceAll(whole, "/", `\/`),
		"AKS row":            rewritten(tb, "", asAKSRow(false)),
		"AKS row of strings": rewritten(tb, "", asAKSRow(true)),
	}
}

func TestEveryFormGivesTheSameEvent(t *testing.T) {
	for name, text := range forms(t) {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, OneEvent, ShapeOf([]byte(text)))
			cut, _, _ := strings.Cut(text, secret)
			assert.Equal(t, OneEvent, ShapeOf([]byte(cut)), "cut off in a body")
			event, ok := Decode([]byte(text))
			assert.True(t, ok)
			assert.Equal(t, wholeEvent, event)
		})
	}
}

func TestShapeOf(t *testing.T) {
	for text, want := range map[string]Shape{
		``: 0,
		`{"level":"warn","ts":"2025-04-10T17:09:01Z","msg":"slow fdatasync"}`:                      0,
		`{"ts":1744304941036.5,"msg":"WatchList initial events sent","v":3,"auditID":"a"}`:         0,
		`{"kind":"Event","apiVersion":"v1","reason":"audit"}`:                                      0,
		`{"kind":"Policy","apiVersion":"audit.k8s.io/v1","rules":[]}`:                              0,
		`{"apiVersion":"v1","items":[{"kind":"Pod","metadata":{"name":"audit"}}]}`:                 0,
		`{"log":"{\"kind\":\"Event\",\"apiVersion\":\"audit.k8s.io/v1\",\"auditID\":\"a\"}"}`:      0,
		`2025-04-10T17:09:01.036Z stdout F ` + whole:                                               0,
		`{"kind":"EventList","apiVersion":"audit.k8s.io/v1","metadata":{},"items":[]}`:             EventList,
		`{"kind":"EventList","apiVersion":"audit.k8s.io/v1","metadata":{},"items":[{"level":"Meta`: EventList,
		`{"items":[{"auditID":"a"}],"kind":"EventList"}`:                                           EventList,
		`2025-04-10T17:09:01.036123456+02:00 AUDIT: id="a" stage="ResponseComplete" ip="10.0.0.1"`: Legacy,
		`{"logName":"cloudaudit.googleapis.com","protoPayload":{"serviceName":"k8s.io"}}`:          CloudAudit,
		`{"logName":"cloudaudit.googleapis.com","protoPayload":{"serviceName":"iam"}}`:             0,
	} {
		assert.Equal(t, want, ShapeOf([]byte(text)), text)
	}
}

func TestItems(t *testing.T) {
	list := `{"kind":"EventList","apiVersion":"audit.k8s.io/v1","metadata":{},"items" : [` + whole + `, ` + whole + `]}`
	assert.Equal(t, [][]byte{[]byte(whole), []byte(whole)}, slices.Collect(Items([]byte(list))))
	assert.Equal(t, [][]byte{[]byte(whole)}, slices.Collect(Items([]byte(list)[:len(list)-10])), "cut off")
}

func TestEventWithoutTimesIsNotOK(t *testing.T) {
	cut, _, _ := strings.Cut(whole, `"requestReceived`)
	event, ok := Decode([]byte(cut))
	assert.False(t, ok)
	assert.Equal(t, "id-1", event.ID)
}

func realEvents(tb testing.TB, run string) []byte {
	tb.Helper()
	file, err := os.Open("../../../../testdata/incidents/" + run + "/logs/audit.log.gz")
	require.NoError(tb, err)
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	require.NoError(tb, err)
	log, err := io.ReadAll(unpacked)
	require.NoError(tb, err)
	return log
}

func TestRealEventsAgreeWithEncodingJSON(t *testing.T) {
	for _, run := range []string{"v1.25-short", "v1.34-default"} {
		for line := range bytes.Lines(realEvents(t, run)) {
			var want struct {
				AuditID, RequestURI, Verb, UserAgent     string
				User                                     struct{ Username string }
				ObjectRef                                struct{ Name string }
				ResponseStatus                           struct{ Code int }
				RequestReceivedTimestamp, StageTimestamp time.Time
			}
			require.NoError(t, json.Unmarshal(line, &want))
			got, ok := Decode(line)
			require.True(t, ok)
			require.Equal(t,
				[]any{want.AuditID, want.RequestURI, want.Verb, want.UserAgent, want.User.Username, want.ObjectRef.Name, want.ResponseStatus.Code},
				[]any{got.ID, got.URI, got.Verb, got.UserAgent, got.User, got.ObjectName, got.Status.Code})
			require.True(t, want.RequestReceivedTimestamp.Equal(got.Received) && want.StageTimestamp.Equal(got.StageTime))
		}
	}
}

func TestPeekDoesNotAllocate(t *testing.T) {
	line := []byte(whole)
	var s Summary
	assert.Zero(t, testing.AllocsPerRun(10, func() { Peek(line, &s) }))
}

func filtered(text []byte, pieceSize int) (out []byte) {
	var filter BodyFilter
	for piece := range slices.Chunk(text, pieceSize) {
		out = filter.Append(out, piece)
	}
	return out
}

func TestBodyFilter(t *testing.T) {
	for name, text := range forms(t) {
		for _, pieceSize := range []int{1, 2, 7, len(text)} {
			out := filtered([]byte(text), pieceSize)
			require.NotContains(t, string(out), secret, name)
			require.True(t, json.Valid(out), name)
			event, _ := Decode(out)
			require.Equal(t, wholeEvent, event, name)
		}
	}
	const noBody = `{"a":"requestObject","b":"\"requestObject\":1","responseObjects":[2]}`
	assert.JSONEq(t, noBody, string(filtered([]byte(noBody), 5)))
}

func FuzzEvent(f *testing.F) {
	for _, text := range forms(f) {
		f.Add([]byte(text), uint8(3))
	}
	f.Add([]byte(`{"apiVersion":"audit.k8s.io/v1","items":[`+whole), uint8(0))
	f.Fuzz(func(t *testing.T, text []byte, pieceSize uint8) {
		ShapeOf(text)
		for item := range Items(text) {
			Decode(item)
		}
		want, _ := Decode(text)

		out := filtered(text, int(pieceSize)+1)
		inPlace := bytes.Clone(text)
		require.Equal(t, string(out), string(new(BodyFilter).Append(inPlace[:0], inPlace)))
		if json.Valid(text) {
			require.True(t, json.Valid(out))
			got, _ := Decode(out)
			require.Equal(t, []any{want.ID, want.Received, want.StageTime}, []any{got.ID, got.Received, got.StageTime})
		}
	})
}

func BenchmarkPeek(b *testing.B) {
	log := realEvents(b, "v1.33-default")
	b.SetBytes(int64(len(log)))
	b.ReportAllocs()
	var s Summary
	for b.Loop() {
		for line := range bytes.Lines(log) {
			if ShapeOf(line) != OneEvent || !Peek(line, &s) {
				b.Fatal("an event was not read")
			}
		}
	}
}

func BenchmarkBodyFilter(b *testing.B) {
	item := `{"metadata":{"name":"web-0","labels":{"app":"web"}},"data":{"key":"` + strings.Repeat("x", 200) + `"}},`
	line := []byte(strings.Replace(whole, `"responseObject":{`, `"responseObject":{"items":[`+strings.Repeat(item, 10_000)+`{}],`, 1))
	b.SetBytes(int64(len(line)))
	var out []byte
	for b.Loop() {
		out = new(BodyFilter).Append(out[:0], line)
	}
}
