package main

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

// This file disturbs the logs of real control planes with three hosts, in the ways in which users' logs differ from them.

// hostLog is one file of a run, such as that of the program etcd on the host 2.
type hostLog struct {
	program, host, text string
	// path is "" for a log that is left out.
	path string
}

var hostLogName = regexp.MustCompile(`^(.*?)(?:-(\d))?\.log\.gz$`)

// disturbed reports on a changed copy of a run's logs.
func disturbed(t *testing.T, run *capturedRun, change func(*hostLog)) jsonReport {
	t.Helper()
	dir := t.TempDir()
	for _, name := range logtest.Names(t, run.name+"/logs/*") {
		parts := hostLogName.FindStringSubmatch(path.Base(name))
		log := hostLog{program: parts[1], host: parts[2], text: string(logtest.Read(t, name)), path: strings.TrimSuffix(parts[0], ".gz")}
		if change(&log); log.path != "" {
			writeInFolder(t, dir, log.path, []byte(log.text))
		}
	}
	return reportOn(t, dir)
}

func writeInFolder(t *testing.T, dir, name string, text []byte) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, path.Dir(name)), 0o700))
	logtest.Write(t, dir, name, text)
}

var (
	fullTime   = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`)
	headerTime = regexp.MustCompile(`^[IWEF]\d{4} \d\d:\d\d:\d\d`)
)

func (l *hostLog) shiftClock(by time.Duration) {
	shifted := func(layout, text string) string {
		at, _ := time.Parse(layout, text)
		return at.Add(by).Format(layout)
	}
	var text strings.Builder
	for line := range strings.Lines(l.text) {
		if header := headerTime.FindString(line); header != "" {
			text.WriteString(header[:1] + shifted("0102 15:04:05", header[1:]) + line[len(header):])
		} else {
			text.WriteString(fullTime.ReplaceAllStringFunc(line, func(at string) string { return shifted("2006-01-02T15:04:05", at) }))
		}
	}
	l.text = text.String()
}

// moveToNode puts a log where the kubelet or the API server would, on a host of that name.
func (l *hostLog) moveToNode(host string) {
	if l.program == "audit" {
		l.path = host + "/var/log/kubernetes/audit/audit.log"
		return
	}
	container := strings.Replace(l.program, "apiserver", "kube-apiserver", 1)
	l.path = fmt.Sprintf("%s/var/log/pods/kube-system_%s-%s_%x/%s/0.log", host, container, host, container+host, container)
	var text strings.Builder
	stamp := ""
	for line := range strings.Lines(l.text) {
		if header := headerTime.FindString(line); header != "" {
			stamp = "2026-" + header[1:3] + "-" + header[3:5] + "T" + header[6:]
		} else if at := fullTime.FindString(line); at != "" && line[0] == '{' {
			stamp = at
		}
		if stamp != "" {
			text.WriteString(stamp + ".999999999Z stderr F " + line)
		}
	}
	l.text = text.String()
}

// story lists the incidents that are more than notes and follow from no other.
func story(r *jsonReport) (causes []string) {
	for _, i := range r.Incidents {
		if i.CausedBy == "" && i.Severity != "note" {
			causes = append(causes, fmt.Sprint(i.First.Round(time.Minute).Format("15:04 "), i.Severity, " ", i.Kind, "/", i.Reason, hostsIn(i.Names...)))
		}
	}
	return causes
}

func assertAllRight(t *testing.T, run *capturedRun, r *jsonReport) {
	t.Helper()
	missing, wrong := run.score(r.Incidents, nil)
	assert.Empty(t, missing, run.name)
	assert.Empty(t, wrong, run.name)
}

func TestProductionControlPlanes(t *testing.T) {
	for _, name := range []string{"ha-faults", "ha-healthy", "plugins", "quiet-no-audit"} {
		run := readRun(t, "clusters/"+name)
		assertAllRight(t, &run, new(reportOn(t, logtest.Path(t, run.name+"/logs"))))
	}
}

func TestEachFaultOfThreeHostsIsOneCause(t *testing.T) {
	r := reportOn(t, logtest.Path(t, "clusters/ha-faults/logs"))
	assert.Equal(t, []string{
		"03:52 warning etcd_failure/partition[3]", "03:53 critical server_paused/[]", "03:53 warning etcd_failure/member_down[2]",
		"03:54 warning heavy_client/lists[]", "03:54 warning etcd_failure/member_down[1]", "03:54 critical etcd_failure/quorum_lost[1 2]",
		"03:54 critical restart/[]", "03:55 warning etcd_failure/partition[1]", "03:55 critical storage_stall/disk[2]",
		"03:56 warning server_paused/[]", "03:56 critical storage_stall/disk[1 2 3]", "03:56 warning slow_requests/webhook[]",
	}, story(&r))
	assert.Len(t, r.Servers, 12, "an API server and its audit log are one")
	assert.Contains(t, r.Servers, struct{ Name string }{logtest.Path(t, "clusters/ha-faults/logs") + "/apiserver-2"})
}

func TestAHostsClockAndTheLayoutChangeNothing(t *testing.T) {
	for _, name := range []string{"ha-faults", "ha-healthy"} {
		run := readRun(t, "clusters/"+name)
		want := story(new(reportOn(t, logtest.Path(t, run.name+"/logs"))))
		for host, skew := range map[string]time.Duration{"1": 5 * time.Second, "2": -5 * time.Second, "3": 5 * time.Second} {
			t.Run(name+"/"+host, func(t *testing.T) {
				t.Parallel()
				r := disturbed(t, &run, func(l *hostLog) {
					if l.host == host {
						l.shiftClock(skew)
					}
					if host == "3" {
						l.moveToNode("control-plane-" + l.host)
					}
				})
				assertAllRight(t, &run, &r)
				assert.Equal(t, want, story(&r))
				assert.Len(t, r.Servers, 12)
				assert.True(t, slices.ContainsFunc(r.Findings, func(f finding) bool { return f.Reason == "clock_skew" && f.Names[0] == "etcd-"+host }))
			})
		}
	}
}

func TestMembersGoByTheirOwnNames(t *testing.T) {
	run, hosts := readRun(t, "clusters/ha-faults"), map[string]string{"1": "oak", "2": "ash", "3": "elm"}
	r := disturbed(t, &run, func(l *hostLog) {
		l.text = strings.NewReplacer("etcd-1", "oak", "etcd-2", "ash", "etcd-3", "elm").Replace(l.text)
		l.moveToNode(hosts[l.host])
	})
	var named []string
	for _, i := range r.Incidents {
		if i.Kind == "etcd_failure" && i.Reason != "" {
			named = append(named, i.Reason+" "+strings.Join(i.Names, ","))
		}
	}
	assert.Equal(t, []string{"partition elm", "member_down ash", "member_down oak", "quorum_lost ash,oak", "partition oak"}, named)
}

func TestWithoutOneHostNothingIsClaimedFalsely(t *testing.T) {
	run := readRun(t, "clusters/ha-faults")
	for _, host := range []string{"1", "2", "3"} {
		r := disturbed(t, &run, func(l *hostLog) {
			if l.host == host {
				l.path = ""
			}
		})
		_, wrong := run.score(r.Incidents, nil)
		assert.Empty(t, wrong, host)
		assert.Regexp(t, "^etcd lost its quorum", r.Verdict, host)
		assert.Contains(t, r.Verdict, "The logs of the etcd member etcd-"+host+" and of the API server on its host were not given.")
	}
}

func TestWithoutAuditLogsEtcdStillSaysWhy(t *testing.T) {
	run := readRun(t, "clusters/ha-faults")
	missing, wrong := run.score(disturbed(t, &run, func(l *hostLog) {
		if l.program == "audit" {
			l.path = ""
		}
	}).Incidents, nil)
	assert.Empty(t, wrong)
	assert.Equal(t, []string{"02-apiserver-cpu-throttled", "04-list-flood", "11-mutating-webhook-slow"}, missing, "only requests show these")
}

// Two frozen members lose the quorum, as two killed ones do. One frozen follower is only out of reach.
func TestFaultsOfOldEtcd(t *testing.T) {
	r := reportOn(t, logtest.Path(t, "clusters/etcd-alone/logs"))
	assert.Equal(t, []string{
		"06:08 warning etcd_failure/member_down[3]", "06:09 warning etcd_failure/partition[1]",
		"06:09 critical etcd_failure/quorum_lost[1 2]", "06:09 critical etcd_failure/quorum_lost[1 2]",
		"06:10 critical etcd_failure/quorum_lost[1 3]",
		"06:10 warning etcd_peer_failure/unreachable[1 2]",
	}, story(&r))
}
