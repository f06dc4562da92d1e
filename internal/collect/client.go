package collect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
)

// A sick server often answers a later try. More tries would add to its load.
const (
	maxTries   = 3
	retryPause = time.Second
)

// errUnchanged is the answer for a file that was last written before the time asked for.
var errUnchanged = errors.New("not written since")

// client sends GET, and nothing else.
type client struct {
	http   *http.Client
	server *url.URL
	// timeout bounds each silence, not a whole answer: a large log may take long.
	timeout time.Duration
	pause   time.Duration
}

func newClient(config *rest.Config, timeout time.Duration) (*client, error) {
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	// The transport would hand the user's token to whatever address a node redirects to.
	noRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &client{&http.Client{Transport: transport, CheckRedirect: noRedirect}, server, timeout, retryPause}, nil
}

type request struct {
	path  string
	query url.Values
	// right is what RBAC asks for.
	right string
	// changedSince, if set, asks for a file only if it was written since.
	changedSince time.Time
}

type timeoutError struct{ after time.Duration }

func (e timeoutError) Error() string { return fmt.Sprintf("no answer for %v", e.after) }

// statusError is an answer other than 200.
type statusError struct {
	code    int
	message string
	// right is set if the user lacks it.
	right string
}

func (e *statusError) Error() string {
	return fmt.Sprintf("the server answered %d: %s", e.code, cmp.Or(e.message, http.StatusText(e.code)))
}

func (e *statusError) Is(target error) bool {
	return target == fs.ErrNotExist && e.code == http.StatusNotFound
}

func (c *client) get(ctx context.Context, r request) (content, error) {
	for try := 1; ; try++ {
		answer, mayPass, err := c.try(ctx, r)
		if !mayPass || try == maxTries {
			return answer, err
		}
		select {
		case <-ctx.Done():
			return content{}, ctx.Err()
		case <-time.After(c.pause):
		}
	}
}

// try sends a request once, and tells whether its error may pass.
func (c *client) try(ctx context.Context, r request) (answer content, mayPass bool, err error) {
	watch := newWatchdog(ctx, c.timeout)
	// The clock starts after a credential plug-in has run, which may wait for a person.
	var sent atomic.Bool
	ctx = httptrace.WithClientTrace(watch.ctx, &httptrace.ClientTrace{GetConn: func(string) {
		sent.Store(true)
		watch.timer.Reset(c.timeout)
	}})
	address := c.server.JoinPath()
	address.Path, address.RawPath, address.RawQuery = strings.TrimSuffix(address.Path, "/")+r.path, "", r.query.Encode()
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		watch.stop()
		return content{}, false, err
	}
	if !r.changedSince.IsZero() {
		// The header has whole seconds, and means "after".
		get.Header.Set("If-Modified-Since", r.changedSince.Add(-time.Second).UTC().Format(http.TimeFormat))
	}
	response, err := c.http.Do(get) //nolint:bodyclose // The watchdog closes it.
	if err != nil {
		defer watch.stop()
		return content{}, sent.Load() && ctx.Err() == nil, watch.explain(err)
	}
	watch.body = response.Body
	if response.StatusCode == http.StatusOK {
		modified, _ := http.ParseTime(response.Header.Get("Last-Modified")) // Only files have it.
		return content{watch, modified}, false, nil
	}
	defer watch.Close()
	if response.StatusCode == http.StatusNotModified {
		return content{}, false, errUnchanged
	}
	mayPass = response.StatusCode == http.StatusTooManyRequests || response.StatusCode >= http.StatusInternalServerError
	return content{}, mayPass, readStatus(response.StatusCode, watch, r.right)
}

// readStatus reads the API server's Status, or a kubelet's plain text.
func readStatus(code int, body io.Reader, right string) *statusError {
	const maxBody, maxMessage = 64 << 10, 300
	text, _ := io.ReadAll(io.LimitReader(body, maxBody)) // The code says enough without it.
	var status struct{ Message string }
	if json.Unmarshal(text, &status) != nil {
		status.Message = string(text)
	}
	message := strings.Join(strings.Fields(status.Message), " ")
	e := &statusError{code: code, message: strings.ToValidUTF8(message[:min(len(message), maxMessage)], "")}
	// In these words a kubelet refuses the API server, which no right of the user mends.
	if code == http.StatusForbidden && !strings.Contains(message, "Forbidden (user=") {
		e.right = right
	}
	return e
}

// watchdog ends a request that is silent for too long, and is the reader of its answer.
type watchdog struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	timeout time.Duration
	body    io.ReadCloser
}

func newWatchdog(ctx context.Context, timeout time.Duration) *watchdog {
	w := &watchdog{timeout: timeout}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	w.timer = time.AfterFunc(timeout, func() { w.cancel(timeoutError{timeout}) })
	w.timer.Stop()
	return w
}

func (w *watchdog) Read(p []byte) (int, error) {
	w.timer.Reset(w.timeout)
	defer w.timer.Stop()
	n, err := w.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = w.explain(err)
	}
	return n, err
}

func (w *watchdog) Close() error {
	defer w.stop()
	return w.body.Close()
}

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

// explain also drops the URL from an error, since it can hold a user's name.
func (w *watchdog) explain(err error) error {
	if timeout, ok := errors.AsType[timeoutError](context.Cause(w.ctx)); ok {
		return timeout
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return cmp.Or(w.ctx.Err(), err)
}
