package harness

import (
	"fmt"
	"os"
	"strings"
)

// Memory returns the bytes that a process has in RAM, without its mapped files,
// which the kernel can take back. It returns 0 once the process has ended.
func (p *Process) Memory() int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	_, rest, _ := strings.Cut(string(status), "RssAnon:")
	var kibibytes int64
	_, _ = fmt.Sscan(rest, &kibibytes)
	return kibibytes << 10
}
