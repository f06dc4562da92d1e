package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/diagnosis"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

// feed decodes and diagnoses a log as the command does, and returns its counts.
func feed(t *testing.T, b *Builder, settings stream.Settings, log string) *model.Stats {
	t.Helper()
	out, replay := logtest.Output(t, settings, []byte(log)), diagnosis.NewReplay(func(batch *model.Batch) error {
		b.Add(batch)
		return nil
	})
	require.NoError(t, errors.Join(replay.Add(out), replay.Finish()))
	return &out.Stats
}

func reportOf(t *testing.T, lines ...string) *Report {
	t.Helper()
	b := NewBuilder(Options{Timeline: true})
	return b.Report(1, feed(t, b, stream.Settings{}, strings.Join(lines, "\n")+"\n"))
}

func sample(t *testing.T, name string) *Report {
	t.Helper()
	return reportOf(t, string(logtest.Read(t, name)))
}

func (r *Report) all(kind trouble.Kind) []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Kind != kind })
}

func only(t *testing.T, r *Report, kind trouble.Kind) Finding {
	t.Helper()
	found := r.all(kind)
	require.Len(t, found, 1, kind)
	return found[0]
}

func (r *Report) kinds() (kinds []trouble.Kind) {
	for i := range r.Findings {
		kinds = append(kinds, r.Findings[i].Kind)
	}
	return kinds
}

func (f *Finding) text() string { return f.Title + " " + strings.Join(f.Evidence, " ") + " " + f.Next }

var noon = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

// entry returns a klog line that is logged that long after noon.
func entry(severity string, at time.Duration, rest string) string {
	return severity + noon.Add(at).Format("0102 15:04:05.000000") + "       1 " + rest
}

func version(v string) string { return entry("I", 0, "server.go:148] Version: "+v) }

// leaseRead returns the block of a request that waited on storage for all its time.
func leaseRead(id int, start, took time.Duration, lease, userAgent string) string {
	return entry("I", start+took, fmt.Sprintf(`trace.go:236] Trace[%[1]d]: "Get" accept:*/*,audit-id:00000000-0000-4000-8000-%012[1]d,`+
		"client:192.0.2.1,protocol:HTTP/2.0,resource:leases,scope:resource,url:/apis/coordination.k8s.io/v1/namespaces/ns/leases/%[2]s,"+
		"user-agent:%[3]s,verb:GET (%[4]s) (total time: %[5]dms):\n"+
		"Trace[%[1]d]: ---\"About to write a response\" %[5]dms (%[6]s)\nTrace[%[1]d]: [%[7]s] [%[7]s] END",
		id, lease, userAgent, noon.Add(start).Format("02-Jan-2006 15:04:05.000"), took.Milliseconds(),
		noon.Add(start+took).Format("15:04:05.000"), took))
}

// stalled returns the blocks of that many requests which wait side by side, each for a lease of its own.
func stalled(firstID, requests int, start, took time.Duration) string {
	var blocks []string
	for i := range requests {
		blocks = append(blocks, leaseRead(firstID+i, start, took, fmt.Sprint("lease-", i), "elector"))
	}
	return strings.Join(blocks, "\n")
}
