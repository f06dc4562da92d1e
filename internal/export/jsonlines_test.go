package export

import (
	"bufio"
	"io"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachBatchIsWrittenAtOnce(t *testing.T) {
	// A batch that is held back shows as a deadlock.
	synctest.Test(t, func(t *testing.T) {
		reader, writer := io.Pipe()
		sink, lines := NewJSONLines(writer), bufio.NewScanner(reader)
		require.NoError(t, sink.Traces(t.Context(), oneSpan(now)))
		require.True(t, lines.Scan())
		assert.Contains(t, lines.Text(), "resourceSpans")
		require.NoError(t, sink.Logs(t.Context(), oneRecord(now)))
		require.True(t, lines.Scan())
		assert.Contains(t, lines.Text(), "resourceLogs")
		require.NoError(t, sink.Close(t.Context()))
	})
}
