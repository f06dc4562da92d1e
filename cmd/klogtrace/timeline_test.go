package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

// The tests here hold that all parts of the command tell one story, whatever the amount or the order of the logs.

const labLogs = "incidents/v1.33-default/logs"

// auditedLog is an audit log by the time at which each event is written, in microseconds.
type auditedLog map[int]string

func (l auditedLog) add(user string, startMS, endMS, status int) {
	at := endMS * 1000
	for l[at] != "" {
		at++
	}
	end := logtest.At(0).Add(time.Duration(at) * time.Microsecond)
	l[at] = fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"00000000-0000-4000-8000-%012d","stage":"ResponseComplete",`+
		`"requestURI":"/api/v1/namespaces/n/configmaps/a","verb":"get","user":{"username":%q},"userAgent":"%[2]s/1","responseStatus":{"code":%d},`+
		`"requestReceivedTimestamp":%q,"stageTimestamp":%q,"annotations":{"apiserver.latency.k8s.io/etcd":"%[6]dms","apiserver.latency.k8s.io/total":"%[6]dms"}}`+"\n",
		len(l)+1, user, status, logtest.At(startMS).Format(time.RFC3339Nano), end.Format(time.RFC3339Nano), endMS-startMS)
}

// addFrozenServer adds steady traffic for three minutes, in which the server does not run from 60 s to 66 s.
func (l auditedLog) addFrozenServer() {
	for at := 0; at < 180_000; at += 20 {
		switch user := fmt.Sprint("node-", at/20%10); {
		case at >= 59_900 && at < 60_000:
			l.add(user, at, 66_001, 200)
		case at < 59_900 || at > 66_000:
			l.add(user, at, at+5, 200)
		}
	}
}

func (l auditedLog) String() string {
	var text strings.Builder
	for _, at := range slices.Sorted(maps.Keys(l)) {
		text.WriteString(l[at])
	}
	return text.String()
}

// facts returns what each incident is, without its words.
func facts(incidents []finding) (all []string) {
	for _, i := range incidents {
		all = append(all, fmt.Sprint(i.Kind, " ", i.Reason, " ", i.Severity, " ", i.Count, " ", i.Requests, " ", i.First, " ", i.Last))
	}
	return all
}

func TestALostElectionInK3sIsNotItsOwnCause(t *testing.T) {
	var journal strings.Builder
	for _, line := range []struct {
		second, pid int
		text        string
	}{
		{0, 100, "Version: v1.30.4+k3s1"},
		{1, 100, "Serving securely on 127.0.0.1:6444"},
		{40, 100, `"leaderelection lost"`},
		{42, 200, "Version: v1.30.4+k3s1"},
		{42, 200, "Serving securely on 127.0.0.1:6444"},
	} {
		severity := map[bool]string{true: "E", false: "I"}[line.second == 40]
		fmt.Fprintf(&journal, "Mar 01 12:00:%02[1]d node k3s[%[2]d]: %[3]s0301 12:00:%02[1]d.100000     %[2]d server.go:1] %[4]s\n", line.second, line.pid, severity, line.text)
	}
	r := reportOn(t, saved(t, journal.String()))
	require.Len(t, r.Incidents, 2)
	lost, restart := r.Incidents[0], r.Incidents[1]
	assert.NotEqual(t, "note", lost.Severity)
	assert.Equal(t, []string{"leader_election_lost", "", "restart", lost.ID}, []string{lost.Kind, lost.CausedBy, restart.Kind, restart.CausedBy})
}

func TestAWeekOfOneFaultIsCountedInFull(t *testing.T) {
	const tokens = 7 * 24 * 360
	var log strings.Builder
	for n := range tokens {
		log.WriteString(klogLine("E", n*10_000, `"Unable to authenticate the request" err="[invalid bearer token, service account token has expired]"`))
	}
	r := reportOn(t, saved(t, log.String()))
	require.Len(t, r.Incidents, 1)
	assert.Equal(t, []int{tokens, tokens}, []int{r.Findings[0].Count, r.Incidents[0].Count})
}

func TestTheClientThatWasRefusedMostLeads(t *testing.T) {
	log := auditedLog{}
	for n := range 40 {
		log.add(fmt.Sprint("early-", n), n, n, 429)
	}
	for n := range 1800 {
		log.add("late", 100+10*n, 100+10*n, 429)
	}
	throttled := ofKind(reportOn(t, saved(t, log.String())).Findings, "throttling")
	require.Len(t, throttled, 1)
	assert.Equal(t, []any{1840, "late"}, []any{throttled[0].Count, throttled[0].Names[0]})
}

func TestAStormAfterAPauseMakesNoStallOfIt(t *testing.T) {
	log := auditedLog{}
	log.addFrozenServer()
	for n := range 24_000 {
		log.add("storm", 66_100+n*5/2, 66_100+n*5/2, 429)
	}
	r := reportOn(t, saved(t, log.String()))
	assert.Len(t, ofKind(r.Incidents, "server_paused"), 1)
	assert.Empty(t, ofKind(r.Incidents, "storage_stall"))
}

func TestAnEventThatIsDatedAheadChangesNothing(t *testing.T) {
	audit := string(logtest.Read(t, labLogs+"/audit.log.gz"))
	lines := strings.SplitAfter(audit, "\n")
	early := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, `"code":200`) })
	ahead := strings.ReplaceAll(lines[early], "2026-12-25T", "2026-12-26T")
	require.NotEqual(t, lines[early], ahead)

	want := reportOn(t, saved(t, audit)).Incidents
	require.NotEmpty(t, ofKind(want, "server_paused"))
	require.NotEmpty(t, ofKind(want, "heavy_client"))
	got := reportOn(t, saved(t, strings.Join(slices.Insert(lines, early+500, ahead), ""))).Incidents
	assert.Equal(t, facts(want), facts(got))
}

func TestMinDurationChangesNoFact(t *testing.T) {
	logs := logtest.Path(t, labLogs)
	want := facts(reportOn(t, logs).Incidents)
	for _, least := range []string{"0", "3s"} {
		assert.Equal(t, want, facts(reportOn(t, "--min-duration", least, logs).Incidents), least)
	}
}

func TestShowAndAFilterPutARequestInTheSameIncident(t *testing.T) {
	logs := logtest.Path(t, labLogs)
	for _, id := range []string{"7015c4fd-04b7-4e6e-ad0a-c4bf2f247a39", "c0e7fbbd-71b1-409f-8084-269babfe59c9"} {
		incidents := reportOn(t, "--where", "apiserver.audit_id="+id, logs).Incidents
		require.NotEmpty(t, incidents, id)
		_, partOf, _ := strings.Cut(runWith(t, strings.NewReader(""), nil, "show", id, logs).stdout, "Part of\n")
		for _, i := range incidents {
			title, _, _ := strings.Cut(i.Title, " (the filter")
			assert.Contains(t, strings.Join(strings.Fields(partOf), " "), title, id)
		}
	}
}

func TestAFindingIsAsGraveAsItsGravestIncident(t *testing.T) {
	for _, name := range append(logtest.Names(t, "field/*.log"), labLogs) {
		r := reportOn(t, logtest.Path(t, name))
		gravest := map[[2]string]int{}
		rank := func(f *finding) int { return slices.Index([]string{"note", "warning", "critical"}, f.Severity) }
		for _, i := range r.Incidents {
			gravest[[2]string{i.Kind, i.Reason}] = max(gravest[[2]string{i.Kind, i.Reason}], rank(&i))
		}
		for _, f := range r.grave() {
			assert.Equal(t, gravest[[2]string{f.Kind, f.Reason}], rank(&f), "%s: %s", name, f.Title)
		}
	}
}

func TestTheVerdictIsTheDayThatDidMostHarm(t *testing.T) {
	assert.Regexp(t, `^Storage stalled 7 times .* between Jul 21 .*; 63 requests`, reportOn(t, logtest.Path(t, "field")).Verdict)
}

func TestEtcdsLogTellsItsOwnTroubleWithoutAnAuditLog(t *testing.T) {
	var logs []string
	for _, name := range logtest.Names(t, labLogs+"/*") {
		if !strings.Contains(name, "audit") {
			logs = append(logs, logtest.Path(t, name))
		}
	}
	steps := fmt.Sprint(reportOn(t, logs...).Chronology)
	for _, want := range []string{"disk took", "defragment", "elected a new leader", "kube-scheduler lost the leader election"} {
		assert.Contains(t, steps, want)
	}
}
