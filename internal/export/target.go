package export

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/mask"
)

// The protocols, as OTEL_EXPORTER_OTLP_PROTOCOL spells them.
const (
	protocolGRPC = "grpc"
	protocolHTTP = "http/protobuf"
	protocolJSON = "http/json"
)

const defaultTimeout = 10 * time.Second

// Flags are the command's flags about the endpoint. They win over the environment.
type Flags struct {
	Endpoint, Protocol        string
	Headers                   []string
	CAFile, CertFile, KeyFile string
}

// Target is where and how one signal is sent.
type Target struct {
	protocol string
	url      *url.URL
	// grpcName is set for an endpoint in one of gRPC's own forms. Then url only says whether to use TLS.
	grpcName                  string
	headers                   map[string]string
	caFile, certFile, keyFile string
	compression               string
	// timeout limits one request. 0 means no limit.
	timeout time.Duration
}

// String returns the address, without any secret in it.
func (t *Target) String() string { return mask.Text(cmp.Or(t.grpcName, t.url.String())) }

// NewTarget resolves the flags and the OTEL_EXPORTER_OTLP_* variables for a
// signal, "traces" or "logs". It returns nil if they name no endpoint.
func NewTarget(signal string, flags *Flags, getenv func(string) string) (*Target, error) {
	own := func(name string) string { return getenv("OTEL_EXPORTER_OTLP_" + strings.ToUpper(signal) + "_" + name) }
	setting := func(name string) string { return cmp.Or(own(name), getenv("OTEL_EXPORTER_OTLP_"+name)) }
	endpoint := cmp.Or(flags.Endpoint, setting("ENDPOINT"))
	t := &Target{
		protocol:    strings.ToLower(cmp.Or(flags.Protocol, setting("PROTOCOL"), usualProtocol(endpoint))),
		caFile:      cmp.Or(flags.CAFile, setting("CERTIFICATE")),
		certFile:    cmp.Or(flags.CertFile, setting("CLIENT_CERTIFICATE")),
		keyFile:     cmp.Or(flags.KeyFile, setting("CLIENT_KEY")),
		compression: strings.ToLower(cmp.Or(setting("COMPRESSION"), "gzip")),
		timeout:     defaultTimeout,
	}
	if endpoint == "" && flags.Protocol == "" {
		return nil, nil
	}
	if t.protocol != protocolGRPC && t.protocol != protocolHTTP && t.protocol != protocolJSON {
		return nil, fmt.Errorf("--protocol must be grpc, http/protobuf or http/json, not %q", t.protocol)
	}
	if endpoint == "" {
		return nil, nil
	}
	if err := t.setURL(endpoint, strings.EqualFold(setting("INSECURE"), "true")); err != nil {
		return nil, err
	}
	// A signal's own variable is the whole URL; the others are a base.
	if t.protocol != protocolGRPC && (flags.Endpoint != "" || own("ENDPOINT") == "") {
		base := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(t.url.Path, "/"), "/v1/traces"), "/v1/logs")
		t.url.Path = base + "/v1/" + signal
	}
	if text := setting("TIMEOUT"); text != "" {
		milliseconds, err := strconv.Atoi(text)
		if err != nil || milliseconds < 0 {
			return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_TIMEOUT must be a number of milliseconds, or 0 for no limit, not %q", text)
		}
		t.timeout = time.Duration(milliseconds) * time.Millisecond
	}
	return t, t.setHeaders(setting("HEADERS"), flags.Headers)
}

// grpcForm matches the names that only gRPC has. Its groups hold a HOST:PORT, or else the path of a socket.
var grpcForm = regexp.MustCompile(`^(?:(?:dns|passthrough):(?://[^/]*/)?([^/]*[^/\d][^/]*)|unix(?:-abstract)?:(.*\D.*))$`)

func usualProtocol(endpoint string) string {
	if grpcForm.MatchString(endpoint) {
		return protocolGRPC
	}
	return protocolHTTP
}

// setURL takes HOST:PORT to mean TLS, as the SDKs do, unless it is this machine.
func (t *Target) setURL(endpoint string, insecure bool) (err error) {
	full := endpoint
	if form := grpcForm.FindStringSubmatch(endpoint); form != nil {
		if t.protocol != protocolGRPC {
			return fmt.Errorf("--endpoint %s needs --protocol grpc", endpoint)
		}
		t.grpcName, full = endpoint, cmp.Or(form[1], "localhost:0")
	}
	if !strings.Contains(full, "://") {
		host, _, _ := net.SplitHostPort(full)
		scheme := "https://"
		if isLocal := host == "localhost" || net.ParseIP(host).IsLoopback(); insecure || (isLocal && t.caFile == "") {
			scheme = "http://"
		}
		full = scheme + full
	}
	if t.url, err = url.Parse(full); err != nil || t.url.Hostname() == "" || usualPorts[t.url.Scheme] == "" {
		return fmt.Errorf("--endpoint must be a URL such as http://localhost:4318, not %q", mask.Text(endpoint))
	}
	if t.protocol == protocolGRPC {
		t.url.Host = net.JoinHostPort(t.url.Hostname(), portOf(t.url))
	}
	return nil
}

var usualPorts = map[string]string{"http": "80", "https": "443"}

func portOf(u *url.URL) string { return cmp.Or(u.Port(), usualPorts[u.Scheme]) }

// setHeaders never repeats a wrong header in its error, as it may be a secret.
func (t *Target) setHeaders(variable string, flags []string) error {
	t.headers = map[string]string{}
	for pair := range strings.SplitSeq(variable, ",") {
		name, escaped, ok := strings.Cut(pair, "=")
		value, err := url.PathUnescape(strings.TrimSpace(escaped))
		if name = strings.TrimSpace(name); ok && name != "" && err == nil {
			t.headers[strings.ToLower(name)] = value
		} else if strings.TrimSpace(pair) != "" {
			return errors.New("OTEL_EXPORTER_OTLP_HEADERS must be NAME=VALUE pairs, URL-encoded and joined by commas")
		}
	}
	for _, pair := range flags {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" || strings.ContainsAny(name, ": ") {
			return errors.New("--header must be NAME=VALUE")
		}
		t.headers[strings.ToLower(name)] = value
	}
	return nil
}
