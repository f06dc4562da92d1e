package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"

	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/report/terminal"
)

const clearLine = "\r\x1b[K"

// say writes one line to standard error. File names and the answers of servers
// are not ours, so nothing in it may act on the terminal.
func (env *environment) say(message string) {
	prefix := "klogtrace: "
	if isTerminal(env.stderr) {
		prefix = clearLine + prefix // Over the progress line.
	}
	fmt.Fprintln(env.stderr, prefix+strings.Join(strings.Fields(logtext.Printable(message)), " "))
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// screen describes standard output.
func (env *environment) screen() (screen terminal.Screen) {
	if file, ok := env.stdout.(*os.File); ok && isTerminal(file) {
		screen.Width, _, _ = term.GetSize(int(file.Fd())) // 0, if it fails, is the default.
		screen.Colour = env.getenv("NO_COLOR") == "" && env.getenv("TERM") != "dumb"
	}
	return screen
}

// progressInterval is also how long a run must take before progress shows.
const progressInterval = 500 * time.Millisecond

// showProgress keeps one line up to date until stop is called. total is 0 if it is not known.
func showProgress(w io.Writer, read *atomic.Int64, total int64) (stop func()) {
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		ticker := time.NewTicker(progressInterval)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				fmt.Fprint(w, clearLine)
				return
			case <-ticker.C:
				fmt.Fprint(w, clearLine+progressText(read.Load(), total))
			}
		}
	})
	return func() {
		close(done)
		running.Wait()
	}
}

func progressText(read, total int64) string {
	const megabyte = 1e6
	if total <= 0 {
		return fmt.Sprintf("klogtrace: read %.0f MB", float64(read)/megabyte)
	}
	return fmt.Sprintf("klogtrace: read %.0f of %.0f MB (%d%%)", float64(read)/megabyte, float64(total)/megabyte, min(100, 100*read/total))
}
