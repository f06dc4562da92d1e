package text

import (
	"bytes"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func TestALongAuditEventIsReadInBoundedMemory(t *testing.T) {
	const size, boom = 24 << 20, "E0310 11:12:16.000000 1 a.go:1] boom\n"
	log := boom + logtest.LargeAuditEvent(size) + strings.Replace(boom, "boom", "after", 1)
	var kept bytes.Buffer
	lines := Chunker{Use: func(lines []byte) error {
		kept.Write(lines)
		return nil
	}}
	require.NoError(t, lines.ReadAll(iotest.HalfReader(strings.NewReader(log))))
	assert.Less(t, cap(lines.buf), 2<<20)
	got := logtest.Decode(t, kept.Bytes())
	assert.Len(t, got.Spans, 2)
	assert.Len(t, got.Records, 2)
}
