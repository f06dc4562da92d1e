package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func TestFailuresInAnAuditLogAreThoseOfItsServer(t *testing.T) {
	logs := logtest.Path(t, wholeRun)
	r := reportOn(t, logs)
	for _, kind := range []string{"throttling", "server_errors"} {
		found := append(ofKind(r.Findings, kind), ofKind(r.Incidents, kind)...)
		require.NotEmpty(t, found)
		for _, f := range found {
			require.Len(t, f.Servers, 1)
			assert.Equal(t, "apiserver.log", filepath.Base(f.Servers[0]), f.Title)
		}
	}
}

func TestAnAuditLogOfTwoServersKeepsItsFailures(t *testing.T) {
	dir, audit := t.TempDir(), ""
	for n, name := range []string{"one.log", "two.log"} {
		id, start := strings.Repeat(string(rune('a'+n)), 8)+"-0000-4000-8000-000000000000", logtest.At(n*10_000)
		logtest.Write(t, dir, name, []byte(klogLine("I", n*10_000+1000, `Trace[1]: "List" audit-id:`+id+`,url:/api/v1/pods,verb:LIST (`+
			start.Format("02-Jan-2006 15:04:05.000")+") (total time: 1000ms):\nTrace[1]: [1s] [1s] END")))
		audit += fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":%q,"stage":"ResponseComplete","requestURI":"/api/v1/pods","verb":"list",`+
			`"responseStatus":{"code":200},"requestReceivedTimestamp":%q,"stageTimestamp":%q}`+"\n", id, start.Format(time.RFC3339Nano), start.Add(time.Second).Format(time.RFC3339Nano))
	}
	logtest.Write(t, dir, "audit.log", []byte(audit+answered(20_000, 500)))
	r := reportOn(t, dir)
	assert.Len(t, ofKind(r.Findings, "slow_requests")[0].Servers, 2, "both servers, and not the audit log")
	assert.Equal(t, "audit.log", filepath.Base(ofKind(r.Findings, "server_errors")[0].Servers[0]), "either server may have given that answer")
}

func TestEtcdsWarningsHaveATableOfTheirOwn(t *testing.T) {
	type table struct {
		Rows []struct{ Kind, Example string }
	}
	var parsed struct {
		Messages        table
		StorageWarnings table `json:"storage_warnings"`
	}
	require.NoError(t, json.Unmarshal([]byte(reportRun(t, "", "--json", logtest.Path(t, wholeRun)).stdout), &parsed))
	require.NotEmpty(t, parsed.StorageWarnings.Rows)
	assert.Equal(t, "request stats", parsed.StorageWarnings.Rows[0].Example)
	require.NotEmpty(t, parsed.Messages.Rows)
	for _, row := range parsed.Messages.Rows {
		assert.Equal(t, "error", row.Kind, row.Example)
	}
}
