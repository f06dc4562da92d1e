package stream_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	lineHeader = "I0310 11:12:16.000000       1 httplog.go:134] "
	slowLine   = lineHeader + `"HTTP" verb="APPLY" URI="/api/v1/nodes/a%3Ab?force=true" latency="2s" userAgent="tool/v1" audit-ID="a" srcIP="[::1]:4711" ` +
		`fl_authentication="200ms" apf_pl="low" apf_fs="accounts" fl_priorityandfairness="1s" fl_authorization="300ms" apf_execution_time="799ms" resp=200` + "\n"
)

func TestRequestLinesAreRequests(t *testing.T) {
	out := logtest.Output(t, stream.Settings{Year: 2025}, logtest.Read(t, "cases/httplog-lines.log"))
	r := logtest.Of(out)
	require.Len(t, r.Roots(), 1)
	list := r.Spans[0]
	assert.Equal(t, []any{"List pods", "2025-10-17 21:23:15.004", 21400500 * time.Microsecond}, []any{list.Name, stamp(list.Start), list.Duration()})
	assert.Subset(t, list.Attributes, map[string]any{
		"apiserver.request.source": "request_line", "client.address": "203.0.113.37",
		"apiserver.flow_control.priority_level": "workload-low", "apiserver.flow_control.flow_schema": "service-accounts",
	})
	assert.Equal(t, []string{"Execution 21.0903s-21.4005s "}, layout(out.Traces[0]))
	assert.True(t, out.Traces[0].Items[1].IsExecution)
	require.Len(t, r.Events(requestFailure), 3)
	assert.Subset(t, r.Records[0].Attributes, map[string]any{"error.type": "throttled", "user_agent.name": "inventory-sync"})
	assert.Equal(t, []int64{5, 1}, []int64{out.Stats.Requests, out.Stats.Skipped[model.BelowDuration]})
}

func TestFiltersOfARequestLine(t *testing.T) {
	trace := onlyTrace(t, slowLine)
	assert.Equal(t, []string{
		"Authentication 0s-200ms authentication", "Wait in queue 200ms-1.2s queue", "Execution 1.201s-2s ", "Authorization 1.201s-1.501s authorization",
	}, layout(trace))
	assert.Equal(t, 3, trace.Items[4].Parent)
	r := trace.Request
	assert.Equal(t, []string{"Patch nodes", "PATCH", "a:b", "::1"}, []string{trace.Root().Name, r.Method, r.Name, r.ClientAddress})

	asJSON := `{"ts":1773141136000,"caller":"httplog/httplog.go:134","msg":"HTTP","v":3,"verb":"APPLY","URI":"/api/v1/nodes/a%3Ab?force=true",` +
		`"latency":"2s","userAgent":"tool/v1","audit-ID":"a","srcIP":"[::1]:4711","fl_authentication":"200ms","apf_pl":"low","apf_fs":"accounts",` +
		`"fl_priorityandfairness":"1s","fl_authorization":"300ms","apf_execution_time":"799ms","resp":200}`
	logtest.RequireSameContent(t, logtest.Decode(t, slowLine), logtest.Decode(t, asJSON))
}

func TestRequestLinesThatGiveNoSpan(t *testing.T) {
	for _, log := range []string{
		strings.NewReplacer("APPLY", "WATCH").Replace(slowLine),
		lineHeader + "GET /api/v1/pods?watch=true: (7m2s) 200 [kubelet/v1.17.0 10.0.0.1:4711]",
		"Mar 10 11:12:16 node kubelet[1]: " + slowLine,
	} {
		assert.Empty(t, logtest.Decode(t, log).Spans, log)
	}
}

func TestARequestLineIsStillAnEntry(t *testing.T) {
	r := logtest.Of(logtest.Output(t, stream.Settings{MinSeverity: "info"}, []byte(slowLine)))
	assert.Len(t, r.Roots(), 1)
	require.Len(t, r.Records, 1)
	assert.Equal(t, "HTTP", r.Records[0].Body)
}

func TestTheErrorOfARequestLine(t *testing.T) {
	const output = `logging error output: "{\"kind\":\"Status\",\"message\":\"etcdserver: request timed out\"}\n"`
	pairs := lineHeader + `"HTTP" verb="GET" URI="/api" latency="1ms" resp=500 `
	for _, log := range []string{
		pairs + "statusStack=<\n\t\n\tgoroutine 1 [running]:\n > addedInfo=<\n\t" + output + "\n >\n",
		pairs + `statusStack="\ngoroutine 1 [running]:\n" addedInfo=` + quote(output+"\n"),
		lineHeader + "GET /api: (1ms) 500\ngoroutine 1 [running]:\n\n" + output + "\n [kubectl/v1.17.0 10.0.0.1:4711]\n",
	} {
		records := logtest.Decode(t, log).Records
		require.Len(t, records, 1, log)
		assert.Equal(t, "GET /api was answered with 500: etcdserver: request timed out", records[0].Body)
	}
}
