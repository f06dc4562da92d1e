package harness

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Command is a program to run.
type Command struct {
	Path string
	Args []string
	Env  Env
	Dir  string
}

// Cmd returns a command.
func Cmd(path string, args ...string) Command { return Command{Path: path, Args: args} }

// In returns the command with a working directory.
func (c Command) In(dir string) Command {
	c.Dir = dir
	return c
}

// With returns the command with more environment variables.
func (c Command) With(env Env) Command {
	c.Env = env
	return c
}

func (c Command) prepare(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.Path, c.Args...)
	cmd.Env, cmd.Dir = c.Env.list(), c.Dir
	return cmd
}

// Run runs the command to its end, which must be exit code 0.
func (c Command) Run(tb testing.TB) (stdout, stderr string) {
	tb.Helper()
	var out, errOut bytes.Buffer
	cmd := c.prepare(tb.Context())
	cmd.Stdout, cmd.Stderr = &out, &errOut
	require.NoError(tb, cmd.Run(), "%s\n%s%s", cmd, &out, &errOut)
	return out.String(), errOut.String()
}

// Process is a running server. It is killed when its test ends.
type Process struct {
	// LogPath is the file that gets its output.
	LogPath string

	tb     testing.TB
	cmd    *exec.Cmd
	exited chan struct{}
}

// Start starts the command.
func (c Command) Start(tb testing.TB) *Process {
	tb.Helper()
	p := &Process{
		LogPath: filepath.Join(tb.TempDir(), filepath.Base(c.Path)+".log"),
		tb:      tb, cmd: c.prepare(context.WithoutCancel(tb.Context())), exited: make(chan struct{}),
	}
	log, err := os.Create(p.LogPath)
	require.NoError(tb, err)
	defer log.Close()
	p.cmd.Stdout, p.cmd.Stderr = log, log
	// In the test's process group, a paused process gets SIGHUP from the kernel when the shell that started the
	// test exits. In its own it misses Ctrl-C too, so it is killed with the test.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	require.NoError(tb, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // Stop looks at the exit code.
		close(p.exited)
	}()
	tb.Cleanup(func() {
		wasRunning := !p.hasExited()
		p.Kill()
		if tb.Failed() && wasRunning {
			tb.Logf("the output of %s ends with:\n%s", c.Path, p.tail())
		}
	})
	return p
}

func (p *Process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *Process) tail() []byte {
	log, _ := os.ReadFile(p.LogPath)
	return log[max(0, len(log)-4000):]
}

// Signal sends a signal.
func (p *Process) Signal(signal syscall.Signal) {
	p.tb.Helper()
	require.NoError(p.tb, p.cmd.Process.Signal(signal), "%s", p.tail())
}

// Pause returns when the process has stopped. On a busy machine, its threads
// can run on for a while after SIGSTOP is sent.
func (p *Process) Pause() {
	p.tb.Helper()
	p.Signal(syscall.SIGSTOP)
	var status syscall.WaitStatus
	_, err := syscall.Wait4(p.cmd.Process.Pid, &status, syscall.WUNTRACED, nil)
	require.NoError(p.tb, err)
	require.True(p.tb, status.Stopped())
}

// Kill is kill -9.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It may be gone already.
	<-p.exited
}

// Stop sends SIGTERM, and requires a clean exit.
func (p *Process) Stop() {
	p.tb.Helper()
	p.Signal(syscall.SIGTERM)
	WaitFor(p.tb, "the exit after SIGTERM", p.hasExited)
	require.Zero(p.tb, p.cmd.ProcessState.ExitCode(), "%s", p.tail())
}

// CPUTime returns how much processor time a process that has ended took.
func (p *Process) CPUTime() time.Duration {
	<-p.exited
	return p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
}

// WaitUntil is WaitFor, but fails at once if the process ends.
func (p *Process) WaitUntil(what string, done func() bool) {
	p.tb.Helper()
	WaitFor(p.tb, what, func() bool {
		p.tb.Helper()
		if p.hasExited() {
			require.FailNow(p.tb, "a process ended early", "%s, while waiting for %s:\n%s", p.cmd.Path, what, p.tail())
		}
		return done()
	})
}

// WaitForOutput waits until the process has printed the text.
func (p *Process) WaitForOutput(text string) {
	p.tb.Helper()
	p.WaitUntil(text, func() bool {
		log, _ := os.ReadFile(p.LogPath)
		return bytes.Contains(log, []byte(text))
	})
}

// Get returns the body at a URL, and whether the answer was 200.
func Get(url string) (body []byte, ok bool) {
	response, err := (&http.Client{Timeout: Patience}).Get(url)
	if err != nil {
		return nil, false
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return body, err == nil && response.StatusCode == http.StatusOK
}
