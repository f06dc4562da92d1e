package export

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/proto"
)

const (
	typeProtobuf = "application/x-protobuf"
	typeJSON     = "application/json"
	typeHTML     = "text/html"

	maxResponseSize = 4 << 20
	maxRedirects    = 10
)

// message is an OTLP request or response of either signal.
type message interface {
	MarshalProto() ([]byte, error)
	UnmarshalProto([]byte) error
	json.Marshaler
	json.Unmarshaler
}

type httpClient struct {
	client    *http.Client
	target    *Target
	userAgent string
	warn      func(string)
}

func newHTTPClient(ctx context.Context, target *Target, settings *clientSettings, warn func(string)) (client, error) {
	config := confighttp.NewDefaultClientConfig()
	config.TLS, config.Headers, config.Compression = settings.tls, settings.headers, settings.compression
	client, err := config.ToClient(ctx, nil, settings.telemetry)
	if err != nil {
		return nil, err
	}
	// A redirect that turns the POST into a GET drops the data. A proxy that sends
	// us to its login page would otherwise look like success. One to another
	// server would hand it the data and the headers, which hold credentials.
	client.CheckRedirect = func(next *http.Request, earlier []*http.Request) error {
		if next.Method != http.MethodPost || len(earlier) >= maxRedirects || !isSameServer(earlier[len(earlier)-1].URL, next.URL) {
			return http.ErrUseLastResponse
		}
		return nil
	}
	return &httpClient{client, target, settings.userAgent, warn}, nil
}

// isSameServer allows for the usual move from http to https.
func isSameServer(from, to *url.URL) bool {
	isUpgrade := portOf(from) == usualPorts["http"] && portOf(to) == usualPorts["https"] && to.Scheme == "https"
	return strings.EqualFold(from.Hostname(), to.Hostname()) && (isUpgrade || (from.Scheme == to.Scheme && portOf(from) == portOf(to)))
}

func (c *httpClient) exportTraces(ctx context.Context, request ptraceotlp.ExportRequest) (ptraceotlp.ExportResponse, error) {
	response := ptraceotlp.NewExportResponse()
	return response, c.post(ctx, request, response)
}

func (c *httpClient) exportLogs(ctx context.Context, request plogotlp.ExportRequest) (plogotlp.ExportResponse, error) {
	response := plogotlp.NewExportResponse()
	return response, c.post(ctx, request, response)
}

func (c *httpClient) close() error {
	c.client.CloseIdleConnections()
	return nil
}

func (c *httpClient) post(ctx context.Context, data, result message) error {
	marshal, contentType := data.MarshalProto, typeProtobuf
	if c.target.protocol == protocolJSON {
		marshal, contentType = data.MarshalJSON, typeJSON
	}
	payload, err := marshal()
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.target.url.String(), bytes.NewReader(payload))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("User-Agent", c.userAgent)
	response, err := c.client.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err // The caller names the address.
	}
	if err != nil {
		return temporaryError{error: err}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponseSize))
	if response.StatusCode >= http.StatusMultipleChoices {
		return httpError(response, body)
	}
	if err != nil {
		return temporaryError{error: fmt.Errorf("the endpoint's answer broke off: %w", err)}
	}
	return c.readSuccess(response, body, result)
}

// readSuccess fills result from an answer with a status of 2xx.
func (c *httpClient) readSuccess(response *http.Response, body []byte, result message) (err error) {
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	switch {
	case len(body) == 0:
	case mediaType == typeHTML || strings.HasPrefix(http.DetectContentType(body), typeHTML):
		return fmt.Errorf("the endpoint answered %s with a web page, so it is a user interface or a login page; OTLP over HTTP is usually on port 4318", response.Status)
	case mediaType == typeProtobuf || mediaType == "application/protobuf":
		err = result.UnmarshalProto(body)
	case mediaType == typeJSON:
		err = result.UnmarshalJSON(body)
	default:
		// Some gateways take the data and answer "OK".
		c.warn("the endpoint's answer is not OTLP, so check that the data arrived: " + endpointText(string(body)))
	}
	if err != nil {
		return fmt.Errorf("the endpoint answered %s, but not in OTLP: %s", response.Status, endpointText(string(body)))
	}
	return nil
}

// httpError sorts a failure by the table in the OTLP specification.
func httpError(response *http.Response, body []byte) error {
	if response.StatusCode < http.StatusBadRequest {
		if to, err := response.Location(); err == nil && !isSameServer(response.Request.URL, to) {
			server := endpointText(to.Scheme + "://" + to.Host)
			return fmt.Errorf("the endpoint answered %s and points to another server, %s; if you trust that, name it in --endpoint", response.Status, server)
		}
		return fmt.Errorf("the endpoint answered %s, which may be a login page or a move to https", response.Status)
	}
	err := fmt.Errorf("the endpoint answered %s", response.Status)
	if text := endpointText(errorText(body)); text != "" {
		err = fmt.Errorf("%w: %s", err, text)
	}
	switch response.StatusCode {
	case http.StatusNotFound:
		return unsupportedError{err}
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return temporaryError{err, retryAfter(response.Header.Get("Retry-After"))}
	}
	return err
}

// errorText returns the message of an OTLP error, or else the body as it is:
// proxies and some backends answer in plain text.
func errorText(body []byte) string {
	var inJSON struct{ Message string }
	if json.Unmarshal(body, &inJSON) == nil && inJSON.Message != "" {
		return inJSON.Message
	}
	var inProtobuf status.Status
	if proto.Unmarshal(body, &inProtobuf) == nil && inProtobuf.GetMessage() != "" {
		return inProtobuf.GetMessage()
	}
	return string(body)
}

// retryAfter reads seconds or a date. It returns 0 for anything else.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	return 0
}
