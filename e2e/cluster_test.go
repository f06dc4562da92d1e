package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"math/big"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

// cluster is a real kube-apiserver and etcd, with no node and no controller.
type cluster struct {
	etcd, apiserver *harness.Process
	url, token      string
	client          *http.Client
	kubeconfig      string
	// certificate is for 127.0.0.1, and is its own authority.
	certificate, key []byte
}

func newCertificate(t *testing.T) (certificate, key []byte) {
	t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	certificate, err = x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	require.NoError(t, err)
	key, err = x509.MarshalECPrivateKey(private)
	require.NoError(t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: key})
}

const kubeconfig = `
apiVersion: v1
kind: Config
current-context: test
clusters: [{name: test, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: test, user: {token: %q}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
`

func startCluster(t *testing.T, flags ...string) *cluster {
	t.Helper()
	return startClusterOf(t, harness.Tool(t, "kube-apiserver"), flags...)
}

func startClusterOf(t *testing.T, apiserver string, flags ...string) *cluster {
	t.Helper()
	dir, port := t.TempDir(), harness.FreePort(t)
	c := &cluster{url: "https://" + harness.Loopback(port), token: rand.Text()}
	c.certificate, c.key = newCertificate(t)
	certificate, key := logtest.Write(t, dir, "tls.crt", c.certificate), logtest.Write(t, dir, "tls.key", c.key)
	c.kubeconfig = logtest.Write(t, dir, "kubeconfig", fmt.Appendf(nil, kubeconfig, c.url, certificate, c.token))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(c.certificate)
	c.client = &http.Client{Timeout: harness.Patience, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}

	clients, peers := "http://"+harness.FreeAddress(t), "http://"+harness.FreeAddress(t)
	c.etcd = harness.Cmd(harness.Tool(t, "etcd"), "--data-dir="+filepath.Join(dir, "etcd"),
		"--listen-client-urls="+clients, "--advertise-client-urls="+clients,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers).Start(t)
	c.etcd.WaitUntil("etcd", func() bool { _, ok := harness.Get(clients + "/health"); return ok })

	c.apiserver = harness.Cmd(apiserver, append(flags,
		"--etcd-servers="+clients, "--bind-address=127.0.0.1", fmt.Sprint("--secure-port=", port),
		// Only the reconciler objects to a loopback address.
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=192.0.2.0/24",
		"--tls-cert-file="+certificate, "--tls-private-key-file="+key, "--authorization-mode=RBAC",
		"--token-auth-file="+logtest.Write(t, dir, "tokens.csv", []byte(c.token+",admin,1,system:masters\n")),
		"--service-account-issuer="+c.url, "--service-account-key-file="+key, "--service-account-signing-key-file="+key,
	)...).Start(t)
	c.apiserver.WaitUntil("the API server", func() bool {
		return c.call("GET", "/readyz", "").status == http.StatusOK && c.call("GET", "/api/v1/namespaces/default", "").status == http.StatusOK
	})
	return c
}

// answer is the outcome of a request. Its status is 0 if there was no response.
type answer struct {
	status        int
	auditID, body string
}

// traceID returns the ID under which the request must be found.
func (a answer) traceID() string { return strings.ReplaceAll(a.auditID, "-", "") }

func (c *cluster) call(method, path, body string) answer {
	request, err := http.NewRequest(method, c.url+path, strings.NewReader(body))
	if err != nil {
		return answer{body: err.Error()}
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.client.Do(request)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // It only goes into messages.
	return answer{response.StatusCode, response.Header.Get("Audit-Id"), string(text)}
}

func (c *cluster) kubectl(t *testing.T, args ...string) (stdout, stderr string) {
	t.Helper()
	return harness.Cmd(harness.Tool(t, "kubectl"), append([]string{"--kubeconfig", c.kubeconfig, "--cache-dir", t.TempDir()}, args...)...).Run(t)
}
