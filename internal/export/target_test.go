package export

import (
	"cmp"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"google.golang.org/grpc"
)

func TestARedirectToAnotherServerIsNotFollowed(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) { assert.Fail(t, "the other server got a request") })
	for _, code := range []int{http.StatusFound, http.StatusTemporaryRedirect, http.StatusPermanentRedirect} {
		endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other+"/v1/traces", code) })
		sink, _ := open(t, endpoint, map[string]string{"HEADERS": "x-api-key=s3cret"})
		assert.ErrorContains(t, cmp.Or(sink.Traces(t.Context(), oneSpan(now)), sink.Close(t.Context())), "another server, "+other+";")
	}
}

func TestIsSameServer(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"http://a.test/x", "http://A.test:80/y"}:      true,
		{"http://a.test", "https://a.test"}:            true,
		{"https://a.test", "http://a.test"}:            false,
		{"https://a.test:4318", "http://a.test:4318"}:  false,
		{"https://a.test", "https://b.a.test"}:         false,
		{"https://a.test:4318", "https://a.test:4319"}: false,
	} {
		from, _ := url.Parse(pair[0])
		to, _ := url.Parse(pair[1])
		assert.Equal(t, want, isSameServer(from, to), pair)
	}
}

func TestEndpointsInTheFormsOfGRPC(t *testing.T) {
	server, logs := grpc.NewServer(), &warningServer{}
	plogotlp.RegisterGRPCServer(server, logs)
	defer server.Stop()
	listen := func(network, address string) string {
		listener, err := (&net.ListenConfig{}).Listen(t.Context(), network, address)
		require.NoError(t, err)
		go func() { _ = server.Serve(listener) }()
		return listener.Addr().String()
	}
	port, socket := listen("tcp", "127.0.0.1:0"), listen("unix", filepath.Join(t.TempDir(), "s"))
	for i, endpoint := range []string{"dns:///" + port, "dns:" + port, "passthrough:///" + port, "unix://" + socket, "unix:" + socket} {
		sink, _ := open(t, endpoint, nil)
		require.NoError(t, cmp.Or(sink.Logs(t.Context(), oneRecord(now)), sink.Close(t.Context())), endpoint)
		assert.EqualValues(t, i+1, logs.requests.Load())
	}
}

func TestTargets(t *testing.T) {
	noVariables := func(string) string { return "" }
	for endpoint, want := range map[string]struct{ protocol, scheme, shown string }{
		"dns:///a.test:4317":            {protocolGRPC, "https", "dns:///a.test:4317"},
		"dns://192.0.2.1/a.test":        {protocolGRPC, "https", "dns://192.0.2.1/a.test"},
		"dns:4318":                      {protocolHTTP, "https", "https://dns:4318/v1/logs"},
		"https://me:pw@a.test?key=pw22": {protocolHTTP, "https", "https://REDACTED:REDACTED@a.test/v1/logs?key=REDACTED"},
	} {
		target, err := NewTarget("logs", &Flags{Endpoint: endpoint}, noVariables)
		require.NoError(t, err)
		assert.Equal(t, []string{want.protocol, want.scheme, want.shown}, []string{target.protocol, target.url.Scheme, target.String()})
	}
	_, err := NewTarget("logs", &Flags{Endpoint: "dns:///a.test:4317", Protocol: protocolJSON}, noVariables)
	assert.ErrorContains(t, err, "needs --protocol grpc")
}
