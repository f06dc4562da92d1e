package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func BenchmarkReportOfAnAuditLog(b *testing.B) {
	log := logtest.Read(b, "clusters/ha-healthy/logs/audit-1.log.gz")
	args := []string{"report", logtest.Write(b, b.TempDir(), "audit.log", log)}
	env := &environment{stdin: strings.NewReader(""), stdout: io.Discard, stderr: io.Discard, getenv: func(string) string { return "" }, now: logtest.Now}
	b.SetBytes(int64(len(log)))
	b.ReportAllocs()
	for b.Loop() {
		require.Equal(b, exitOK, run(b.Context(), args, env))
	}
}
