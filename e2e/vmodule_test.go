package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/pprof/profile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

// A turn is loadClients clients that each send the five requests of their mix loadRepeats times.
const loadClients, loadRepeats, loadTurns = 8, 20, 4

// BenchmarkVerbosityFlags measures the processor time that kube-apiserver takes
// for a request, with each of the flags that make it print Trace blocks. Each
// iteration starts the servers anew, and they take the load in turns, so that
// other work on the machine falls on all alike. Run it with -benchtime=5x.
func BenchmarkVerbosityFlags(b *testing.B) {
	// The first is the default. The last is the same again, and shows the noise.
	flags, names := []string{"--v=0", "--vmodule=trace=2", "--v=2", "--v=0"}, []string{"", "vmodule", "v2", "noise"}
	var plain []float64
	extra := make([][]float64, len(flags))
	for b.Loop() {
		perRequest := measureInTurns(b, flags, len(plain))
		b.Logf("µs a request with %v: %.0f", flags, perRequest)
		plain = append(plain, perRequest[0])
		for i := range flags {
			extra[i] = append(extra[i], 100*(perRequest[i]/perRequest[0]-1))
		}
	}
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(plain), "cpu-µs/request")
	for i := 1; i < len(flags); i++ {
		b.ReportMetric(median(extra[i]), names[i]+"-%")
	}
}

// measureInTurns returns the microseconds for a request, for each flag.
func measureInTurns(b *testing.B, flags []string, round int) []float64 {
	b.Helper()
	servers := make([]*loadedServer, len(flags))
	for i, flag := range flags {
		servers[i] = startLoadedServer(b, flag)
		defer servers[i].etcd.Kill()
		defer servers[i].apiserver.Kill()
		servers[i].load(b) // This warms it up.
	}
	seconds, requests := make([]float64, len(flags)), make([]int, len(flags))
	for turn := range loadTurns {
		for place := range servers {
			i := (place + turn + round) % len(servers)
			before := servers[i].cpuSeconds(b)
			requests[i] += servers[i].load(b)
			seconds[i] += servers[i].cpuSeconds(b) - before
		}
	}
	for i := range seconds {
		seconds[i] *= 1e6 / float64(requests[i])
	}
	return seconds
}

// BenchmarkVerbosityChecks finds in the server's own profile the share of its
// processor time that goes to klog's checks of the level. With --vmodule that is
// about the time under klog's lock. Other work on the machine hardly changes a share.
func BenchmarkVerbosityChecks(b *testing.B) {
	for _, flag := range []string{"--v=0", "--vmodule=trace=2"} {
		b.Run(flag, func(b *testing.B) {
			s := startLoadedServer(b, flag)
			s.load(b)
			var all, inChecks int64
			for b.Loop() {
				answered := make(chan answer, 1)
				go func() { answered <- s.call("GET", "/debug/pprof/profile?seconds=10", "") }()
				for len(answered) == 0 {
					s.load(b)
				}
				taken, err := profile.ParseData([]byte((<-answered).body))
				require.NoError(b, err)
				for _, sample := range taken.Sample {
					if all += sample.Value[0]; slices.ContainsFunc(sample.Location, isVerbosityCheck) {
						inChecks += sample.Value[0]
					}
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(all), "samples")
			b.ReportMetric(100*float64(inChecks)/float64(all), "checks-%")
		})
	}
}

func isVerbosityCheck(location *profile.Location) bool {
	return slices.ContainsFunc(location.Line, func(line profile.Line) bool { return line.Function.Name == "k8s.io/klog/v2.VDepth" })
}

// loadedServer is a cluster whose user is subject to RBAC and to the queues, as most clients are.
type loadedServer struct{ cluster }

func startLoadedServer(b *testing.B, flag string) *loadedServer {
	b.Helper()
	dir, port, user := b.TempDir(), harness.FreePort(b), rand.Text()
	s := &loadedServer{cluster{url: "https://" + harness.Loopback(port), token: rand.Text()}}
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(b, err)
	keyFile := logtest.Write(b, dir, "accounts.key", pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))

	clients := "http://" + harness.FreeAddress(b)
	// Without syncs, a slow disk makes no request slow enough to print a block.
	s.etcd = harness.Cmd(harness.Tool(b, "etcd"), "--data-dir="+filepath.Join(dir, "etcd"), "--unsafe-no-fsync",
		"--listen-client-urls="+clients, "--advertise-client-urls="+clients, "--listen-peer-urls=http://"+harness.FreeAddress(b)).Start(b)
	s.apiserver = harness.Cmd(harness.Tool(b, "kube-apiserver"), flag, "--etcd-servers="+clients, "--cert-dir="+dir,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", fmt.Sprint("--secure-port=", port), "--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=192.0.2.0/24", "--authorization-mode=Node,RBAC",
		"--token-auth-file="+logtest.Write(b, dir, "tokens.csv", []byte(s.token+",admin,1,system:masters\n"+user+",user,2\n")),
		"--service-account-issuer="+s.url, "--service-account-key-file="+keyFile, "--service-account-signing-key-file="+keyFile).Start(b)
	s.apiserver.WaitForOutput("Serving securely")
	certificate, err := os.ReadFile(filepath.Join(dir, "apiserver.crt"))
	require.NoError(b, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	s.client = &http.Client{Timeout: harness.Patience, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}}
	s.apiserver.WaitUntil("the API server", func() bool { return s.call("GET", "/readyz", "").status == http.StatusOK })

	bound := s.call("POST", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", `{"metadata": {"name": "user"},
		"roleRef": {"kind": "ClusterRole", "name": "cluster-admin"}, "subjects": [{"kind": "User", "name": "user"}]}`)
	require.Equal(b, http.StatusCreated, bound.status, bound.body)
	s.token = user
	s.apiserver.WaitUntil("the user's rights", func() bool { return s.call("GET", "/api/v1/namespaces/default", "").status == http.StatusOK })
	return s
}

// load sends one turn of requests, and returns their number. They are small, so the flags weigh the most.
func (s *loadedServer) load(b *testing.B) int {
	b.Helper()
	const all = "/api/v1/namespaces/default/configmaps"
	var clients sync.WaitGroup
	for client := range loadClients {
		name := fmt.Sprint("load-", client)
		object := func(value string) string {
			return fmt.Sprintf(`{"metadata": {"name": %q}, "data": {"a": %q}}`, name, strings.Repeat(value, 500))
		}
		mix := [][3]string{{"POST", all, object("a")}, {"GET", all + "/" + name}, {"PUT", all + "/" + name, object("b")}, {"GET", all}, {"DELETE", all + "/" + name}}
		clients.Go(func() {
			for _, request := range slices.Repeat(mix, loadRepeats) {
				a := s.call(request[0], request[1], request[2])
				assert.Contains(b, []int{http.StatusOK, http.StatusCreated}, a.status, a.body)
			}
		})
	}
	clients.Wait()
	return loadClients * loadRepeats * 5
}

var cpuMetric = regexp.MustCompile(`\nprocess_cpu_seconds_total (\S+)`)

// cpuSeconds returns the time that the server has taken, in its own code and in the kernel.
func (s *loadedServer) cpuSeconds(b *testing.B) float64 {
	b.Helper()
	match := cpuMetric.FindStringSubmatch(s.call("GET", "/metrics", "").body)
	require.NotNil(b, match)
	seconds, err := strconv.ParseFloat(match[1], 64)
	require.NoError(b, err)
	return seconds
}
