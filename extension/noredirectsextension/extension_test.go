package noredirectsextension

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyABackendsOwnAnswerPasses(t *testing.T) {
	for _, c := range []struct {
		status                     int
		contentType, body, failure string
	}{
		{http.StatusOK, "application/x-protobuf", "", ""},
		{http.StatusOK, "text/html", "", ""},
		{http.StatusBadRequest, "text/html", "<html>", ""},
		{http.StatusOK, "text/html; charset=utf-8", "<html>", "a web page"},
		{http.StatusFound, "", "", "answered 302"},
		{http.StatusTemporaryRedirect, "", "", "answered 307"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			assert.Equal(t, "/v1/traces", r.URL.Path)
			w.Header().Set("Content-Type", c.contentType)
			w.Header().Set("Location", "/login?session=hunter2")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}))
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"/v1/traces", http.NoBody)
		require.NoError(t, err)
		response, err := (&http.Client{Transport: transport{server.Client().Transport}}).Do(request)
		if c.failure == "" {
			require.NoError(t, err)
			assert.Equal(t, c.status, response.StatusCode)
			require.NoError(t, response.Body.Close())
		} else {
			require.ErrorContains(t, err, c.failure)
			assert.NotContains(t, err.Error(), "hunter2")
		}
		server.Close()
	}
}
