package stream_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

func troubleCase(t *testing.T, name string) *model.Batch {
	t.Helper()
	return decodeText(t, string(logtest.Read(t, "cases/"+name+".log")))
}

func TestEventsOfTroubleCases(t *testing.T) {
	type counts = map[string]int
	for name, want := range map[string]counts{
		"aggregated-api-down":   {"aggregated_api.failure timeout": 4, "aggregated_api.failure http_error": 1},
		"certificate-expired":   {"process.start": 1, "authentication.failure tls": 30},
		"crash-loop":            {"process.start": 3, "process.stop _OTHER at start": 3},
		"start-failed":          {"process.start": 3, "process.stop _OTHER at start": 3},
		"etcd-down-other-port":  {"process.start": 1, "etcd.failure connection_refused": 40},
		"etcd-nospace":          {"etcd.failure no_space": 5},
		"etcd-own-log":          {"etcd entry": 2},
		"kine-slow-sql":         {},
		"kine-storage-down":     {"etcd.failure _OTHER": 3, "etcd.failure connection_refused": 2},
		"kms-blamed-on-storage": {"encryption.failure timeout": 2},
		"object-too-large":      {"etcd.failure too_large": 3},
		"etcd-frozen-no-blocks": {
			"process.start": 1, "etcd.failure timeout": 24, "lease.failure timeout": 1, "lease.failure conflict": 1,
			"webhook.failure http_error": 20, "webhook.failure connection_refused": 18,
		},
		"etcd-wordings": {
			"etcd.failure no_leader": 2, "etcd.failure throttled": 1, "etcd.failure no_space": 1,
			"etcd.failure too_large": 1, "etcd.failure not_found": 1, "etcd.failure timeout": 1,
		},
		"leader-election-lost":   {"kube-controller-manager lease.failure timeout": 2, "kube-controller-manager leader_election.lost": 1},
		"planned-stop-as-outage": {"etcd process.stop": 1, "etcd.failure connection_refused": 5},
		"webhook-wordings":       {"webhook.failure unreachable": 5, "webhook.failure http_error": 1, "webhook.failure _OTHER": 1, "entry timeout": 1},
	} {
		out, got := troubleCase(t, name), counts{}
		for _, text := range told(out) {
			got[strings.TrimPrefix(text, "kube-apiserver ")]++
		}
		assert.Equal(t, want, got, name)
	}
}

func TestDetailsOfTroubleCases(t *testing.T) {
	assert.Equal(t, []string{"etcd fdatasync 15:33:17.015 4.0505s"}, works(troubleCase(t, "etcd-own-log")))
	assert.Equal(t, []string{"kine request 03:41:20.203 2.4005s", "kine request 03:41:22.9035 5.12025s"}, works(troubleCase(t, "kine-slow-sql")))
	assert.Zero(t, troubleCase(t, "kine-slow-sql").Stats.Skipped[model.NotKlog])
	for _, e := range troubleCase(t, "aggregated-api-down").Events {
		assert.Equal(t, "v1beta1.metrics.k8s.io", e.AggregatedAPI)
	}
	for _, name := range []string{"crash-loop", "start-failed"} {
		events := troubleCase(t, name).Events
		assert.Equal(t, model.Info, events[0].Severity)
		assert.Contains(t, events[1].Summary, "bind: address already in use")
		assert.WithinDuration(t, events[0].Time, events[1].Time, time.Second)
	}
	stop := troubleCase(t, "planned-stop-as-outage").Events[0]
	assert.Equal(t, []any{"2025-09-15 18:17:14.521", model.Info}, []any{stamp(stop.Time), stop.Severity})
}

// No run harms etcd or the server in its first seconds.
func TestAHealthyStartGivesNoFailure(t *testing.T) {
	for _, name := range logtest.Names(t, "captured/*/apiserver.log.gz", "incidents/*/logs/apiserver.log.gz", "incidents/*/logs/etcd-*") {
		var started time.Time
		for _, e := range logtest.Output(t, logtest.SettingsFor(name), logtest.Read(t, name)).Events {
			if started.IsZero() && e.Kind == model.ProcessStart {
				started = e.Time
			}
			// The readiness check fails until the server is ready, and one run begins with webhooks that fail.
			if e.Time.Sub(started).Abs() < 8*time.Second && e.Kind != model.RequestFailure && e.Kind != model.WebhookFailure && !e.IsFirstStart {
				assert.Contains(t, []model.EventKind{"", model.ProcessStart, model.ProcessServing, model.EtcdMembership}, e.Kind, "%s: %s", name, e.Summary)
			}
		}
		require.NotZero(t, started, name)
	}
}

func TestWordingsInContext(t *testing.T) {
	const (
		starts, serves = "I server.go:150] Version: v1.34.3", "I secure_serving.go:211] Serving securely on [::]:6443"
		closes         = "I secure_serving.go:259] Stopped listening on [::]:6443"
		unhandled      = "E status.go:71] apiserver received an error that is not an metav1.Status: &status.Error{}: "
		refused        = "connect: connection refused"
	)
	dial := func(address, err string) string {
		return fmt.Sprintf(`W logging.go:55] [core] grpc: addrConn.createTransport failed to connect to {Addr: %q, }. Err: %s`, address, err)
	}
	dropped := dial("127.0.0.1:2379", "use of closed network connection")
	for name, test := range map[string]struct{ lines, want []string }{
		"a clean stop": {
			[]string{starts, serves, "I controller.go:128] Shutting down kubernetes service endpoint reconciler", "W cacher.go:1] Terminating all watchers from cacher pods", closes},
			[]string{"process.start", "process.serving", "process.stop"},
		},
		"a hook fails after the port is open": {
			[]string{starts, serves, `F hooks.go:203] PostStartHook "crd-informer-synced" failed: timed out waiting for the condition`},
			[]string{"process.start", "process.serving", "process.stop timeout at start"},
		},
		"a fatal error of etcd keeps its name": {
			[]string{`F hooks.go:203] PostStartHook "rbac" failed: etcdserver: no leader`}, []string{"etcd.failure no_leader at start"},
		},
		"a crash while serving": {[]string{starts, serves, "panic: nil map"}, []string{"process.start", "process.serving", "process.stop _OTHER"}},
		"etcd is down at the start": {
			[]string{dial("10.0.0.1:4001", refused), "Error: context deadline exceeded"}, []string{"etcd.failure connection_refused", "process.stop timeout"},
		},
		"another program's error": {[]string{starts, serves, "Error: UPGRADE FAILED"}, []string{"process.start", "process.serving", "entry"}},
		"the scheduler closes its port before it says why": {
			[]string{"I leaderelection.go:1] failed to renew lease kube-system/kube-scheduler: timed out", closes, `E server.go:2] "Leaderelection lost"`},
			[]string{"kube-scheduler lease.failure timeout", "kube-scheduler leader_election.lost"},
		},
		"a controller of the controller manager starts": {[]string{`I taint.go:2] "Starting" controller="taint"`, `I a.go:2] "Starting" version="v1"`}, nil},
		"other peers of gRPC": {
			[]string{dial("localhost:4317", refused), dial("/run/containerd/containerd.sock", refused), dial("/run/kms/plugin.sock", refused)},
			[]string{"encryption.failure connection_refused"},
		},
		"spare connections of 1.34": {[]string{starts, dial("127.0.0.1:2379", "operation was canceled"), dropped}, []string{"process.start"}},
		"connections that etcd does not answer": {
			[]string{starts, unhandled + "rpc error: code = Unavailable desc = keepalive ping failed to receive ACK within timeout", dropped},
			[]string{"process.start", "etcd.failure timeout", "etcd.failure timeout"},
		},
		"calls that are not to etcd": {
			[]string{unhandled + "error dialing backend: rpc error: code = Unavailable", unhandled + "failed to decrypt DEK, error: rpc error: code = DeadlineExceeded"},
			[]string{"entry", "encryption.failure timeout"},
		},
		"the watch cache": {
			[]string{
				"W cacher.go:1] Terminating all watchers from cacher gadgets.example.com", "W cacher.go:1] Terminating all watchers from cacher *unstructured.Unstructured",
				"W cacher.go:1] Terminating all watchers from cacher deployments.apps", `E delegator.go:1] "Cache consistency check failed" resource="pods"`,
				"E cacher.go:2] cacher (pods): unexpected ListAndWatch error: failed to list *core.Pod: context deadline exceeded; reinitializing...",
			},
			[]string{"watch_cache.failure _OTHER", "watch_cache.failure _OTHER", "watch_cache.failure timeout"},
		},
		"authentication": {
			[]string{
				"I log.go:1] http: TLS handshake error from 192.0.2.1:5: EOF", "I log.go:1] http: TLS handshake error from 192.0.2.1:5: remote error: tls: bad certificate",
				"E authentication.go:1] Unable to authenticate the request due to an error: invalid bearer token",
				`E authentication.go:1] "Unable to authenticate the request" err="[invalid bearer token, context canceled]"`,
			},
			[]string{"authentication.failure tls", "authentication.failure rejected", "entry"},
		},
		"an aggregated API that works": {
			[]string{
				`E controller.go:1] loading OpenAPI spec for "v1.a.io" failed with: OpenAPI spec does not exist`,
				`E available_controller.go:1] v1.a.io failed with: Operation cannot be fulfilled on apiservices.apiregistration.k8s.io "v1.a.io"`,
			},
			[]string{"entry", "entry"},
		},
	} {
		var lines, got []string
		for second, line := range test.lines {
			if line[1] == ' ' {
				line = fmt.Sprintf("%c0310 10:00:%02d.000000 1%s", line[0], second, line[1:])
			}
			lines = append(lines, line)
		}
		for _, text := range told(decodeText(t, lines...)) {
			got = append(got, strings.TrimPrefix(text, "kube-apiserver "))
		}
		assert.Equal(t, test.want, got, name)
	}
}

func TestStartsAndStopsAreEmittedAtAnySeverity(t *testing.T) {
	out := logtest.Output(t, stream.Settings{MinSeverity: "fatal"}, logtest.Read(t, "captured/v1.34-json-v2/apiserver.log.gz"))
	assert.Subset(t, told(out), []string{"kube-apiserver process.start", "kube-apiserver process.stop"})
}

func TestAFailedHealthCheckWaitsForItsReasons(t *testing.T) {
	lines := []string{
		"I1225 08:18:04.863654    3788 healthz.go:311] etcd,etcd-readiness check failed: readyz\n",
		"[-]etcd failed: error getting data from etcd: context deadline exceeded\n",
		"[-]etcd-readiness failed: error getting data from etcd: context deadline exceeded\n",
	}
	decoder, out := stream.NewDecoder(logtest.Options(t, stream.Settings{}), envelope.FromPath("a.log")), &model.Batch{}
	for i, line := range lines {
		require.Empty(t, out.Events)
		assert.Zero(t, stream.Cut([]byte(strings.Join(lines[:i], "")), true))
		decoder.Decode([]byte(line), out)
		decoder.EmitWhole(out)
	}
	require.Len(t, out.Events, 1)
	assert.Equal(t, 2, strings.Count(out.Events[0].Message, "\n[-]"))
}
