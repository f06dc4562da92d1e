package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func TestASupervisorMayTakeMinutesToStart(t *testing.T) {
	line := func(second int, rest string) string {
		return logtest.At(1000*second).Format(time.RFC3339) + " node rke2[7]: " + rest + "\n"
	}
	said := func(second int, text string) string {
		return line(second, fmt.Sprintf(`time=%q level=info msg=%q`, logtest.At(1000*second).Format(time.RFC3339), text))
	}
	var log strings.Builder
	log.WriteString(said(0, "Starting rke2 v1.30.4+rke2r1 (9517eea5)"))
	for second := 15; second < 600; second += 15 {
		if second < 90 {
			log.WriteString(line(second, `{"level":"warn","ts":"`+logtest.At(1000*second).Format(time.RFC3339)+`","logger":"etcd-client",`+
				`"caller":"v3@v3.5.13-k3s1/retry_interceptor.go:62","msg":"retrying of unary invoker failed","target":"etcd-endpoints://0xc0/127.0.0.1:2379",`+
				`"error":"rpc error: code = DeadlineExceeded desc = dial tcp 127.0.0.1:2379: connect: connection refused"}`))
		}
		log.WriteString(line(second, logtest.At(1000*second).Format("E0102 15:04:05.000000")+"       7 a.go:1] still pulling"))
	}
	assert.NotEmpty(t, reportOn(t, saved(t, log.String())).grave(), "a start that does not end")
	assert.Empty(t, reportOn(t, saved(t, log.String()+said(600, "rke2 is up and running"))).grave())
}

func TestWebhooksAreAwayForAWhileAfterABoot(t *testing.T) {
	dir, failures := t.TempDir(), ""
	for n := range 10 {
		failures += klogLine("W", 70_000+2000*n, `Failed calling webhook, failing closed a.example.com: failed calling webhook "a.example.com": `+
			`failed to call webhook: Post "https://a.b.svc:443/?timeout=10s": no endpoints available for service "a"`)
	}
	logtest.Write(t, dir, "kube-apiserver.log", []byte(klogLine("I", 20_000, "Version: v1.31.0")+klogLine("I", 22_000, "Serving securely on [::]:6443")+failures))
	assert.NotEmpty(t, reportOn(t, dir).grave(), "the API server alone takes no pod with it")
	logtest.Write(t, dir, "kubelet.log", []byte(klogLine("I", 0, `"Kubelet version" kubeletVersion="v1.31.0"`)))
	assert.Empty(t, reportOn(t, dir).grave())
}
