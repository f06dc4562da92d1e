package noredirectsextension

import (
	"context"
	"fmt"
	"mime"
	"net/http"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/collector/extension/extensionmiddleware"

	"github.com/klogtrace/klogtrace/extension/noredirectsextension/internal/metadata"
)

// Config configures the extension, which has no settings.
type Config struct {
	// Keeps literals keyed, so that a new setting breaks nobody.
	_ struct{}
}

// NewFactory returns the factory of the no_redirects extension.
func NewFactory() extension.Factory {
	return extension.NewFactory(metadata.Type, func() component.Config { return &Config{} }, create, metadata.ExtensionStability)
}

func create(context.Context, extension.Settings, component.Config) (extension.Extension, error) {
	return &middleware{}, nil
}

// middleware is needed because the collector's HTTP client has no setting for redirects.
type middleware struct {
	component.StartFunc
	component.ShutdownFunc
}

// GetHTTPRoundTripper implements extensionmiddleware.HTTPClient.
func (*middleware) GetHTTPRoundTripper(context.Context) (extensionmiddleware.WrapHTTPRoundTripperFunc, error) {
	return func(_ context.Context, next http.RoundTripper) (http.RoundTripper, error) {
		return transport{next}, nil
	}, nil
}

type transport struct{ next http.RoundTripper }

// RoundTrip fails as a broken connection does, which an exporter takes for an error that may pass.
func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if err = checkAnswer(response); err != nil {
		_ = response.Body.Close() // Nothing of it is needed.
		return nil, err
	}
	return response, nil
}

func checkAnswer(response *http.Response) error {
	if response.StatusCode >= http.StatusBadRequest {
		return nil
	}
	if to, err := response.Location(); err == nil && response.StatusCode >= http.StatusMultipleChoices {
		// Its path and query may hold a session.
		return fmt.Errorf("the endpoint answered %d and points to %s://%s; check the token, or name the new endpoint", response.StatusCode, to.Scheme, to.Host)
	}
	if mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); mediaType == "text/html" && response.ContentLength != 0 {
		return fmt.Errorf("the endpoint answered %d with a web page, so it is a user interface or a login page", response.StatusCode)
	}
	return nil
}
