package input

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func TestAuditEventsAsSaved(t *testing.T) {
	event := strings.TrimSpace(logtest.AuditEvent(`{"note":"E0310 11:12:16.000000       1 a.go:1] ` + logtest.BodyMark + `"}`))
	large := strings.TrimSpace(logtest.LargeAuditEvent(3 << 20))
	indent := func(text string) string {
		var out bytes.Buffer
		require.NoError(t, json.Indent(&out, []byte(text), "", "  "))
		return out.String()
	}
	asCSV := func(rows ...[]string) string {
		var out strings.Builder
		require.NoError(t, csv.NewWriter(&out).WriteAll(rows))
		return out.String()
	}
	list := func(item string) string {
		return `{"kind":"EventList","apiVersion":"audit.k8s.io/v1","metadata":{},"items":[` + item + "]}"
	}
	quoted, err := json.Marshal(event)
	require.NoError(t, err)
	want := logtest.Decode(t, event)
	require.Len(t, want.Spans, 2)
	for name, text := range map[string]string{
		"indented": indent(event), "array": "[" + event + "]", "list": list(event), "indented list": indent(list(event)),
		"large": large, "large and indented": indent(large), "large, in a list": list(large),
		"EKS as JSON":      indent(`{"events":[{"logStreamName":"kube-apiserver-audit-0a","timestamp":1744304943000,"message":` + string(quoted) + "}]}"),
		"EKS as CSV":       asCSV([]string{"timestamp", "message"}, []string{"1744304943000", event}),
		"AKSAudit as JSON": indent("[" + logtest.AKSAuditRow("") + "]"),
		"AKSAudit as CSV": asCSV(
			strings.Split("TimeGenerated [UTC],AuditId,Stage,RequestUri,Verb,User,SourceIps,UserAgent,ObjectRef,ResponseStatus,"+
				"RequestObject,RequestReceivedTime [UTC],StageReceivedTime [UTC],Annotations,PodName", ","),
			[]string{
				"4/10/2025, 5:09:04.000 PM", "00000000-0000-4000-8000-000000000001", "ResponseComplete", "/api/v1/namespaces/shop/configmaps", "create",
				`{"username":"alice@example.com"}`, `["198.51.100.7"]`, "deployer/v2.1.0", `{"name":"prices"}`, `{"code":201}`,
				`{"note":"E0310 11:12:16.000000       1 a.go:1] boom"}`, "4/10/2025, 5:09:01.000 PM", "4/10/2025, 5:09:03.000 PM",
				`{"apiserver.latency.k8s.io/total":"2s","apiserver.latency.k8s.io/validating-webhook":"1.5s"}`, "kube-apiserver-a",
			}),
	} {
		t.Run(name, func(t *testing.T) { logtest.RequireSameContent(t, want, readSaved(t, []byte(text))) })
	}
}

func TestTheLegacyAuditFormatIsNamed(t *testing.T) {
	_, result := read(t, strings.NewReader(`2025-04-10T17:09:01.036Z AUDIT: id="a" stage="ResponseComplete" ip="10.0.0.1" method="get"`+"\n"))
	require.Len(t, result.PassedOver, 1)
	assert.Contains(t, result.PassedOver[0].Reason, "--audit-log-format=json")
}
