//go:build unix

package main

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

// interrupted gives the command one block through a pipe that stays open, and then presses Ctrl-C.
func interrupted(t *testing.T, args ...string) (stdout string) {
	t.Helper()
	var out, messages bytes.Buffer
	process := asProcess(t, t.TempDir(), args...)
	process.Stdout, process.Stderr = &out, &messages
	stdin, err := process.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, process.Start())
	// This is more than a pipe holds, so the command has read the block when the write returns.
	_, err = io.WriteString(stdin, logtest.SlowGet(1, 0, 600)+strings.Repeat("\n", 1<<20))
	require.NoError(t, err)
	require.NoError(t, process.Process.Signal(os.Interrupt))
	require.EqualError(t, process.Wait(), "exit status 1")
	assert.Contains(t, messages.String(), "1 block")
	assert.Contains(t, messages.String(), "interrupted")
	return out.String()
}

func TestCtrlCOnAnOpenPipeWritesWhatWasRead(t *testing.T) {
	for _, shift := range []string{"--shift-to-now=false", "--shift-to-now=true"} {
		assert.Len(t, logtest.ParseJSONLines(t, []byte(interrupted(t, "convert", shift))).Spans, 2, shift)
	}
	output := logtest.Write(t, t.TempDir(), "out.jsonl", []byte("earlier\n"))
	interrupted(t, "convert", "-o", output)
	assert.Len(t, logtest.ParseJSONLines(t, []byte(contentOf(t, output))).Spans, 2)
	assert.Contains(t, interrupted(t, "report", "--json"), `"blocks": 1`)
}

func TestConvertFollowsAPipe(t *testing.T) {
	process := asProcess(t, t.TempDir(), "convert")
	stdin, err := process.StdinPipe()
	require.NoError(t, err)
	stdout, err := process.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, process.Start())
	lines := bufio.NewReader(stdout)
	for i := range 2 {
		_, err = io.WriteString(stdin, logtest.SlowGet(i, i*60_000, i*60_000+600))
		require.NoError(t, err)
		line, err := lines.ReadBytes('\n')
		require.NoError(t, err)
		assert.Len(t, logtest.ParseJSONLines(t, line).Spans, 2)
	}
	require.NoError(t, stdin.Close())
	require.NoError(t, process.Wait())
}

func TestNamedPipesThatAreFilledInTurn(t *testing.T) {
	dir := t.TempDir()
	pipes := []string{filepath.Join(dir, "a"), filepath.Join(dir, "b")}
	for _, pipe := range pipes {
		require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	}
	go func() {
		for _, pipe := range pipes {
			assert.NoError(t, os.WriteFile(pipe, []byte(strings.Repeat(logtest.SlowGet(1, 0, 600), 4000)), 0o600))
		}
	}()
	assert.Contains(t, runWith(t, nil, nil, append([]string{"report", "--json"}, pipes...)...).stdout, `"blocks": 8000`)
}

func TestSIGTERMEndsACommandWhoseOutputNobodyReads(t *testing.T) {
	log := strings.Repeat(logtest.SlowGet(1, 0, 600), 2000)
	for _, source := range []string{logtest.Write(t, t.TempDir(), "a.log", []byte(log)), "-"} {
		process := asProcess(t, t.TempDir(), "convert", source)
		process.Stdin = strings.NewReader(log)
		stdout, err := process.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, process.Start())
		_, err = stdout.Read(make([]byte, 1))
		require.NoError(t, err)
		require.NoError(t, process.Process.Signal(syscall.SIGTERM))
		require.EqualError(t, process.Wait(), "exit status 1")
	}
}
