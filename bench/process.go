package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// usage is what one process took.
type usage struct {
	cpu, wall time.Duration
	peakMiB   float64
}

// peakMiB reads a running process's peak of resident memory. The one that wait
// reports is no use: it starts at the size of the process that forked.
func peakMiB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	_, _ = fmt.Sscan(rest, &kib) // A process that has just ended has no such line.
	return kib / 1024
}

// runCommand runs a program to its end, and returns what it said on standard error. stdout may be nil.
func runCommand(ctx context.Context, stdout io.Writer, args ...string) (u usage, said string, err error) {
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Stdout, command.Stderr = stdout, &stderr
	began := time.Now()
	if err = command.Start(); err != nil {
		return u, "", err
	}
	u, err = await(command)
	u.wall = time.Since(began)
	return u, stderr.String(), err
}

// await returns what a process has taken, once it has ended.
func await(command *exec.Cmd) (u usage, err error) {
	done := make(chan error)
	go func() { done <- command.Wait() }()
	for {
		select {
		case err = <-done:
			u.cpu = command.ProcessState.UserTime() + command.ProcessState.SystemTime()
			return u, err
		case <-time.After(20 * time.Millisecond):
			u.peakMiB = max(u.peakMiB, peakMiB(command.Process.Pid))
		}
	}
}

// collector is a running collector.
type collector struct {
	command *exec.Cmd
	port    int
}

// startCollector merges some files of bench/configs. A collector keeps its checkpoints beside its input.
func startCollector(ctx context.Context, input string, configs ...string) (*collector, error) {
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	c := &collector{command: exec.CommandContext(ctx, collectorPath), port: listener.Addr().(*net.TCPAddr).Port}
	for _, name := range configs {
		c.command.Args = append(c.command.Args, "--config", "bench/configs/"+name+".yaml")
	}
	if err := listener.Close(); err != nil {
		return nil, err
	}
	c.command.Env = append(os.Environ(), "INPUT="+input, "STATE="+filepath.Dir(input), "METRICS_PORT="+strconv.Itoa(c.port))
	c.command.Stderr = os.Stderr
	return c, c.command.Start()
}

// stop watches the memory to the end, since much may be judged only at the shutdown.
func (c *collector) stop() (usage, error) {
	before := peakMiB(c.command.Process.Pid)
	signalErr := c.command.Process.Signal(syscall.SIGTERM)
	u, err := await(c.command)
	u.peakMiB = max(u.peakMiB, before)
	return u, errors.Join(signalErr, err)
}

// delivered is what a collector's receiver has handed on.
type delivered struct{ spans, records int64 }

// await returns when the collector has delivered what is wanted. It may add a
// few spans and records that no one line holds, such as that of a heavy client.
func (c *collector) await(ctx context.Context, want delivered) error {
	const interval, patience = 250 * time.Millisecond, 20 * time.Second
	var got delivered
	for changed := time.Now(); time.Since(changed) < patience && ctx.Err() == nil; time.Sleep(interval) {
		if now := c.delivered(ctx); now != got {
			got, changed = now, time.Now()
		}
		if got.spans >= want.spans && got.records >= want.records {
			return nil
		}
	}
	return fmt.Errorf("the collector delivered %+v, not %+v", got, want)
}

func (c *collector) delivered(ctx context.Context) (d delivered) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d/metrics", c.port), http.NoBody)
	if err != nil {
		return d
	}
	request.Header.Set("Accept-Encoding", "identity")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return d // It is still starting.
	}
	defer response.Body.Close()
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		line := lines.Text()
		value, _ := strconv.ParseFloat(line[strings.LastIndexByte(line, ' ')+1:], 64)
		if strings.HasPrefix(line, "otelcol_receiver_accepted_spans") {
			d.spans += int64(value)
		} else if strings.HasPrefix(line, "otelcol_receiver_accepted_log_records") {
			d.records += int64(value)
		}
	}
	return d
}

// cpuSoFar reads how long the collector's threads have run.
func (c *collector) cpuSoFar() (total time.Duration) {
	dir := fmt.Sprintf("/proc/%d/task/", c.command.Process.Pid)
	threads, _ := os.ReadDir(dir)
	for _, thread := range threads {
		stat, _ := os.ReadFile(dir + thread.Name() + "/schedstat")
		var ran time.Duration
		_, _ = fmt.Sscan(string(stat), &ran)
		total += ran
	}
	return total
}
