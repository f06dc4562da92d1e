package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

// This file scores the command on real control planes under injected faults.

// injected is a row of a run's faults.jsonl.
type injected struct {
	ID, Kind, Target string
	Injected         bool
	PartOf           string               `json:"part_of"`
	TogetherWith     string               `json:"together_with"`
	ClientsSaw       struct{ Failed int } `json:"clients_saw"`
	Start, End       time.Time
	LeaderBefore     int    `json:"leader_before"`
	LeaderAfter      int    `json:"leader_after"`
	CulpritUser      string `json:"culprit_user"`
	CulpritAgent     string `json:"culprit_user_agent"`
}

// capturedRun is one folder of testdata/incidents.
type capturedRun struct {
	Version, Audit string
	Flags          []string
	// Steady is the end of the set-up.
	Steady time.Time

	name   string
	faults []injected
}

func capturedRuns(t *testing.T) (runs []capturedRun) {
	t.Helper()
	for _, name := range logtest.Names(t, "incidents/v*") {
		runs = append(runs, readRun(t, name))
	}
	return runs
}

func readRun(t *testing.T, name string) capturedRun {
	t.Helper()
	run := capturedRun{name: name, faults: logtest.ReadJSONLines[injected](t, name+"/faults.jsonl")}
	require.NoError(t, json.Unmarshal(logtest.Read(t, name+"/meta.json"), &run))
	return run
}

// finding is a finding or an incident, as a script reads it.
type finding struct {
	Kind, Severity, Title, Next, Cause, Reason string

	ID       string
	CausedBy string `json:"caused_by"`
	Ongoing  bool

	Evidence, Names, Servers []string
	First, Last              time.Time
	Count, Requests          int
}

type jsonReport struct {
	Verdict, Filter     string
	Servers             []struct{ Name string }
	Findings, Incidents []finding
	Chronology          []struct{ Text string }
}

func reportOn(t *testing.T, args ...string) (r jsonReport) {
	t.Helper()
	got := runWith(t, strings.NewReader(""), nil, append([]string{"report", "--json"}, args...)...)
	require.Equal(t, exitOK, got.code, got.stderr)
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &r))
	return r
}

// slowRequests returns the server spans that the command makes of some logs, streams aside.
func slowRequests(t *testing.T, name string) []logtest.Span {
	t.Helper()
	return slices.DeleteFunc(runConvert(t, "--signal=traces", logtest.Path(t, name)).result(t).Spans, func(s logtest.Span) bool {
		return s.Kind != ptrace.SpanKindServer || s.Attributes["apiserver.latency.detail"] == "long-running stream"
	})
}

func TestIncidentsAgainstInjectedFaults(t *testing.T) {
	for _, run := range capturedRuns(t) {
		incidents := reportOn(t, logtest.Path(t, run.name+"/logs")).Incidents
		missing, wrong := run.score(incidents, slowRequests(t, run.name+"/logs/audit.log.gz"))
		assert.Empty(t, missing, run.name)
		assert.Empty(t, wrong, run.name)

		lost := slices.DeleteFunc(slices.Clone(incidents), func(i finding) bool { return i.Kind != "leader_election_lost" })
		exits := slices.DeleteFunc(slices.Clone(run.faults), func(f injected) bool { return f.Kind != "component-exit" })
		require.Equal(t, len(exits), len(lost), run.name)
		for n, exit := range exits {
			assert.Equal(t, []string{exit.Target}, lost[n].Names, run.name)
			assert.WithinDuration(t, exit.Start, lost[n].First, 2*time.Second, run.name)
		}

		// A report that calls every trouble a stall must not pass.
		for i := range incidents {
			incidents[i].Kind, incidents[i].Cause, incidents[i].Reason = "storage_stall", "", "unknown"
		}
		_, wrong = run.score(incidents, nil)
		assert.NotEmpty(t, wrong, run.name)
	}
}

// An audit log is often all there is. It cannot give a stall's reason, but it must blame nothing falsely.
func TestTheAuditLogAloneBlamesNothingFalsely(t *testing.T) {
	for _, run := range capturedRuns(t) {
		_, wrong := run.score(reportOn(t, logtest.Path(t, run.name+"/logs/audit.log.gz")).Incidents, nil)
		assert.Empty(t, wrong, run.name)
	}
}

func TestAFailedRequestInTwoLogsCountsOnce(t *testing.T) {
	logs := logtest.Path(t, "incidents/v1.34-v3/logs")
	for _, input := range []string{logs, logs + "/audit.log.gz", logs + "/apiserver.log.gz"} {
		throttled := 0
		for _, f := range reportOn(t, input).Findings {
			if f.Kind == "throttling" {
				throttled += f.Count
			}
		}
		assert.Equal(t, 17, throttled, input)
	}
}

func TestOneServerSpanForEachRequest(t *testing.T) {
	for _, run := range capturedRuns(t) {
		spans := map[any]int{}
		for _, request := range slowRequests(t, run.name+"/logs") {
			spans[request.Attributes["apiserver.audit_id"]]++
			assert.Equal(t, 1, spans[request.Attributes["apiserver.audit_id"]], run.name)
		}
		for _, request := range slowRequests(t, run.name+"/logs/audit.log.gz") {
			assert.Contains(t, spans, request.Attributes["apiserver.audit_id"], run.name)
		}
	}
}

// causesOf returns the causes that are right during a fault, or none if the run's annotations cannot show it.
func (r *capturedRun) causesOf(f *injected, request logtest.Span) []string {
	isRecent := r.Version >= "1.33"
	switch {
	case f.Kind == "etcd-nospace" || !f.Injected:
	case strings.HasPrefix(f.Kind, "etcd-") && request.Attributes["apiserver.latency.share"].(float64) > 0.5:
		return []string{"storage", "queue"}
	case strings.HasPrefix(f.Kind, "etcd-"):
		return []string{"storage"}
	case strings.HasSuffix(f.Kind, "ting-webhook-slow"), f.Kind == "webhook-chain":
		return []string{"webhook"}
	case f.Kind == "aggregated-api-slow":
		return []string{"aggregated_api"}
	case f.Kind == "apf-noisy-client" && isRecent:
		return []string{"queue"}
	case f.Kind == "authz-webhook-slow" && isRecent:
		return []string{"authorization"}
	}
	return nil
}

func TestCausesFromTheAuditLogAlone(t *testing.T) {
	for _, run := range capturedRuns(t) {
		if strings.HasPrefix(run.Version, "1.34.") {
			continue // It writes no annotations.
		}
		all, right, wrong := 0, 0, 0
		for _, request := range slowRequests(t, run.name+"/logs/audit.log.gz") {
			given := request.Attributes["apiserver.latency.cause"].(string)
			for _, f := range run.faults {
				causes := run.causesOf(&f, request)
				if causes == nil || request.Start.Before(f.Start) || request.Start.After(f.End) {
					continue
				}
				all++
				if slices.Contains(causes, given) {
					right++
				} else if given != "unknown" {
					wrong++
				}
			}
		}
		t.Logf("%s: of %d requests, %d right and %d wrong", run.name, all, right, wrong)
		assert.GreaterOrEqual(t, 100*right, 85*all, run.name)
		assert.LessOrEqual(t, 100*wrong, all, run.name)
	}
}
