package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

// ran is what one run of the command did.
type ran struct {
	code           int
	stdout, stderr string
}

func runWith(t *testing.T, stdin io.Reader, variables map[string]string, args ...string) ran {
	t.Helper()
	var stdout, stderr bytes.Buffer
	env := &environment{stdin, &stdout, &stderr, func(name string) string { return variables[name] }, logtest.Now}
	code := run(t.Context(), args, env)
	return ran{code, stdout.String(), stderr.String()}
}

func runConvert(t *testing.T, args ...string) ran {
	t.Helper()
	return runWith(t, strings.NewReader(""), nil, append([]string{"convert"}, args...)...)
}

func (r ran) result(t *testing.T) logtest.Result {
	t.Helper()
	require.Equal(t, exitOK, r.code, r.stderr)
	return logtest.ParseJSONLines(t, []byte(r.stdout))
}

func spanIDs(spans []logtest.Span) (ids []string) {
	for _, span := range spans {
		if span.Name != "storage stall" {
			ids = append(ids, span.TraceID+span.ID)
		}
	}
	return ids
}

func TestConvertFieldLogs(t *testing.T) {
	for _, name := range logtest.Names(t, "field/*.log") {
		want, got := logtest.Decode(t, logtest.Read(t, name)), runConvert(t, logtest.Path(t, name)).result(t)
		assert.Equal(t, spanIDs(want.Spans), spanIDs(got.Spans), name)
		assert.Equal(t, want.Content().Records, got.Content().Records, name)
	}
	path := logtest.Path(t, "field/etcd-stalls.log")
	r := runConvert(t, path)
	assert.Equal(t, `klogtrace: read 524 lines in 1 file: 69 blocks, 172 spans, 21 log records, and on top of these 7 storage stalls
klogtrace: the incidents add 7 spans and 7 log records
klogtrace: from 2026-07-21 05:23:12 to 2026-07-21 05:31:48 UTC
klogtrace: skipped 244 lines below the minimum severity, 18 lines repeating a webhook failure
`, r.stderr)
	assert.Len(t, r.result(t).Named("storage stall"), 7)
	assert.Equal(t, path, r.result(t).Records[0].Attributes["log.file.path"])
}

func TestOutputIsTheSameEveryTime(t *testing.T) {
	args := []string{"--min-severity=info", logtest.Path(t, "captured")}
	first := runConvert(t, args...)
	require.Greater(t, strings.Count(first.stdout, "\n"), 50, "many batches")
	if second := runConvert(t, args...); first != second {
		t.Error("two runs differ")
	}
}

func TestFlags(t *testing.T) {
	log := logtest.Path(t, "field/brief-stall.log")
	assert.Empty(t, runConvert(t, "--signal=traces", log).result(t).Records)
	assert.Empty(t, runConvert(t, "--signal=logs", log).result(t).Spans)

	r := runConvert(t, "--year=2019", "--timezone=Asia/Kolkata", "--resource=k8s.cluster.name=a=b", logtest.Path(t, "shapes/lease-errors.log")).result(t)
	assert.Equal(t, "2019-11-23 08:26:04", r.Records[0].Time.Format(time.DateTime))
	assert.Equal(t, "a=b", r.Records[0].Resource["k8s.cluster.name"])

	output := filepath.Join(t.TempDir(), "out.jsonl")
	toFile := runConvert(t, "--output", output, log)
	assert.Empty(t, toFile.stdout)
	written, err := os.ReadFile(output)
	require.NoError(t, err)
	assert.Equal(t, runConvert(t, log).stdout, string(written))
}

func TestOneClearLineAndAnExitCode(t *testing.T) {
	dir := t.TempDir()
	log := logtest.Write(t, dir, "a.log", []byte(logtest.SlowGet(1, 0, 600)))
	for _, c := range []struct {
		args []string
		code int
		says string
	}{
		{[]string{filepath.Join(dir, "missing\x1b[2J.log")}, exitFailed, "missing\uFFFD[2J.log: no such file"},
		{[]string{logtest.Write(t, dir, "bin/core", []byte("\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x03"))}, exitFailed, "binary file"},
		{[]string{logtest.Write(t, dir, "bin/logs.7z", []byte("7z\xbc\xaf"))}, exitFailed, "unpack it first"},
		{[]string{logtest.Write(t, dir, "logs.zip", []byte("PK\x03\x04"))}, exitFailed, "cut off or damaged"},
		{[]string{logtest.Write(t, dir, "bin/notes.txt", []byte("Dear diary\n"))}, exitFailed, "no klog line"},
		{[]string{filepath.Join(dir, "bin")}, exitFailed, "no klog line in 3 files"},
		{[]string{t.TempDir()}, exitFailed, "no file to read"},
		{[]string{"--output", filepath.Join(dir, "no/such/folder"), log}, exitFailed, "cannot write"},
		{[]string{logtest.Write(t, dir, "empty.log", nil)}, exitOK, "empty"},
		{[]string{"--timezone=Mars/Olympus", log}, exitUsage, `--timezone must be a time zone such as Europe/Berlin, UTC or +05:30, not "Mars/Olympus"`},
		{[]string{"--min-severity=loud", log}, exitUsage, "--min-severity must be"},
		{[]string{"--signal=metrics", log}, exitUsage, "--signal must be"},
		{[]string{"--resource=x", log}, exitUsage, "KEY=VALUE"},
		{[]string{"--protocol=smtp", "--endpoint=http://127.0.0.1:1", log}, exitUsage, "--protocol must be grpc, http/protobuf or http/json"},
		{[]string{"--header=a=b", log}, exitUsage, "need --endpoint"},
		{[]string{"--nonsense"}, exitUsage, "unknown flag"},
		{[]string{"--output", log, log}, exitUsage, "would overwrite an input"},
		{[]string{"--output", log, dir}, exitUsage, "would overwrite an input"},
	} {
		r := runConvert(t, c.args...)
		assert.Equal(t, c.code, r.code, c.says)
		assert.Contains(t, r.stderr, c.says)
		assert.Equal(t, 1, strings.Count(r.stderr, "\n"), r.stderr)
		assert.Empty(t, r.stdout)
	}
	assert.Len(t, runConvert(t, log).result(t).Spans, 2, "the input is unharmed")
	assert.Equal(t, exitUsage, runWith(t, nil, nil).code)
	assert.Equal(t, exitUsage, runWith(t, nil, nil, "frobnicate").code)
}

func TestAFailureLosesNothingElse(t *testing.T) {
	log := logtest.SlowGet(1, 0, 600)
	r := runConvert(t, "missing.log", logtest.Write(t, t.TempDir(), "a.log", []byte(log)))
	assert.Equal(t, exitFailed, r.code)
	assert.Len(t, logtest.ParseJSONLines(t, []byte(r.stdout)).Spans, 2)

	r = runWith(t, io.MultiReader(strings.NewReader(log), iotest.ErrReader(io.ErrClosedPipe)), nil, "convert")
	assert.Equal(t, exitFailed, r.code)
	assert.Contains(t, r.stderr, "cannot read standard input")
	assert.Len(t, logtest.ParseJSONLines(t, []byte(r.stdout)).Spans, 2)
}

func TestSummaryExplains(t *testing.T) {
	silent := runConvert(t, logtest.Path(t, "captured/v1.31-silent/apiserver.log.gz"))
	assert.Equal(t, exitOK, silent.code)
	assert.Contains(t, silent.stderr, "1.31 and later prints Trace blocks only with -v=2 or --vmodule=trace=2")

	quoted := runConvert(t, logtest.Path(t, "shapes/quoted-fragment.log"))
	assert.Equal(t, exitOK, quoted.code)
	assert.Contains(t, quoted.stderr, "1 fragment kept as log records, not spans: the block's first line is missing")

	long := runWith(t, strings.NewReader(strings.Repeat("x", 3<<20)+"\n"+logtest.SlowGet(1, 0, 600)), nil, "convert")
	assert.Len(t, long.result(t).Spans, 2)
	assert.Contains(t, long.stderr, "standard input: skipped 1 line(s) over the limit of 1 MiB for a line")
}

func TestShiftToNow(t *testing.T) {
	log := logtest.SlowGet(1, 0, 600) + logtest.SlowGet(2, 0, 700) + logtest.SlowGet(3, 0, 800) + "E0310 11:00:05.000000 1 a.go:1] boom\n"
	original := runWith(t, strings.NewReader(log), nil, "convert").result(t)
	shifted := runWith(t, strings.NewReader(log), nil, "convert", "--shift-to-now").result(t)
	require.Len(t, shifted.Spans, 7)
	assert.Equal(t, logtest.Now(), shifted.Records[0].Time)
	assert.NotEqual(t, original.Records[0].UID(), shifted.Records[0].UID())
	for i, span := range shifted.Spans {
		assert.Equal(t, logtest.Now().Add(-5*time.Second), span.Start)
		assert.Equal(t, original.Spans[i].Duration(), span.Duration())
		assert.NotEqual(t, original.Spans[i].TraceID, span.TraceID)
		assert.NotEqual(t, original.Spans[i].ID, span.ID)
	}
	assert.Equal(t, shifted.Spans[0].ID, shifted.Spans[1].Parent)
	assert.Contains(t, shifted.Named("storage stall")[0].Links, shifted.Spans[0].ID)
}

func TestProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var shown bytes.Buffer
		var read atomic.Int64
		read.Store(50e6)
		stop := showProgress(&shown, &read, 200e6)
		time.Sleep(progressInterval * 3 / 2)
		stop()
		assert.Equal(t, clearLine+"klogtrace: read 50 of 200 MB (25%)"+clearLine, shown.String())
	})
}
