package harness

import (
	"fmt"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"
)

// DelaySyncs makes each fdatasync of the process take longer, as on a slow
// disk, until the function that it returns is called. It needs leave to trace
// the process, which root has.
func (p *Process) DelaySyncs(delay time.Duration) (stop func()) {
	p.tb.Helper()
	path, err := exec.LookPath("strace")
	require.NoError(p.tb, err, "run .ci/install first")
	strace := Cmd(path, "--follow-forks", "--attach", strconv.Itoa(p.cmd.Process.Pid), "--trace=fdatasync",
		fmt.Sprint("--inject=fdatasync:delay_enter=", delay.Microseconds())).Start(p.tb)
	strace.WaitForOutput("attached")
	return func() {
		strace.Signal(syscall.SIGTERM)
		WaitFor(p.tb, "strace to let go", strace.hasExited)
	}
}

// FillDisk makes each write of the process to a file fail, also to its log, until
// the function that it returns is called.
func (p *Process) FillDisk() (free func()) {
	p.tb.Helper()
	limit := func(size string) {
		Cmd("prlimit", "--pid", strconv.Itoa(p.cmd.Process.Pid), "--fsize="+size+":").Run(p.tb)
	}
	limit("0")
	return func() { limit("unlimited") }
}
