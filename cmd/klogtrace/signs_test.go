package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func klogLine(severity string, atMS int, rest string) string {
	return severity + logtest.At(atMS).Format("0102 15:04:05.000000") + "       1 a.go:1] " + rest + "\n"
}

func answered(atMS, status int) string {
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"%d","stage":"ResponseComplete","requestURI":"/api/v1/pods","verb":"list",`+
		`"responseStatus":{"code":%d},"requestReceivedTimestamp":%[3]q,"stageTimestamp":%[3]q}`+"\n", atMS, status, logtest.At(atMS).Format(time.RFC3339Nano))
}

func everySecond(line func(atMS int) string) string {
	var log strings.Builder
	for n := range 30 {
		log.WriteString(line(n * 1000))
	}
	return log.String()
}

func TestSignsOfHarmAreNoAllClear(t *testing.T) {
	const crashLoop = `"Error syncing pod, skipping" err="failed to \"StartContainer\" for \"%s\" with CrashLoopBackOff: \"back-off 5m0s\""`
	for want, line := range map[string]func(int) string{
		"failed its health check of etcd": func(at int) string { return klogLine("I", at, "etcd,etcd-readiness check failed: readyz") },
		"could not accept a connection":   func(at int) string { return klogLine("I", at, "http: Accept error: accept4: too many open files") },
		"handler panicked":                func(at int) string { return klogLine("E", at, `"apiserver panic'd" method="GET"`) },
		"found etcd in a crash loop":      func(at int) string { return klogLine("E", at, fmt.Sprintf(crashLoop, "etcd")) },
		"refused most requests":           func(at int) string { return answered(at, 403) },
		"a certificate has expired": func(at int) string {
			return etcdLine(at, "warn", "embed/config_logging.go:170", `"msg":"rejected connection on client endpoint","error":"x509: certificate has expired"`)
		},
		"late with a heartbeat": func(at int) string {
			return etcdLine(at, "warn", "etcdserver/raft.go:416", `"msg":"leader failed to send out heartbeat on time; took too long"`)
		},

		// These look alike, and are ordinary.
		"Found nothing grave": func(at int) string { return klogLine("E", at, fmt.Sprintf(crashLoop, "shop")) },
		"Found nothing grave in the log": func(at int) string {
			return klogLine("I", at, "etcd,etcd-readiness,poststarthook/rbac/bootstrap-roles check failed: readyz")
		},
		"Found nothing wrong": func(at int) string { return answered(at, 403) + answered(at+1, 200) + answered(at+2, 200) },
	} {
		assert.Contains(t, reportOn(t, saved(t, everySecond(line))).Verdict, want)
	}
}

func TestALogInLocalTimeBesideOneInUTC(t *testing.T) {
	for shiftMS, want := range map[int]string{0: "", 2 * 3_600_000: "--timezone +02:00", -5 * 3_600_000: "--timezone -05:00", 48 * 3_600_000: ""} {
		dir := t.TempDir()
		logtest.Write(t, dir, "audit.log", []byte(everySecond(func(at int) string { return answered(at, 200) })))
		logtest.Write(t, dir, "kube-apiserver.log", []byte(everySecond(func(at int) string { return klogLine("I", at+shiftMS, "all is well") })))
		if grave := reportOn(t, dir).grave(); want == "" {
			assert.Empty(t, grave, shiftMS)
		} else if assert.Len(t, grave, 1, shiftMS) {
			assert.Contains(t, grave[0].Next, want)
			assert.Empty(t, reportOn(t, dir, strings.Replace(want, " ", "=", 1)).grave())
		}
	}
}
