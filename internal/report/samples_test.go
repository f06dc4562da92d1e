package report

import (
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/report/table"
)

// grep counts matches in a sample's text, apart from the decoder.
func grep(t *testing.T, name, pattern string) int {
	t.Helper()
	return len(regexp.MustCompile("(?m)"+pattern).FindAllIndex(logtest.Read(t, name), -1))
}

const requestHeader = `Trace\[\d+\]: "(Get|List|Create|Update|Patch|Delete)" .*url:`

func (r *Report) sum(kind model.ProblemKind) (n int) {
	for _, f := range r.all(kind) {
		n += f.Count
	}
	return n
}

func (r *Report) names(kind model.ProblemKind) (names []string) {
	for _, f := range r.all(kind) {
		names = append(names, f.Names...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func TestEtcdStalls(t *testing.T) {
	r := sample(t, "field/etcd-stalls.log")
	require.Equal(t, []model.ProblemKind{problem.StorageStall, problem.WebhookFailedOpen}, r.kinds()[:2])
	assert.Equal(t, model.HarmNote, r.Findings[2].Severity)

	stalls := r.Findings[0]
	assert.Equal(t, model.HarmCritical, stalls.Severity)
	assert.Equal(t, "Storage stalled 7 times for up to 3.8 s between 05:30:28 and 05:30:57 UTC; 63 requests waited", stalls.Title)
	assert.Equal(t, 7, stalls.Count)
	// 63 requests end in those 30 seconds, and one of them shows no step.
	assert.InDelta(t, 62.5, stalls.Requests, 0.5)
	assert.Equal(t, []string{"kube-controller-manager", "kube-scheduler"}, stalls.Names[:2])

	webhooks := r.Findings[1]
	assert.Equal(t, 18, webhooks.Count)
	assert.Equal(t, []string{"prometheusrulemutate.monitoring.coreos.com", "topology.webhook.gateway.envoyproxy.io"}, webhooks.Names)
	assert.Equal(t, model.HarmNote, only(t, r, problem.FirstStart).Severity)
	assert.Empty(t, r.LeaseFailures.Rows)

	assert.Equal(t, 1, r.Input.Streams, "the request for a pod's log")
	assert.Equal(t, "1a4a1bd44c164d078af216639d908ed1", r.Slowest[0].TraceID)
	assert.Equal(t, "storage", r.Causes.Rows[0].Cause)
}

func TestFieldLogs(t *testing.T) {
	for name, want := range map[string]struct {
		// stalledAt is a moment at which several blocks wait on storage.
		stalledAt                string
		firstStarts, otherErrors int
	}{
		"etcd-stalls":  {"2026-07-21 05:30:35", 1, 0},
		"crd-install":  {"2026-06-23 08:32:28", 0, 0},
		"slow-lists":   {"2026-03-31 18:21:26", 1, 0},
		"brief-stall":  {"2026-05-10 00:51:24.5", 1, 0},
		"lease-delays": {"2026-06-09 22:27:29", 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			name := "field/" + name + ".log"
			r := sample(t, name)
			// The brief one lasts half a second, and is only a note.
			assert.Equal(t, name != "field/brief-stall.log", r.Findings[0].Kind == problem.StorageStall)
			assert.True(t, isStalledAt(t, r, want.stalledAt))
			assert.Equal(t, grep(t, name, requestHeader), r.Input.Requests)
			assert.Equal(t, grep(t, name, `^W.*failing open`), r.sum(problem.WebhookFailedOpen))
			assert.Equal(t, want.firstStarts, r.sum(problem.FirstStart))
			assert.Equal(t, want.otherErrors, r.sum(problem.OtherErrors))
			for _, kind := range []model.ProblemKind{problem.LeaseFailure, problem.EtcdFailure, problem.WebhookFailedClosed, problem.NoBlocks, problem.PartialInput} {
				assert.Empty(t, r.all(kind))
			}
		})
	}
}

func isStalledAt(t *testing.T, r *Report, moment string) bool {
	t.Helper()
	at, err := time.Parse(time.DateTime, moment)
	require.NoError(t, err)
	return slices.ContainsFunc(r.Incidents, func(i Incident) bool {
		return i.Kind == problem.StorageStall && !at.Before(i.First) && !at.After(i.Last)
	})
}

func TestSlowCreatesAreNotBlamedOnStorage(t *testing.T) {
	r := sample(t, "field/crd-install.log")
	assert.False(t, isStalledAt(t, r, "2026-06-23 08:32:44.5"))
	i := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Cause == "unknown" })
	require.GreaterOrEqual(t, i, 0)
	assert.Contains(t, r.Findings[i].text(), "Create customresourcedefinitions (7)")
}

func TestCapturedRuns(t *testing.T) {
	for _, run := range []string{"v1.22", "v1.29", "v1.31-silent"} {
		t.Run(run, func(t *testing.T) {
			name := "captured/" + run + "/apiserver.log.gz"
			r := sample(t, name)
			assert.Equal(t, grep(t, name, requestHeader), r.Input.Requests)
			assert.Equal(t, grep(t, name, `^W.*failing open`), r.sum(problem.WebhookFailedOpen))
			assert.Equal(t, grep(t, name, `^W.*failing closed`), r.sum(problem.WebhookFailedClosed))
			assert.Equal(t, grep(t, name, `^W.*rejected by webhook`), only(t, r, problem.WebhookRejected).Count)
			assert.Equal(t, model.HarmNote, only(t, r, problem.WebhookRejected).Severity)
			assert.Equal(t, grep(t, name, `createTransport failed|etcdserver: .*|(status.go|unable to sync).*keepalive ping`), r.sum(problem.EtcdFailure))
			assert.ElementsMatch(t, []string{"Doodad.lab.example.com", "Gadget.lab.example.com"}, r.names(problem.ConversionFailed))
			// In these runs every handler returns, so each timeout has this line.
			assert.Equal(t, grep(t, name, ` timeout\.go:`), only(t, r, problem.RequestTimeout).Count)
			assert.Equal(t, grep(t, name, `"Failed to update lease"|"failed to update lease using|"Will retry updating lease"`), r.sum(problem.LeaseFailure))
			assert.Less(t, len(r.Messages.Rows), 25, "over a hundred errors fold into a few shapes")
			assert.Equal(t, model.HarmCritical, r.Findings[0].Severity)
			if run == "v1.31-silent" {
				return
			}
			assert.Equal(t, problem.StorageStall, r.Findings[0].Kind)
			assert.Empty(t, r.all(problem.NoBlocks))
			assert.True(t, slices.ContainsFunc(r.all(problem.SlowRequests), func(f Finding) bool {
				return f.Cause == "webhook" && slices.Contains(f.Names, "m-fail-timeout.lab.example.com")
			}))
		})
	}
}

func TestSilentServer(t *testing.T) {
	r := sample(t, "captured/v1.31-silent/apiserver.log.gz")
	assert.Equal(t, "This server prints no Trace blocks: v1.31.4 needs -v=2 or --vmodule=trace=2", only(t, r, problem.NoBlocks).Title)
	row := r.LeaseFailures.Rows[0]
	assert.Equal(t, "connection refused at webhook leases.lab.example.com", leaseError(&row.Key))
	assert.Empty(t, r.all(problem.StorageStall))
}

func TestTablesAddUp(t *testing.T) {
	for _, name := range logtest.RealLogs(t) {
		r := sample(t, name)
		for _, counted := range []*table.Table{&r.Causes, &r.Clients} {
			assert.Equal(t, r.Input.Requests-r.Input.Streams, countOf(counted), name)
		}
		assert.Equal(t, r.Input.Stalls, r.sum(problem.StorageStall), name)
		for i := range r.Findings {
			assert.NotNil(t, problem.Find(r.Findings[i].Problem()), name)
			assert.NotRegexp(t, `%![a-z]\(|[\[{](times|subject|count)`, r.Findings[i].Title+r.Findings[i].Next, name)
		}
	}
}

func countOf(t *table.Table) int {
	n := t.Others.Count
	for i := range t.Rows {
		n += t.Rows[i].Count
	}
	return n
}
