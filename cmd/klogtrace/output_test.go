package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

// writers are the two ways to name an output file.
var writers = [][2]string{{"convert", "-o"}, {"report", "--html"}}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func namesIn(t *testing.T, dir string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func slowLog(t *testing.T) string {
	t.Helper()
	return logtest.Write(t, t.TempDir(), "slow.log", []byte(logtest.SlowGet(1, 0, 600)))
}

func TestALogIsNeverTheOutput(t *testing.T) {
	block := logtest.SlowGet(1, 0, 600)
	logs := map[string]string{
		"a.log":          block,
		"packed":         string(logtest.Gzip(t, []byte(block))),
		"utf16.txt":      strings.Join(strings.Split(block, ""), "\x00"),
		"late.txt":       strings.Repeat("banner\n", headSize/7+1) + block,
		"rotated.log":    "",
		"no-times.log.1": "starting\n",
		"etcd.json":      `{"level":"warn","ts":1784611392.06,"msg":"slow"}`,
		"cloud.json":     `{"resource":{"type":"k8s_cluster"},"timestamp":"2026-07-21T05:23:12Z"}`,
		"shipped.jsonl":  `{"resourceLogs":[{"scopeLogs":[{"scope":{},"logRecords":[{"timeUnixNano":"1784611392000000000"}]}]}]}`,
	}
	for _, name := range logtest.Names(t, "shapes/*") {
		logs[strings.ReplaceAll(filepath.Base(name), ".", "-")] = string(logtest.Read(t, name))
	}
	dir, other := t.TempDir(), slowLog(t)
	for name, content := range logs {
		path := logtest.Write(t, dir, name, []byte(content))
		for _, writer := range writers {
			r := runWith(t, nil, nil, writer[0], writer[1], path, other)
			assert.Equal(t, exitUsage, r.code, name)
			assert.Contains(t, r.stderr, "would overwrite what may be a log", name)
			assert.Equal(t, content, contentOf(t, path), name)
		}
	}
}

func TestAResultReplacesAnEarlierOutput(t *testing.T) {
	short, long := slowLog(t), logtest.Path(t, "field/brief-stall.log")
	dir := t.TempDir()
	path := logtest.Write(t, dir, "out.jsonl", []byte("a note\n"))
	for _, args := range [][]string{{short}, {"--signal=logs", long}, {long}, {short}, {"--signal=logs", short}, {long, "missing.log"}} {
		want := runConvert(t, args...)
		assert.Equal(t, want.code, runConvert(t, append(args, "-o", path)...).code, args)
		assert.Equal(t, want.stdout, contentOf(t, path), args)
	}
	assert.Equal(t, []string{"out.jsonl"}, namesIn(t, dir))
}

func TestAFailedRunLeavesTheOutputAsItWas(t *testing.T) {
	noLog := logtest.Write(t, t.TempDir(), "notes.txt", []byte("Dear diary\n"))
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	for _, writer := range writers {
		dir := t.TempDir()
		earlier := filepath.Join(dir, "earlier")
		require.Equal(t, exitOK, runWith(t, nil, nil, writer[0], writer[1], earlier, slowLog(t)).code)
		want := contentOf(t, earlier)
		for _, path := range []string{earlier, filepath.Join(dir, "new")} {
			for _, input := range []string{noLog, t.TempDir(), "missing.log"} {
				assert.Equal(t, exitFailed, runWith(t, nil, nil, writer[0], writer[1], path, input).code)
			}
			env := &environment{stdout: io.Discard, stderr: io.Discard, getenv: os.Getenv, now: logtest.Now}
			assert.Equal(t, exitFailed, run(interrupted, []string{writer[0], writer[1], path, slowLog(t)}, env))
		}
		assert.Equal(t, want, contentOf(t, earlier))
		assert.Equal(t, []string{"earlier"}, namesIn(t, dir))
	}
}

func TestOutputToTheNullDevice(t *testing.T) {
	for _, writer := range writers {
		assert.Equal(t, exitOK, runWith(t, nil, nil, writer[0], writer[1], os.DevNull, slowLog(t)).code)
	}
}
