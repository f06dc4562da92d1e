package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// Container is a program that runs under "buildah run". buildah answers SIGTERM
// by killing the program, so signals must go to the program itself.
type Container struct {
	*Process
	program *os.Process
}

// StartContainer starts a "buildah run", and waits until its program has printed ready.
func (c Command) StartContainer(tb testing.TB, ready string) *Container {
	tb.Helper()
	p := c.Start(tb)
	p.WaitForOutput(ready)
	program, err := os.FindProcess(lastDescendant(p.cmd.Process.Pid))
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = program.Kill() }) // It may be gone already.
	return &Container{p, program}
}

// Stop sends SIGTERM to the program, and requires a clean exit.
func (c *Container) Stop() {
	c.tb.Helper()
	require.NoError(c.tb, c.program.Signal(syscall.SIGTERM), "%s", c.tail())
	WaitFor(c.tb, "the exit after SIGTERM", c.hasExited)
	require.Zero(c.tb, c.cmd.ProcessState.ExitCode(), "%s", c.tail())
}

// lastDescendant follows a chain of processes in which each has one child.
func lastDescendant(pid int) int {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list) // A thread may have ended.
		if child, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
			return lastDescendant(child)
		}
	}
	return pid
}
