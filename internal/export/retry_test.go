package export

import (
	"context"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
)

func httpRefusal(code int, retryAfter string) error {
	return httpError(&http.Response{StatusCode: code, Status: http.StatusText(code), Header: http.Header{"Retry-After": {retryAfter}}}, nil)
}

func TestRetry(t *testing.T) {
	const always = 1000
	limited, err := status.New(codes.ResourceExhausted, "slow down").WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(30 * time.Second)})
	require.NoError(t, err)
	for name, c := range map[string]struct {
		refusal         error
		times           int
		retryFor, takes time.Duration
		fails, warns    string
	}{
		"a wait past the limit":  {httpRefusal(429, "30"), 1, DefaultRetryFor, 30 * time.Second, "", "waiting 30s"},
		"the same over gRPC":     {grpcError(limited.Err()), 1, DefaultRetryFor, 30 * time.Second, "", "slow down"},
		"refused after the wait": {httpRefusal(503, "30"), always, DefaultRetryFor, 30 * time.Second, "Service Unavailable", "waiting 30s"},
		"short waits add up":     {httpRefusal(503, "1"), always, DefaultRetryFor, DefaultRetryFor, "Service Unavailable", ""},
		"too long a wait":        {httpRefusal(429, "3600"), 1, DefaultRetryFor, 0, "wait of 1h0m0s, which needs a --retry-for", ""},
		"a long wait allowed":    {httpRefusal(429, "3600"), 1, time.Hour, time.Hour, "", "waiting 1h"},
		"no retries":             {httpRefusal(429, "30"), 1, 0, 0, "Too Many Requests", ""},
		"final":                  {httpRefusal(400, "30"), 1, DefaultRetryFor, 0, "Bad Request", ""},
		"final over gRPC":        {grpcError(status.Error(codes.ResourceExhausted, "too large")), 1, DefaultRetryFor, 0, "ResourceExhausted: too large", ""},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start, attempts, warnings := time.Now(), 0, ""
				_, err := retry(t.Context(), c.retryFor, func(text string) { warnings += text }, func() (any, error) {
					if attempts++; attempts > c.times {
						return nil, nil
					}
					return nil, c.refusal
				})
				assert.Equal(t, c.takes, time.Since(start))
				assertSays(t, c.fails, textOf(err))
				assertSays(t, c.warns, warnings)
			})
		})
	}
}

func TestRetryAfterAsADate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		assert.Equal(t, time.Minute, retryAfter(time.Now().Add(time.Minute).UTC().Format(http.TimeFormat)))
	})
}

func TestNoWaitIsNoBusyLoop(t *testing.T) {
	for _, header := range []string{"", "0", "-1", "soon", "Mon, 01 Jan 1990 00:00:00 GMT"} {
		synctest.Test(t, func(t *testing.T) {
			attempts := 0
			_, err := retry(t.Context(), DefaultRetryFor, nil, func() (any, error) {
				attempts++
				require.Less(t, attempts, 30, header)
				return nil, httpRefusal(503, header)
			})
			require.Error(t, err)
			assert.Greater(t, attempts, 5, header)
		})
	}
}

func TestAnInterruptEndsAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		_, err := retry(ctx, DefaultRetryFor, func(string) {}, func() (any, error) { return nil, httpRefusal(429, "30") })
		require.Error(t, err)
		assert.Equal(t, time.Second, time.Since(start))
	})
}
