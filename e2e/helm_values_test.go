package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/version"
)

const leastValues = "--set=clusterName=prod,backend.endpoint=otlp.example.com:4317"

const backendWithSecrets = `
clusterName: "1234"
backend:
  endpoint: %s/otlp
  logs: false
  headers: {X-Scope-OrgID: "a${b}$$"}
  secretHeaders: {Authorization: {name: otlp, key: token}}
  caSecret: authority
  clientCertificateSecret: client
gateway: {enabled: %t}
`

func TestHelmBackendWithSecrets(t *testing.T) {
	const token = "Bearer c2VjcmV0: #1"
	certificate, key := newCertificate(t)
	pair, err := tls.X509KeyPair(certificate, key)
	require.NoError(t, err)
	authority := x509.NewCertPool()
	authority.AppendCertsFromPEM(certificate)
	requests := make(chan *http.Request, 100)
	backend := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { requests <- r }))
	backend.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: authority}
	backend.StartTLS()
	defer backend.Close()
	renderWith := func(gateway bool) helmRelease {
		release := render(t, valuesFlag(t, backendWithSecrets, backend.URL, gateway))
		release.secrets = map[string]map[string]string{
			"otlp": {"token": token}, "authority": {"ca.crt": string(certificate)}, "client": {"tls.crt": string(certificate), "tls.key": string(key)},
		}
		return release
	}
	assertOnlySpansCame := func() {
		require.NotEmpty(t, requests)
		for len(requests) > 0 {
			r := <-requests
			assert.Equal(t, "/otlp/v1/traces", r.URL.Path)
			assert.Equal(t, token, r.Header.Get("Authorization"))
			assert.Equal(t, "a${b}$$", r.Header.Get("X-Scope-OrgID"))
		}
	}

	release, root := renderWith(false), t.TempDir()
	assert.NotContains(t, release.object(t, "ConfigMap", "klogtrace-agent").Data["agent.yaml"], "gateway")
	distributions["kubeadm"].writeLogs(t, root)
	agent := release.start(t, release.object(t, "DaemonSet", "klogtrace-agent"), root)
	harness.WaitFor(t, "the agent's spans", func() bool { return len(requests) > 0 })
	agent.stop()
	assertOnlySpansCame()

	// The gateway sends an incident's trace when it stops.
	release = renderWith(true)
	gateway := release.start(t, release.object(t, "Deployment", "klogtrace-gateway"), root)
	harness.Cmd(harness.Program(t, "klogtrace"), "convert", logtest.Path(t, "field/etcd-stalls.log"),
		"--protocol=grpc", "--endpoint=http://"+gateway.ip+":4317").Run(t)
	gateway.stop()
	assertOnlySpansCame()
}

func TestHelmEndpoints(t *testing.T) {
	for _, c := range []struct {
		given, exporter, endpoint string
		insecure                  bool
	}{
		{"otlp.example.com:443", "otlp_grpc", "otlp.example.com:443", false},
		{"http://tempo:4317", "otlp_grpc", "tempo:4317", true},
		{"https://[2001:db8::1]:4317/", "otlp_grpc", "[2001:db8::1]:4317", false},
		{"http://tempo:4318/v1/traces", "otlp_http", "http://tempo:4318", true},
		{"otlp.example.com:4318", "otlp_http", "https://otlp.example.com:4318", false},
		{"otlp.example.com/otlp,backend.protocol=http", "otlp_http", "https://otlp.example.com/otlp", false},
	} {
		exporter := render(t, leastValues, "--set=backend.endpoint="+c.given).agentConfig(t, "agent.yaml").Section("exporters::" + c.exporter)
		assert.Subset(t, exporter, map[string]any{
			"endpoint": c.endpoint, "tls": map[string]any{"insecure": c.insecure}, "sending_queue": map[string]any{"enabled": false},
		}, c.given)
	}
}

func TestHelmRefusesBadValues(t *testing.T) {
	for flag, message := range map[string]string{
		"--set=clusterName=":                                       "clusterName",
		"--set=backend.endpoint=":                                  "endpoint",
		"--set=backend.endpoint=tempo":                             "needs a port",
		"--set=backend.endpoint=https://me:secret@example.com":     "backend.secretHeaders",
		"--set=backend.endpoint=http://tempo,backend.caSecret=own": "turns TLS off",
		"--set=backend.endpont=tempo:4317":                         "endpont",
		"--set=preset=eks":                                         "kubeadm",
		"--set=agent.logs.audit=/*.log":                            "audit",
		"--set=agent.logs.kubelet=/var/log/kubelet.log":            "kubelet",
		"--set=image.repository=example.com/klogtrace:1":           "repository",
		"--kube-version=v1.33.4-eks-113cf36":                       "clusters.md",
	} {
		command := helm(t, "", "template", harness.Path(t, chart), leastValues, flag)
		cmd := exec.CommandContext(t.Context(), command.Path, command.Args...)
		for name, value := range command.Env {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
		output, err := cmd.CombinedOutput()
		assert.Error(t, err, flag)
		assert.Contains(t, string(output), message, flag)
	}
}

const ownValues = `
agent:
  logs: {audit: "/data/audit/*/api-*.json", etcd: ""}
  folders: []
  receiver: {timezone: Europe/Berlin}
  env: [{name: GOMEMLIMIT, value: 1GiB}]
  config:
    processors: {memory_limiter: {limit_mib: 1400}}
    service: {telemetry: {logs: {disable_stacktrace: false}}}
`

func TestHelmMergesTheUsersValues(t *testing.T) {
	release := render(t, leastValues, valuesFlag(t, ownValues), "--kube-version=v1.33.4+rke2r1")
	config, agent := release.agentConfig(t, "agent.yaml"), release.object(t, "DaemonSet", "klogtrace-agent")
	assert.Equal(t, map[string]any{"check_interval": "1s", "limit_mib": 1400, "spike_limit_mib": 100}, config.Section("processors::memory_limiter"))
	assert.Equal(t, false, config.Section("service::telemetry::logs")["disable_stacktrace"])
	for _, receiver := range []map[string]any{
		config.Section("receivers::apiserver_log"), config.Section("receivers::apiserver_log/incidents"),
		release.agentConfig(t, "metrics.yaml").Section("receivers::apiserver_log"),
	} {
		assert.Len(t, receiver["include"], 4)
		assert.Contains(t, receiver["include"], "/data/audit/*/api-*.json")
		assert.Equal(t, "Europe/Berlin", receiver["timezone"])
	}
	distributions["rke2"].assertRunsOnItsNodes(t, agent)

	pod := podOf[podSpec](t, agent)
	assert.Equal(t, []string{"/var/lib/klogtrace", "/data/audit", "/var/log/pods"}, hostPaths(pod))
	assert.Equal(t, "1GiB", manifests{}.env(pod.Containers[0], "")["GOMEMLIMIT"])
}

func hostPaths(pod podSpec) (paths []string) {
	for _, volume := range pod.Volumes {
		if volume.HostPath.Path != "" {
			paths = append(paths, volume.HostPath.Path)
		}
	}
	return paths
}

// The chart's templates repeat the pods of the plain manifests, and must not drift from them.
func TestHelmPodsAreThoseOfThePlainManifests(t *testing.T) {
	text, _ := harness.Cmd(harness.Tool(t, "kubectl"), "kustomize", harness.Path(t, "deploy/kubernetes")).Run(t)
	plainRelease, release := parseRelease(t, text), render(t, leastValues)
	plain, agent := plainRelease.object(t, "DaemonSet", "klogtrace"), release.object(t, "DaemonSet", "klogtrace-agent")
	type shared struct {
		Token           *bool          `yaml:"automountServiceAccountToken"`
		Priority        string         `yaml:"priorityClassName"`
		SecurityContext map[string]any `yaml:"securityContext"`
		Affinity        any
		Containers      []struct {
			Name             string
			Ports, Resources any
			SecurityContext  any `yaml:"securityContext"`
			Startup          any `yaml:"startupProbe"`
			Readiness        any `yaml:"readinessProbe"`
			Liveness         any `yaml:"livenessProbe"`
		}
	}
	assert.Equal(t, podOf[shared](t, plain), podOf[shared](t, agent))
	assert.ElementsMatch(t, hostPaths(podOf[podSpec](t, plain)), hostPaths(podOf[podSpec](t, agent)))

	// The chart's gateway names no user, for OpenShift's sake.
	want := podOf[shared](t, plainRelease.object(t, "Deployment", "klogtrace-gateway"))
	delete(want.SecurityContext, "runAsUser")
	delete(want.SecurityContext, "runAsGroup")
	assert.Equal(t, want, podOf[shared](t, release.object(t, "Deployment", "klogtrace-gateway")))
}

// An archive has no links, so it must hold the shared files themselves.
func TestHelmPackage(t *testing.T) {
	assert.Subset(t, harness.LoadConfig(t, path.Join(chart, "Chart.yaml")), map[string]any{"version": version.String(), "appVersion": version.String()})
	dir := t.TempDir()
	helm(t, "", "package", chart, "--destination", dir).Run(t)
	text, _ := helm(t, "", "template", "klogtrace", filepath.Join(dir, "klogtrace-"+version.String()+".tgz"), leastValues,
		"--set=prometheusRule.enabled=true,dashboard.enabled=true").Run(t)
	release := parseRelease(t, text)

	assert.Equal(t, map[string]any(harness.LoadConfig(t, alertRules)), specOf[map[string]any](t, release.object(t, "PrometheusRule", "klogtrace")))
	dashboard, err := os.ReadFile(harness.Path(t, dashboardFile))
	require.NoError(t, err)
	assert.Equal(t, string(dashboard), release.object(t, "ConfigMap", "klogtrace-dashboard").Data["klogtrace.json"])
}

func TestHelmExpectsNoGatewayThatIsOff(t *testing.T) {
	text, _ := helm(t, "", "template", "klogtrace", chart, leastValues, "--set=prometheusRule.enabled=true,gateway.enabled=false").Run(t)
	assert.NotContains(t, text, "KlogtraceFindsNoIncidents")
	assert.Contains(t, text, "KlogtraceIsBlind")
}

func TestHelmPersistence(t *testing.T) {
	type pod struct {
		SecurityContext map[string]any `yaml:"securityContext"`
		Volumes         []map[string]any
	}
	for _, c := range []struct {
		values, claim string
		fsGroup       any
	}{
		{"enabled=false", "", nil},
		{"enabled=true,gateway.persistence.storageClass=fast", "klogtrace-gateway", 65532},
		{"enabled=true,gateway.persistence.existingClaim=own,preset=openshift", "own", nil},
	} {
		release := render(t, leastValues, "--set=gateway.persistence."+c.values)
		got, want := podOf[pod](t, release.object(t, "Deployment", "klogtrace-gateway")), map[string]any{"name": "state", "emptyDir": map[string]any{}}
		if c.claim != "" {
			want = map[string]any{"name": "state", "persistentVolumeClaim": map[string]any{"claimName": c.claim}}
		}
		assert.Contains(t, got.Volumes, want)
		assert.Equal(t, c.fsGroup, got.SecurityContext["fsGroup"], c.values)
		connector := harness.ParseConfig(t, []byte(release.object(t, "ConfigMap", "klogtrace-gateway").Data["gateway.yaml"])).Section("connectors::apiserver_incidents")
		assert.Equal(t, c.claim == "", connector["close_at_shutdown"] == true, c.values)
		if c.claim == "klogtrace-gateway" {
			assert.Equal(t, "fast", specOf[map[string]any](t, release.object(t, "PersistentVolumeClaim", c.claim))["storageClassName"])
		} else {
			assert.False(t, slices.ContainsFunc(release.objects, func(o object) bool { return o.Kind == "PersistentVolumeClaim" }), c.values)
		}
	}
}
