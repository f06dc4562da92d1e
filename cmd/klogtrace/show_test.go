package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func runShow(t *testing.T, stdin string, args ...string) ran {
	t.Helper()
	got := runWith(t, strings.NewReader(stdin), nil, append([]string{"show"}, args...)...)
	reportRequirePrintable(t, got.stdout)
	return got
}

func TestShowOneRequest(t *testing.T) {
	log := logtest.Path(t, stallsLog)
	got := runShow(t, "", "1a4a1bd44c164d078af216639d908ed1", log)
	require.Equal(t, exitOK, got.code)
	assert.Regexp(t, `(?s)^Update leases took 3.8 s\n.*Cause +storage.*Txn call completed .*█.*Part of\nCRITICAL  Storage stalled.*apiserver.request.verb=update`, got.stdout)
	assert.Equal(t, got, runShow(t, "", `audit-id:1a4a1bd4-4c16,`, log))
}

func TestShowJoinsAllLogsOfARequest(t *testing.T) {
	logs := logtest.Path(t, "incidents/v1.34-v3/logs")
	for _, span := range roots(runConvert(t, "--signal", "traces", "--where", "apiserver.latency.cause=webhook", logs).result(t)) {
		if span.Attributes["apiserver.request.source"] == "block" {
			got := runShow(t, "", span.TraceID, logs).stdout
			assert.Regexp(t, `(?s)status 200\n.*Client +system:.*Trace block.*webhook `, got)
			assert.Contains(t, got, "\nAudit event")
			assert.Contains(t, got, "\nRequest line")
			assert.Equal(t, 1, strings.Count(got, "\nTrace ID"))
			return
		}
	}
	t.Fatal("no request waited on a webhook")
}

func TestShowTheCallsOfAnOldRequest(t *testing.T) {
	for _, name := range []string{"captured/v1.20/apiserver.log.gz", "captured/v1.25/apiserver.log.gz"} {
		log := logtest.Path(t, name)
		requests := roots(runConvert(t, "--where", "apiserver.latency.cause=webhook", "--where", "apiserver.request.verb=create", log).result(t))
		got := runShow(t, "", requests[0].TraceID, log).stdout
		assert.Regexp(t, `(?m)^  (✗ )?webhook \S+ .*█`, got)
		assert.Equal(t, 1, strings.Count(got, "\nTrace ID"))
	}
}

func TestShowAStall(t *testing.T) {
	log := logtest.Path(t, stallsLog)
	stall := roots(runConvert(t, "--where", "apiserver.stall.reason=*", log).result(t))[0]
	assert.Regexp(t, `(?s)^Storage stall took.*It held up \d+ requests\n  [0-9a-f]{32}.*Part of`, runShow(t, "", stall.TraceID, log).stdout)
}

func TestShowARequestThatOnlyARecordTellsOf(t *testing.T) {
	log := logtest.Path(t, "cases/httplog-lines.log")
	refused := runConvert(t, "--where", "http.response.status_code=429", log).result(t).Records[0]
	assert.Regexp(t, `(?s)status 429\n.*inventory-sync.*Log records.*Part of`, runShow(t, "", refused.TraceID, log).stdout)
}

func TestShowAnIDThatTheClientChose(t *testing.T) {
	block := func(number, start int) string {
		return logtest.Block(number, start, start+900, "\"Get\" url:/api/v1/nodes/a,user-agent:x\a\u202e,audit-id:nightly-job,client:192.0.2.1,accept:*,protocol:HTTP/2.0")
	}
	assert.Contains(t, runShow(t, block(7, 0), "nightly").stdout, "Get nodes took 900 ms")
	assert.Equal(t, 3, strings.Count(runShow(t, block(7, 0)+block(8, 5000), "nightly-job").stdout, "\n"), "a heading and two matches")
	assert.Contains(t, runShow(t, block(7, 0)+block(8, 5000), "Trace[8]:").stdout, "11:00:05.000")
}

func TestShowSeveralOrNone(t *testing.T) {
	log := logtest.Path(t, stallsLog)
	several := runShow(t, "", "1", log)
	assert.Equal(t, exitOK, several.code)
	assert.Contains(t, several.stderr, "several match")
	assert.Regexp(t, `(?m)^  Update leases .* 3.8 s  1a4a1bd44c164d078af216639d908ed1$`, several.stdout)

	none := runShow(t, "", "0123456789", log)
	assert.Equal(t, exitFailed, none.code)
	assert.Empty(t, none.stdout)
	assert.Contains(t, none.stderr, "found no request or record with the ID 0123456789")

	assert.Equal(t, exitUsage, runShow(t, "").code)
	assert.Equal(t, exitUsage, runShow(t, "", log).code)
}

func TestShowTellsOfAnAnswerOnce(t *testing.T) {
	got := runWith(t, strings.NewReader(""), nil, "show", "a728e748", logtest.Path(t, "incidents/v1.34-v3/logs"))
	assert.Equal(t, 1, strings.Count(got.stdout, "was answered with 429"), "though the audit log and a request line both have it")
	assert.Contains(t, got.stdout, "requests got the status 429")
}
