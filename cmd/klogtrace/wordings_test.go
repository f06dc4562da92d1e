package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatOnlyLooksLikeTroubleIsNoWarning(t *testing.T) {
	const syncing = `"Error syncing pod, skipping" err="failed to \"StartContainer\" for `
	for name, text := range map[string]string{
		"a registry's URL":     syncing + `\"cart\" with ErrImagePull: Head https://registry.example.com/v2/apis/cart: dial tcp 10.3.3.3:443: i/o timeout"`,
		"a user's own etcd":    syncing + `\"etcd\" with CrashLoopBackOff: back-off 5m0s" pod="search/etcd-0"`,
		"an exec that is left": "apiserver received an error that is not an metav1.Status: error dialing backend: context canceled",
		"a deleted pod":        `"Unable to authenticate the request" err="[invalid bearer token, pods \"cart-1\" not found]"`,
		"a refused token":      "Failed to make webhook authenticator request: unknown",
		"a stale lease":        "Failed to update lock optimistically: Operation cannot be fulfilled on leases.coordination.k8s.io: the object has been modified",
	} {
		for _, program := range []string{"kubelet", "kube-apiserver"} {
			log := everySecond(func(at int) string { return "Mar 10 12:00:00 cp-1 " + program + "[7]: " + klogLine("E", 4*at, text) })
			assert.Empty(t, reportOn(t, saved(t, log)).grave(), "%s, in %s", name, program)
		}
	}
}

func TestAFewFailuresOfAWebhookThatAreOverAreNotCritical(t *testing.T) {
	failed := func(at int) string {
		return klogLine("W", at, `Failed calling webhook, failing closed a.example.com: failed calling webhook "a.example.com": connection refused`)
	}
	install := failed(0) + failed(5000) + failed(10_000)
	assert.Equal(t, "critical", reportOn(t, saved(t, install)).Findings[0].Severity)
	assert.Equal(t, "warning", reportOn(t, saved(t, install+klogLine("I", 600_000, "all is well"))).Findings[0].Severity)
}

func TestComposeAndK0sSayHowAProgramEnded(t *testing.T) {
	compose := "etcd-1  | " + etcdLine(0, "info", "mvcc/index.go:214", `"msg":"compact tree index"`) + "etcd-1 exited with code "
	k0s := `time="2026-03-10 10:00:03" level=error msg="Process terminated unexpectedly: `
	for log, want := range map[string]string{
		compose + "137":                            "etcd was killed",
		compose + "2":                              "etcd ended on an error",
		compose + "0":                              "etcd got a signal to stop",
		k0s + `signal: killed" component=etcd`:     "etcd was killed",
		k0s + `exit status 1" component=etcd`:      "etcd ended on an error",
		k0s + `signal: terminated" component=etcd`: "etcd got a signal to stop",
	} {
		if findings := reportOn(t, saved(t, log+"\n")).Findings; assert.NotEmpty(t, findings, log) {
			assert.True(t, strings.HasPrefix(findings[0].Title, want), "%s: %s", log, findings[0].Title)
		}
	}
}
