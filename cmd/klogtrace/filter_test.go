package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

const stallsLog = "field/etcd-stalls.log"

func roots(r logtest.Result) (spans []logtest.Span) {
	for _, span := range r.Spans {
		if span.Parent == "" {
			spans = append(spans, span)
		}
	}
	return spans
}

func TestSinceAndUntilKeepWhatOverlaps(t *testing.T) {
	log := logtest.Path(t, stallsLog)
	since, until := time.Date(2026, 7, 21, 5, 30, 35, 0, time.UTC), time.Date(2026, 7, 21, 5, 30, 50, 0, time.UTC)
	var want []logtest.Span
	for _, span := range roots(runConvert(t, log).result(t)) {
		if !span.End.Before(since) && !span.Start.After(until) {
			want = append(want, span)
		}
	}
	require.NotEmpty(t, want)
	for _, flags := range [][]string{
		{"--since", "05:30:35", "--until", "05:30:50"},
		{"--since", "2026-07-21T07:30:35+02:00", "--until", "2026-07-21 05:30:50"},
	} {
		got := runConvert(t, append(flags, log)...)
		assert.Equal(t, want, roots(got.result(t)), "each keeps its cause")
		assert.Empty(t, got.result(t).Records)
		assert.Contains(t, got.stderr, "kept ")
	}

	shifted := roots(runConvert(t, "--shift-to-now", "--since", "05:30:35", "--until", "05:30:50", log).result(t))
	require.Len(t, shifted, len(want))
	assert.Equal(t, want[0].End.Sub(until), shifted[0].End.Sub(logtest.Now()), "the stretch ends now")

	text := reportRun(t, "", "--since", "05:31", log).stdout
	assert.Contains(t, text, "Only what matches --since 2026-07-21T05:31:00Z")
	assert.Contains(t, text, "failed open 16 times")
	assert.NotContains(t, text, "stalled")
	assert.NotContains(t, text, "no Trace blocks")
}

func TestWhereKeepsWhatHasTheAttribute(t *testing.T) {
	log := logtest.Path(t, stallsLog)
	var want []logtest.Span
	whole := runConvert(t, log).result(t)
	for _, span := range roots(whole) {
		if name, _ := span.Attributes["apiserver.request.name"].(string); strings.HasPrefix(name, "kube-") && span.Attributes["apiserver.request.verb"] == "get" {
			want = append(want, span)
		}
	}
	require.NotEmpty(t, want)
	assert.Equal(t, want, roots(runConvert(t, "--where", "apiserver.request.name=kube-*", "--where", "apiserver.request.verb=get", log).result(t)))
	assert.Equal(t, whole, runConvert(t, "--where", "service.name=kube-apiserver", log).result(t), "on the resource")

	webhook := runConvert(t, "--where", "apiserver.webhook.name=topology.*", log).result(t)
	assert.Len(t, webhook.Records, 2)
}

func TestAFilterThatMatchesNothingSaysSo(t *testing.T) {
	for flag, hint := range map[string]string{
		"--since=09:00":                           "from 2026-07-21 05:23:12",
		"--where=namespace=shop":                  "did you mean apiserver.request.namespace",
		"--where=apiserver.latency.cause=network": "storage",
	} {
		converted, reported := runConvert(t, flag, logtest.Path(t, stallsLog)), reportRun(t, "", flag, logtest.Path(t, stallsLog))
		assert.Equal(t, []int{exitOK, exitOK}, []int{converted.code, reported.code})
		assert.Empty(t, converted.stdout)
		assert.Contains(t, reported.stdout, "Nothing matches")
		assert.NotContains(t, reported.stdout, "Found nothing")
		for _, stderr := range []string{converted.stderr, reported.stderr} {
			assert.Contains(t, stderr, "nothing matches")
			assert.Contains(t, stderr, hint)
		}
	}
}

const wholeRun = "incidents/v1.29-default/logs"

func ofKind(findings []finding, kind string) []finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f finding) bool { return f.Kind != kind })
}

func TestAFilterKeepsTheIncidentsOfWhatItKeeps(t *testing.T) {
	logs := logtest.Path(t, wholeRun)
	whole := reportOn(t, logs)
	assert.Empty(t, whole.Filter)
	for where, kind := range map[string]string{
		"event.name=apiserver.leader_election.lost":        "leader_election_lost",
		"event.name=apiserver.process.start":               "restart",
		"http.response.status_code=429":                    "throttling",
		"http.response.status_code=5*":                     "server_errors",
		"error.type=no_space":                              "storage_full",
		"user.name=system:serviceaccount:security:scanner": "heavy_client",
	} {
		r := reportOn(t, "--where", where, logs)
		assert.NotEmpty(t, ofKind(r.grave(), kind), where)
		assert.Subset(t, whole.Incidents, ofKind(r.Incidents, kind), where)
		assert.Equal(t, "--where "+where, r.Filter)
		assert.Equal(t, whole.Servers, r.Servers, "they keep their numbers")
	}

	lost := reportOn(t, "--where", "event.name=apiserver.leader_election.lost", logs)
	assert.Equal(t, ofKind(whole.Incidents, "leader_election_lost"), lost.Incidents, "and no others")

	one := reportOn(t, "--where", "user_agent.name=web-controller", "--where", "http.response.status_code=429", logs)
	assert.Equal(t, "46 requests got the status 429 between 15:03:40 and 15:03:46 UTC (the filter matches 5 of 46). It was over when the logs end.", one.Verdict)

	scheduler := reportRun(t, "", "--where", "user.name=system:kube-scheduler", logs).stdout
	assert.Contains(t, scheduler, "etcd-1's disk took 1.9 s to sync", "the reason why its requests waited")
}

func TestAFilterCountsItsPartOfAnIncident(t *testing.T) {
	logs := logtest.Path(t, "incidents/v1.34-v3/logs")
	const user = "user.name=system:serviceaccount:team-d:reporter"
	inAuditLog := runConvert(t, "--where", user, "--where", "http.response.status_code=429", logs+"/audit.log.gz").result(t).Records
	require.Len(t, inAuditLog, 11)
	assert.Contains(t, ofKind(reportOn(t, "--where", user, logs).Findings, "throttling")[0].Title, "(the filter matches 11 of ")

	assert.Contains(t, reportOn(t, "--where", "apiserver.webhook.name=quota.*", logs).Verdict, "(the filter matches 1 of its 41 requests)")

	one := reportRun(t, "", "--where", "apiserver.audit_id=3c7bb779-*", "--where", "apiserver.latency.cause=storage", logs).stdout
	assert.Contains(t, one, "etcd elected a new leader")
}

func TestWrongFlagsOfReport(t *testing.T) {
	for _, flags := range []string{"--since=yesterday", "--until=25:00", "--since=2026-01-02 --until=2026-01-01", "--where=shop", "--where=a!=b", "--top=0", "--top=5000", "--fail-on=error"} {
		got := reportRun(t, "", strings.Fields(flags)...)
		assert.Equal(t, exitUsage, got.code, flags)
		name, _, _ := strings.Cut(flags, "=")
		assert.Contains(t, got.stderr, name+" must")
	}
}

func TestTopAndAll(t *testing.T) {
	log := logtest.Path(t, stallsLog)
	rowsOf := func(text, title string) int {
		_, table, _ := strings.Cut(text, "\n"+title)
		table, _, _ = strings.Cut(table, "\n\n")
		return strings.Count(table, "\n")
	}
	text := reportRun(t, "", "--top", "7", log).stdout
	assert.Equal(t, 7, rowsOf(text, "Slowest requests"))
	assert.Equal(t, 7+1, rowsOf(text, "Slow leases"), "and one for the others")
	assert.Equal(t, 3, rowsOf(reportRun(t, "", log).stdout, "Slowest requests"))
	assert.Equal(t, 50, rowsOf(reportRun(t, "", "--top", "50", log).stdout, "Slowest requests"))
	assert.Equal(t, 3+1, rowsOf(reportRun(t, "", "--all", log).stdout, "Clients"))

	var parsed struct {
		Slowest []any `json:"slowest_requests"`
		Clients struct {
			Rows   []struct{ Count int }
			Others struct{ Count int }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(reportRun(t, "", "--json", "--top", "1", log).stdout), &parsed))
	assert.Len(t, parsed.Slowest, 1)
	require.Len(t, parsed.Clients.Rows, 1)
	assert.Equal(t, 66, parsed.Clients.Rows[0].Count+parsed.Clients.Others.Count)
}

func TestTopGoesBeyondTheUsualRows(t *testing.T) {
	var log strings.Builder
	for n := range 150 {
		log.WriteString(klogLine("E", n, "failure "+strings.Repeat("x", n+1)))
	}
	for flags, want := range map[string]int{"--json": 100, "--json --top=120": 120} {
		var parsed struct{ Messages struct{ Rows []any } }
		require.NoError(t, json.Unmarshal([]byte(reportRun(t, log.String(), strings.Fields(flags)...).stdout), &parsed))
		assert.Len(t, parsed.Messages.Rows, want, flags)
	}
}

func TestFailOn(t *testing.T) {
	for flags, want := range map[string]int{
		"":                                 exitOK,
		"--fail-on critical":               exitFound,
		"--fail-on warning --json":         exitFound,
		"--fail-on critical --since 05:31": exitOK,
		"--fail-on warning --since 05:31":  exitFound,
		"--fail-on warning --until 05:24":  exitOK,
		"--fail-on critical missing.log":   exitFailed,
	} {
		got := reportRun(t, "", append(strings.Fields(flags), logtest.Path(t, stallsLog))...)
		assert.Equal(t, want, got.code, flags)
		assert.NotEmpty(t, got.stdout)
	}
}

func TestTheShellIsOfferedValues(t *testing.T) {
	for typed, want := range map[string]string{
		"report --fail-on ":                           "warning\ncritical\n:4\n",
		"report --since ":                             ":4\n",
		"convert --where apiserver.request.na":        "apiserver.request.name=\napiserver.request.namespace=\n:6\n",
		"report --where apiserver.latency.cause=stor": "apiserver.latency.cause=storage\n:4\n",
		"show ": ":4\n",
	} {
		assert.Equal(t, want, runWith(t, nil, nil, strings.Split("__complete "+typed, " ")...).stdout, typed)
	}
}

func TestDamagedPastesGiveNoAllClear(t *testing.T) {
	for name, want := range map[string]string{
		"hard-wrapped-lines":       "3 lines wrapped, as by a terminal, first at line 1 of",
		"header-cut-by-pager":      "1 line cut off",
		"trace-without-id":         "Kubernetes 1.6 or before",
		"block-without-first-line": "A block of 9.1 s waited on storage",
	} {
		got := reportRun(t, "", "--fail-on", "warning", logtest.Path(t, "cases/"+name+".log"))
		assert.Equal(t, exitFound, got.code, name)
		assert.Contains(t, got.stdout, want)
		assert.NotContains(t, got.stdout, "Found nothing")
	}
}
