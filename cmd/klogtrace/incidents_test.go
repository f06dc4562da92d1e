package main

import (
	"cmp"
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
	PartOf           string `json:"part_of"`
	Start, End       time.Time
	LeaderBefore     int    `json:"leader_before"`
	LeaderAfter      int    `json:"leader_after"`
	CulpritUser      string `json:"culprit_user"`
	CulpritAgent     string `json:"culprit_user_agent"`
}

// capturedRun is one folder of testdata/incidents.
type capturedRun struct {
	Version string
	Flags   []string
	// Steady is the end of the set-up.
	Steady time.Time

	name   string
	faults []injected
}

func capturedRuns(t *testing.T) (runs []capturedRun) {
	t.Helper()
	for _, name := range logtest.Names(t, "incidents/v*") {
		run := capturedRun{name: name, faults: logtest.ReadJSONLines[injected](t, name+"/faults.jsonl")}
		require.NoError(t, json.Unmarshal(logtest.Read(t, name+"/meta.json"), &run))
		runs = append(runs, run)
	}
	return runs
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

func (f *finding) label() string {
	switch f.Kind {
	case "storage_stall":
		return f.Kind + ":" + f.Reason
	case "slow_requests":
		return f.Kind + ":" + f.Cause
	}
	return f.Kind
}

// blames reports whether an incident names a cause. The others only repeat what a log printed.
func (f *finding) blames() bool {
	if f.Kind == "slow_requests" {
		return f.Cause != "unknown" && f.Count >= 3
	}
	return f.Kind == "storage_stall" || f.Kind == "server_paused" || f.Kind == "heavy_client"
}

const (
	onStorage = " storage_stall:unknown slow_requests:storage slow_requests:queue"
	anySlow   = " slow_requests:storage slow_requests:queue slow_requests:webhook slow_requests:response_write slow_requests:processing" +
		" slow_requests:request_read slow_requests:authorization slow_requests:authentication slow_requests:aggregated_api"
)

// trueLabels holds for each kind of fault the label that names it, and then those that are true beside it.
var trueLabels = map[string]string{
	"etcd-slow-disk":          "storage_stall:disk storage_stall:election" + onStorage,
	"etcd-defrag":             "storage_stall:defragmentation" + onStorage,
	"etcd-leader-killed":      "storage_stall:election" + onStorage,
	"etcd-leader-frozen":      "storage_stall:election" + onStorage,
	"etcd-frozen":             onStorage,
	"etcd-network-delay":      onStorage,
	"etcd-nospace":            "storage_full storage_stall:defragmentation storage_stall:load heavy_client" + onStorage,
	"apiserver-frozen":        "server_paused",
	"apiserver-starved":       "server_paused",
	"apiserver-restart":       "restart" + anySlow,
	"apf-noisy-client":        "heavy_client" + anySlow,
	"list-flood":              "heavy_client storage_stall:load" + anySlow,
	"mutating-webhook-slow":   "slow_requests:webhook",
	"validating-webhook-slow": "slow_requests:webhook",
	"webhook-chain":           "slow_requests:webhook",
	"authn-webhook-slow":      "slow_requests:authentication",
	"authz-webhook-slow":      "slow_requests:authorization",
	"aggregated-api-slow":     "slow_requests:aggregated_api",
	"aggregated-api-down":     "aggregated_api_failure",
}

// canBeTold reports whether the run's logs hold the evidence for a fault at all.
func (r *capturedRun) canBeTold(f *injected, slow []logtest.Span) bool {
	hasRequestLines := slices.ContainsFunc(r.Flags, func(flag string) bool { return strings.TrimLeft(flag, "-") == "v=3" })
	hasAnnotations, hasBlocks := !strings.HasPrefix(r.Version, "1.34."), r.Version < "1.31" || hasRequestLines
	switch f.Kind {
	case "authn-webhook-slow":
		return hasRequestLines
	case "authz-webhook-slow":
		return hasRequestLines || strings.HasPrefix(r.Version, "1.33.")
	case "mutating-webhook-slow", "validating-webhook-slow":
		return hasAnnotations || hasBlocks
	case "webhook-chain":
		return hasAnnotations
	case "apiserver-frozen":
		return slices.ContainsFunc(slow, func(s logtest.Span) bool { return !s.Start.Before(f.Start.Add(-time.Second)) && !s.Start.After(f.End) })
	}
	return true
}

// score counts the faults that an incident names, and lists what blames the wrong thing.
func (r *capturedRun) score(incidents []finding, slow []logtest.Span) (right, tellable int, wrong []string) {
	faults := slices.DeleteFunc(slices.Clone(r.faults), func(f injected) bool { return !f.Injected || f.PartOf != "" })
	given := map[string][]finding{}
	for _, incident := range incidents {
		// Effects outlast a fault by up to etcd's request timeout. An incident answers one fault only.
		overlap := func(f injected) time.Duration {
			from, to := f.Start.Add(-time.Second/2), f.End.Add(7*time.Second)
			return min(incident.Last.Sub(from), to.Sub(incident.First), incident.Last.Sub(incident.First), to.Sub(from))
		}
		nearest := slices.MaxFunc(faults, func(a, b injected) int { return cmp.Compare(overlap(a), overlap(b)) })
		switch {
		case incident.Last.Before(r.Steady):
		case overlap(nearest) >= 0:
			given[nearest.ID] = append(given[nearest.ID], incident)
		case incident.blames() && incident.Severity != "note":
			wrong = append(wrong, "a false alarm: "+incident.Title)
		}
	}
	for _, f := range faults {
		labels, isNamed := strings.Fields(trueLabels[f.Kind]), false
		for _, incident := range given[f.ID] {
			program, _, _ := strings.Cut(f.CulpritAgent, "/")
			isAnswer := incident.label() == labels[0] || (f.Kind == "etcd-frozen" && f.LeaderBefore != f.LeaderAfter && incident.label() == "storage_stall:election")
			if isAnswer && (f.CulpritUser == "" || slices.Contains(incident.Names, f.CulpritUser) || slices.Contains(incident.Names, program)) {
				isNamed = true
			} else if incident.blames() && !slices.Contains(labels[1:], incident.label()) {
				wrong = append(wrong, f.ID+": "+incident.Title)
			}
		}
		if r.canBeTold(&f, slow) {
			tellable++
			if isNamed {
				right++
			}
		}
	}
	return right, tellable, wrong
}

// slowRequests returns the server spans that the command makes of some logs, streams aside.
func slowRequests(t *testing.T, name string) []logtest.Span {
	t.Helper()
	return slices.DeleteFunc(runConvert(t, "--signal=traces", logtest.Path(t, name)).result(t).Spans, func(s logtest.Span) bool {
		return s.Kind != ptrace.SpanKindServer || s.Attributes["apiserver.latency.detail"] == "long-running stream"
	})
}

func TestIncidentsAgainstInjectedFaults(t *testing.T) {
	allRight, allTellable := 0, 0
	for _, run := range capturedRuns(t) {
		incidents := reportOn(t, logtest.Path(t, run.name+"/logs")).Incidents
		right, tellable, wrong := run.score(incidents, slowRequests(t, run.name+"/logs/audit.log.gz"))
		t.Logf("%s: %d of %d right", run.name, right, tellable)
		assert.Empty(t, wrong, run.name)
		allRight, allTellable = allRight+right, allTellable+tellable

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
		_, _, wrong = run.score(incidents, nil)
		assert.NotEmpty(t, wrong, run.name)
	}
	assert.GreaterOrEqual(t, 100*allRight, 95*allTellable)
}

// An audit log is often all there is. It cannot give a stall's reason, but it must blame nothing falsely.
func TestTheAuditLogAloneBlamesNothingFalsely(t *testing.T) {
	for _, run := range capturedRuns(t) {
		_, _, wrong := run.score(reportOn(t, logtest.Path(t, run.name+"/logs/audit.log.gz")).Incidents, nil)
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
