package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

// without leaves out the logs whose paths begin with one of some words.
func without(words ...string) func(*hostLog) {
	return func(l *hostLog) {
		if slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(l.path, word) }) {
			l.path = ""
		}
	}
}

func (r *jsonReport) serverNames() (names []string) {
	for _, s := range r.Servers {
		names = append(names, s.Name)
	}
	return names
}

func TestServersGoByTheirHostsInAnyLayout(t *testing.T) {
	run, hosts := readRun(t, "clusters/ha-faults"), map[string]string{"1": "oak", "2": "ash", "3": "elm"}
	for _, layout := range []string{"%[1]s/logs/%[2]s.log", "%[2]s-%[1]s.log", "%[2]s/%[1]s.log"} {
		r := disturbed(t, &run, func(l *hostLog) {
			if l.path = fmt.Sprintf(layout, hosts[l.host], l.program); strings.HasPrefix(l.program, "kube-") {
				l.path = ""
			}
		})
		assert.Equal(t, []string{"etcd@ash", "etcd@elm", "etcd@oak", "kube-apiserver@ash", "kube-apiserver@elm", "kube-apiserver@oak"}, r.serverNames(), layout)
		assert.Contains(t, r.Verdict, "kube-apiserver@elm restarted 3 times", layout)
	}
}

func TestAllThatLiesInAHostsFolderIsOfThatHost(t *testing.T) {
	dir, line := t.TempDir(), []byte(klogLine("E", 0, "Something failed"))
	for _, name := range []string{"cp1/apiserver.log", "cp1/kube-scheduler.log", "cp1/kubelet.log", "cp2/apiserver-old.log", "cp2/apiserver.log", "cp2/kube-scheduler.log"} {
		writeInFolder(t, dir, name, line)
	}
	assert.Equal(t, []string{"kube-apiserver@cp1", "kube-apiserver@cp2", "kube-scheduler@cp1", "kube-scheduler@cp2", "kubelet@cp1"}, new(reportOn(t, dir)).serverNames())
}

func TestAnAuditLogIsOfThePodOnItsNode(t *testing.T) {
	run := readRun(t, "clusters/plugins")
	r := disturbed(t, &run, func(l *hostLog) {
		l.moveToNode("cp")
		l.path = strings.Replace(l.path, "cp/", "rootfs/", 1)
	})
	assert.Len(t, r.Servers, 4)
	assert.Contains(t, r.serverNames(), "kube-apiserver-cp")
}

func TestAMissingAPIServerIsNamed(t *testing.T) {
	run := readRun(t, "clusters/ha-faults")
	r := disturbed(t, &run, without("apiserver-2", "audit-2"))
	assert.Contains(t, r.Verdict, "The log of the API server on the host of etcd-2 was not given.")
	assert.Contains(t, r.Verdict, "requests on 2 servers waited")

	r = disturbed(t, &run, without("audit-2"))
	assert.Contains(t, r.Verdict, "requests on 2 servers waited", "those of the third may have waited too")
	assert.NotContains(t, r.Verdict, "not given")
}

func TestOneAPIServerForThreeMembersLacksNoOther(t *testing.T) {
	run := readRun(t, "clusters/quiet-no-audit")
	r := disturbed(t, &run, func(l *hostLog) { l.path = strings.Replace(l.path, "apiserver", "apiserver-1", 1) })
	assert.NotContains(t, r.Verdict, "not given")
}

func TestARollingRestartIsOrdinaryWhicheverLogsAreGiven(t *testing.T) {
	run := readRun(t, "clusters/ha-healthy")
	for _, left := range [][]string{{"audit"}, {"etcd"}, {"apiserver"}, {"etcd", "audit"}} {
		for _, f := range disturbed(t, &run, without(left...)).Findings {
			// With neither of those, nothing at all shows slowness.
			if f.Kind != "no_blocks" || len(left) == 1 {
				assert.Equal(t, "note", f.Severity, "without %s: %s", left, f.Title)
			}
		}
	}
}

func TestACrashIsNoRollingRestartWhicheverLogsAreGiven(t *testing.T) {
	run := readRun(t, "clusters/ha-faults")
	assert.Contains(t, story(new(disturbed(t, &run, without("etcd")))), "03:53 critical storage_stall/unknown[]", "etcd-2 was killed")
	assert.Contains(t, story(new(disturbed(t, &run, without("apiserver")))), "03:55 warning server_errors/[]", "apiserver-3 was in a crash loop")
}

func TestAMemberThatIsDownOutranksAFlood(t *testing.T) {
	r := reportOn(t, "--since=03:53:30", "--until=03:53:50", logtest.Path(t, "clusters/ha-faults/logs"))
	assert.Regexp(t, "^etcd-1 was down", r.Verdict)
	assert.Regexp(t, "^etcd was out of space", reportOn(t, logtest.Path(t, "incidents/v1.25-short/logs")).Verdict, "but not an outage of all members")
}

func TestAFreezeAfterAMemberIsBackIsAnIncidentOfItsOwn(t *testing.T) {
	r := reportOn(t, logtest.Path(t, "incidents/v1.25-short/logs"))
	freeze := slices.IndexFunc(r.Incidents, func(i finding) bool { return strings.HasPrefix(i.Title, "Storage stalled for 2.9 s between 15:31:10") })
	require.GreaterOrEqual(t, freeze, 0)
	assert.Empty(t, r.Incidents[freeze].CausedBy, "etcd-1 was back at 15:31:01")
}

func TestASumDoesNotReadAsOneLongOutage(t *testing.T) {
	r := reportOn(t, logtest.Path(t, "clusters/ha-faults/logs"))
	assert.True(t, slices.ContainsFunc(r.Findings, func(f finding) bool {
		return strings.HasPrefix(f.Title, "An etcd member had no leader in 3 incidents between 03:52:18 and 03:55:13")
	}))
}

func TestNarrowingByTimeKeepsTheNameOfTheServer(t *testing.T) {
	r := reportOn(t, "--since=03:52:40", "--until=03:53:00", logtest.Path(t, "clusters/ha-faults/logs"))
	assert.Contains(t, r.Verdict, "The API server apiserver-1 hardly ran")
}
