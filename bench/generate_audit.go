package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// capturedRun is of a control plane with injected faults, and runLength is more than it took.
	capturedRun = "testdata/incidents/v1.33-default/logs"
	runLength   = 7 * time.Minute
	// copySize is about the size of one copy of the run, once 1% of its events are slow.
	copySize = 50e6

	latencyPrefix = "apiserver.latency.k8s.io/"
)

// countEvent takes the event of a request's end.
func countEvent(line []byte) (c counts, err error) {
	var event struct {
		Verb                                     string
		ResponseStatus                           struct{ Code int }
		RequestReceivedTimestamp, StageTimestamp time.Time
		Annotations                              map[string]string
	}
	if err = json.Unmarshal(line, &event); err != nil {
		return c, err
	}
	c.bytes = int64(len(line)) + 1
	if event.Annotations[latencyPrefix+"total"] != "" {
		c.annotated, c.selected = 1, 1
	}
	if code := event.ResponseStatus.Code; code == 429 || code >= 500 {
		c.ours.records, c.selected = 1, 1
	}
	if event.Verb != "watch" && event.StageTimestamp.Sub(event.RequestReceivedTimestamp) >= 500*time.Millisecond {
		c.slow, c.ours.spans = 1, 1+countSteps(event.Annotations)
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

// auditTemplate is a captured audit log, with one event for each request. Far more of its
// requests are slow than on a real server, so a copy has each other event several times.
type auditTemplate struct {
	lines   []templateLine
	counts  []counts
	repeats int64
}

func readAuditTemplate() (*auditTemplate, error) {
	t, err := readTemplate(filepath.Join(capturedRun, "audit.log.gz"))
	if err != nil {
		return nil, err
	}
	a := &auditTemplate{lines: slices.DeleteFunc(t.lines, func(l templateLine) bool {
		return !bytes.Contains(l.text, []byte(`"stage":"ResponseComplete"`))
	})}
	var all counts
	for _, l := range a.lines {
		c, err := countEvent(l.text)
		if err != nil {
			return nil, err
		}
		a.counts = append(a.counts, c)
		all.add(c)
	}
	a.repeats = 99 * all.slow / (int64(len(a.lines)) - all.slow)
	return a, nil
}

// copy writes the events once. The first of each gets its IDs from f.
func (a *auditTemplate) copy(out *bufio.Writer, f *filler) (c counts) {
	fillers := []*filler{f}
	for range a.repeats - 1 {
		fillers = append(fillers, newFiller(f.random, f.midnight))
	}
	for i, l := range a.lines {
		for _, f := range fillers {
			_, _ = out.Write(f.fill(l))
			if c.add(a.counts[i]); a.counts[i].slow == 1 {
				break
			}
		}
	}
	return c
}

// generateHost writes whole copies of the logs of host 1, 2 or 3, and returns what its
// audit.log holds. A request has the same audit ID in each log.
func generateHost(dir string, host int, size int64) (c counts, err error) {
	a, err := readAuditTemplate()
	if err != nil {
		return c, err
	}
	random := rand.New(rand.NewPCG(1, uint64(host)))
	copies := make([]*filler, max(1, (size+copySize/2)/copySize))
	for i := range copies {
		copies[i] = newFiller(random, firstDay.Add(time.Duration(i)*runLength))
	}
	err = writeFile(filepath.Join(dir, "audit.log"), func(out *bufio.Writer) {
		for _, f := range copies {
			c.add(a.copy(out, f))
		}
	})
	for _, name := range []string{"apiserver", fmt.Sprint("etcd-", host), "kube-controller-manager", "kube-scheduler"} {
		err = errors.Join(err, copyLog(dir, name+".log", copies))
	}
	return c, err
}

func copyLog(dir, name string, copies []*filler) error {
	t, err := readTemplate(filepath.Join(capturedRun, name+".gz"))
	if err != nil {
		return err
	}
	return writeFile(filepath.Join(dir, name), func(out *bufio.Writer) {
		for _, f := range copies {
			for _, l := range t.lines {
				_, _ = out.Write(f.fill(l))
			}
		}
	})
}

// generateHosts writes a folder for each of three hosts, of about that size together.
func generateHosts(dir string, size int64) (all counts, err error) {
	for host := 1; host <= 3 && err == nil; host++ {
		var c counts
		c, err = generateHost(filepath.Join(dir, fmt.Sprint("cp-", host)), host, size/3)
		all.add(c)
	}
	return all, err
}
