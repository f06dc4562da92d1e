package klogtraceconnector

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func TestAuditEvents(t *testing.T) {
	event := logtest.AuditEvent(`{"note":"` + logtest.BodyMark + `"}`)
	var indented bytes.Buffer
	require.NoError(t, json.Indent(&indented, []byte(event), "", "  "))
	var lineByLine []record
	for line := range strings.Lines(indented.String()) {
		lineByLine = append(lineByLine, record{body: line})
	}
	list := `{"kind":"EventList","apiVersion":"audit.k8s.io/v1","items":[` + strings.TrimSpace(event) + "]}"
	requireShapes(t, logtest.Decode(t, event), object{"service.name": "kube-apiserver"}, map[string][]record{
		"text":                   {{body: event}},
		"parsed":                 {{body: parseJSON(t, []byte(event))}},
		"parsed inside a record": {{body: object{"log": parseJSON(t, []byte(event))}}},
		"indented":               {{body: indented.String()}},
		"indented, line by line": lineByLine,
		"list":                   {{body: list}},
		"parsed list":            {{body: parseJSON(t, []byte(list))}},
		"large":                  {{body: logtest.LargeAuditEvent(2 << 20)}},
		"row of AKSAudit":        {{body: parseJSON(t, []byte(logtest.AKSAuditRow("")))}},
		"kube-audit":             {{body: object{"category": "kube-audit", "properties": object{"log": event}}}},
	})
}
