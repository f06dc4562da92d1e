package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"time"
)

const (
	// Both runs are of a control plane with injected faults. 1.34 writes no latency annotations.
	annotatedRun   = "testdata/incidents/v1.33-default/logs"
	unannotatedRun = "testdata/incidents/v1.34-default/logs"
	// runLength is more than either run took.
	runLength = 7 * time.Minute
	// copySize is about the size of one copy of annotatedRun, once 1% of its events are slow.
	copySize = 50e6

	latencyPrefix = "apiserver.latency.k8s.io/"
)

// auditCounts is what an audit log holds, worked out with encoding/json and not by the decoder.
type auditCounts struct {
	bytes, events, requests, slow, spans, failures int64
	// annotated counts the events with a total latency, and filtered those that peer/audit-filtered.yaml keeps.
	annotated, filtered int64
}

func (c *auditCounts) add(o auditCounts) {
	c.bytes, c.events, c.requests, c.slow = c.bytes+o.bytes, c.events+o.events, c.requests+o.requests, c.slow+o.slow
	c.spans, c.failures, c.annotated, c.filtered = c.spans+o.spans, c.failures+o.failures, c.annotated+o.annotated, c.filtered+o.filtered
}

func (c *auditCounts) want() delivered { return delivered{c.spans, c.failures} }

func countEvent(line []byte) (c auditCounts, err error) {
	var event struct {
		Stage, Verb                              string
		ResponseStatus                           struct{ Code int }
		RequestReceivedTimestamp, StageTimestamp time.Time
		Annotations                              map[string]string
	}
	if err = json.Unmarshal(line, &event); err != nil {
		return c, err
	}
	c.bytes, c.events = int64(len(line))+1, 1
	code := event.ResponseStatus.Code
	isFailure := code == 429 || code >= 500
	if event.Annotations[latencyPrefix+"total"] != "" {
		c.annotated = 1
	}
	if isFailure || c.annotated == 1 {
		c.filtered = 1
	}
	if event.Stage != "ResponseComplete" {
		return c, nil
	}
	c.requests = 1
	if isFailure {
		c.failures = 1
	}
	if event.Verb != "watch" && event.StageTimestamp.Sub(event.RequestReceivedTimestamp) >= 500*time.Millisecond {
		c.slow, c.spans = 1, 1+countSteps(event.Annotations)
	}
	return c, nil
}

// countSteps counts the measured parts from 10 ms on. Serializing and writing the response are one.
func countSteps(annotations map[string]string) int64 {
	steps := map[string]bool{}
	for key, value := range annotations {
		name, isLatency := strings.CutPrefix(key, latencyPrefix)
		if took, _ := time.ParseDuration(value); isLatency && name != "total" && took >= 10*time.Millisecond {
			steps[strings.Replace(name, "serialize-response-object", "response-write", 1)] = true
		}
	}
	return int64(len(steps))
}

// auditTemplate is a captured audit log. Far more of its requests are slow than
// on a real server, so a copy has each other event several times.
type auditTemplate struct {
	lines   []templateLine
	counts  []auditCounts
	repeats int64
}

func readAuditTemplate(run string) (*auditTemplate, error) {
	t, err := readTemplate(filepath.Join(run, "audit.log.gz"))
	if err != nil {
		return nil, err
	}
	a := &auditTemplate{lines: t.lines}
	var all auditCounts
	for _, l := range t.lines {
		c, err := countEvent(l.text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", run, err)
		}
		a.counts = append(a.counts, c)
		all.add(c)
	}
	a.repeats = 99 * all.slow / (all.events - all.slow)
	return a, nil
}

// copy writes the events until the log has that size. The first of each gets its IDs from f.
func (a *auditTemplate) copy(out *bufio.Writer, f *filler, c *auditCounts, size int64) {
	fillers := []*filler{f}
	for range a.repeats - 1 {
		fillers = append(fillers, newFiller(f.random, f.midnight))
	}
	for i := 0; i < len(a.lines) && c.bytes < size; i++ {
		for _, f := range fillers {
			_, _ = out.Write(f.fill(a.lines[i]))
			c.add(a.counts[i])
			if a.counts[i].slow == 1 {
				break
			}
		}
	}
}

// generateAuditLog writes a run's audit log over and over, with new IDs and advancing times.
func generateAuditLog(path, run string, size int64) (c auditCounts, err error) {
	a, err := readAuditTemplate(run)
	if err != nil {
		return c, err
	}
	err = writeFile(path, func(out *bufio.Writer) {
		random := rand.New(rand.NewPCG(1, 2))
		for midnight := firstDay; c.bytes < size; midnight = midnight.Add(runLength) {
			a.copy(out, newFiller(random, midnight), &c, size)
		}
	})
	return c, err
}

// folderCounts is what a folder of all of a control plane's logs holds.
type folderCounts struct {
	audit        auditCounts
	bytes, lines int64
}

// generateFolder writes whole copies of all logs of a run. A request has the same audit ID in each log.
func generateFolder(dir string, size int64) (c folderCounts, err error) {
	a, err := readAuditTemplate(annotatedRun)
	if err != nil {
		return c, err
	}
	random := rand.New(rand.NewPCG(1, 2))
	copies := make([]*filler, max(1, size/copySize))
	for i := range copies {
		copies[i] = newFiller(random, firstDay.Add(time.Duration(i)*runLength))
	}
	err = writeFile(filepath.Join(dir, "audit.log"), func(out *bufio.Writer) {
		for _, f := range copies {
			a.copy(out, f, &c.audit, 1<<62)
		}
	})
	if err != nil {
		return c, err
	}
	c.bytes, c.lines = c.audit.bytes, c.audit.events
	for _, name := range []string{"apiserver", "etcd-1", "etcd-2", "etcd-3", "kube-controller-manager", "kube-scheduler"} {
		if err = c.copyLog(dir, name+".log", copies); err != nil {
			return c, err
		}
	}
	return c, nil
}

func (c *folderCounts) copyLog(dir, name string, copies []*filler) error {
	t, err := readTemplate(filepath.Join(annotatedRun, name+".gz"))
	if err != nil {
		return err
	}
	return writeFile(filepath.Join(dir, name), func(out *bufio.Writer) {
		for _, f := range copies {
			for _, l := range t.lines {
				line := f.fill(l)
				_, _ = out.Write(line)
				c.bytes += int64(len(line))
				if len(bytes.TrimSpace(line)) > 0 {
					c.lines++
				}
			}
		}
	})
}
