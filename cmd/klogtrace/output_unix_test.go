//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

// TestAsProcess is the command, when asProcess starts it.
func TestAsProcess(t *testing.T) {
	args := os.Getenv("KLOGTRACE_TEST_ARGS")
	if args == "" {
		t.Skip("only for other tests to start")
	}
	os.Args = append(os.Args[:1], strings.Split(args, "\n")...)
	main()
}

func asProcess(t *testing.T, tempDir string, args ...string) *exec.Cmd {
	t.Helper()
	process := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestAsProcess$")
	process.Env = []string{"TMPDIR=" + tempDir, "KLOGTRACE_TEST_ARGS=" + strings.Join(args, "\n")}
	return process
}

func TestOutputKeepsLinksAndMode(t *testing.T) {
	dir, log := t.TempDir(), slowLog(t)
	target, link, hardLink := filepath.Join(dir, "target"), filepath.Join(dir, "link"), filepath.Join(dir, "hard")
	require.NoError(t, os.Symlink("target", link))
	assert.Equal(t, exitFailed, runConvert(t, "-o", link, t.TempDir()).code)
	assert.Equal(t, []string{"link"}, namesIn(t, dir))

	require.Equal(t, exitOK, runConvert(t, "-o", link, logtest.Path(t, "field/brief-stall.log")).code)
	require.NoError(t, os.Chmod(target, 0o640))
	require.NoError(t, os.Link(target, hardLink))
	require.Equal(t, exitOK, runConvert(t, "-o", link, log).code)
	assert.Equal(t, runConvert(t, log).stdout, contentOf(t, hardLink))
	info, err := os.Lstat(target)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o640), info.Mode())

	toLog := filepath.Join(dir, "to-log")
	require.NoError(t, os.Symlink(slowLog(t), toLog))
	assert.Equal(t, exitUsage, runConvert(t, "-o", toLog, log).code)
}

func TestOutputToANamedPipe(t *testing.T) {
	pipe, log := filepath.Join(t.TempDir(), "pipe"), slowLog(t)
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	read := make(chan []byte, 1)
	go func() {
		content, _ := os.ReadFile(pipe)
		read <- content
	}()
	require.Equal(t, exitOK, runConvert(t, "-o", pipe, log).code)
	assert.Equal(t, runConvert(t, log).stdout, string(<-read))
}

func TestOutputToDevStdout(t *testing.T) {
	dir, log := t.TempDir(), slowLog(t)
	args := []string{"convert", "--year=2026", "-o", "/dev/stdout", log}
	piped, err := asProcess(t, dir, args...).Output()
	require.NoError(t, err)
	assert.Len(t, logtest.ParseJSONLines(t, piped).Spans, 2)

	const earlier = "10:00:00 the job starts\n"
	appended, err := os.OpenFile(logtest.Write(t, dir, "job.log", []byte(earlier)), os.O_WRONLY|os.O_APPEND, 0)
	require.NoError(t, err)
	defer appended.Close()
	process := asProcess(t, dir, args...)
	process.Stdout = appended
	require.NoError(t, process.Run())
	assert.Equal(t, earlier+string(piped), contentOf(t, appended.Name()))
}

func TestAClosedPipeLeavesNoCopy(t *testing.T) {
	dir := t.TempDir()
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer writer.Close()
	require.NoError(t, reader.Close())
	process := asProcess(t, dir, "convert", "--shift-to-now")
	process.Stdin, process.Stdout = strings.NewReader(logtest.SlowGet(1, 0, 600)), writer
	require.ErrorContains(t, process.Run(), "broken pipe")
	assert.Empty(t, namesIn(t, dir))
}

func TestAKillLeavesNoCopyAndTheEarlierOutput(t *testing.T) {
	for _, shift := range []string{"--shift-to-now=true", "--shift-to-now=false"} {
		dir := t.TempDir()
		output := logtest.Write(t, dir, "out.jsonl", []byte("earlier\n"))
		process := asProcess(t, dir, "convert", shift, "-o", output)
		stdin, err := process.StdinPipe()
		require.NoError(t, err)
		require.NoError(t, process.Start())
		// This is more than a pipe holds, so the command is reading when the write returns.
		_, err = io.WriteString(stdin, strings.Repeat(logtest.SlowGet(1, 0, 600), 10_000))
		require.NoError(t, err)
		require.NoError(t, process.Process.Kill())
		require.ErrorContains(t, process.Wait(), "killed")
		assert.Equal(t, []string{"out.jsonl"}, namesIn(t, dir))
		assert.Equal(t, "earlier\n", contentOf(t, output))
	}
}

// A limit on the size of files stands in for a disk that fills up during the copy.
func TestAFullDiskLeavesTheEarlierOutput(t *testing.T) {
	path := logtest.Write(t, t.TempDir(), "out.jsonl", []byte("earlier\n"))
	require.NoError(t, os.Link(path, path+".link"), "a file with two names is copied into")
	out, err := openOutput(&environment{}, path, public)
	require.NoError(t, err)
	_, err = out.Write(make([]byte, 2<<20))
	require.NoError(t, err)

	var usual syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: usual.Max}))
	err = out.commit()
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))
	require.ErrorIs(t, err, syscall.EFBIG)
	assert.Equal(t, "earlier\n", contentOf(t, path))
}
