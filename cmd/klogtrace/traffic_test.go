package main

import (
	"cmp"
	"encoding/json"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

type trafficRow struct {
	Name                     string
	Count, Throttled, Failed int
	Total                    float64 `json:"total_ms"`
	Median                   float64 `json:"p50_ms"`
	P99                      float64 `json:"p99_ms"`
	Longest                  float64 `json:"longest_ms"`
}

func trafficOf(t *testing.T, args ...string) map[string][]trafficRow {
	t.Helper()
	got := reportRun(t, "", append([]string{"--json", "--top", "4096"}, args...)...)
	require.Equal(t, exitOK, got.code, got.stderr)
	var r struct {
		Traffic map[string]struct{ Rows []trafficRow }
	}
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &r))
	tables := map[string][]trafficRow{}
	for by, counted := range r.Traffic {
		tables[by] = counted.Rows
	}
	return tables
}

func sumOf(rows []trafficRow) (count int) {
	for _, row := range rows {
		count += row.Count
	}
	return count
}

// auditEvent is read with none of our code. It takes the resource from objectRef, where we read the URI.
type auditEvent struct {
	Stage, Verb, RequestURI, UserAgent       string
	User                                     struct{ Username string }
	ObjectRef                                struct{ Resource, Subresource, APIGroup, Namespace, Name string }
	ResponseStatus                           struct{ Code int }
	RequestReceivedTimestamp, StageTimestamp time.Time
}

func endedRequests(t *testing.T, name string) []auditEvent {
	t.Helper()
	return slices.DeleteFunc(logtest.ReadJSONLines[auditEvent](t, name), func(e auditEvent) bool {
		hasEnded := e.Stage == "ResponseComplete" || e.Stage == "Panic" || e.ResponseStatus.Code == 401
		return !hasEnded || e.Verb == "watch" || slices.Contains([]string{"log", "exec", "attach", "portforward", "proxy"}, e.ObjectRef.Subresource)
	})
}

func (e *auditEvent) names() map[string]string {
	resource, _, _ := strings.Cut(e.RequestURI, "?")
	if o := e.ObjectRef; o.Resource != "" {
		resource = path.Join(strings.Trim(o.Resource+"."+o.APIGroup, "."), o.Subresource)
	}
	return map[string]string{
		"user": e.User.Username, "agent": regexp.MustCompile(`^[^/ ]*`).FindString(e.UserAgent), "verb": e.Verb,
		"resource": resource, "namespace": e.ObjectRef.Namespace, "code": strconv.Itoa(e.ResponseStatus.Code),
	}
}

func TestTrafficAgreesWithAnIndependentCount(t *testing.T) {
	for _, name := range logtest.Names(t, "incidents/v1.3*/logs/audit.log.gz") {
		lengths, codes := map[[2]string][]float64{}, map[[2]string]map[int]int{}
		for _, e := range endedRequests(t, name) {
			for by, value := range e.names() {
				key := [2]string{by, cmp.Or(value, "(none)")}
				if codes[key] == nil {
					codes[key] = map[int]int{}
				}
				lengths[key] = append(lengths[key], e.StageTimestamp.Sub(e.RequestReceivedTimestamp).Seconds()*1000)
				codes[key][min(e.ResponseStatus.Code, 500)]++
			}
		}
		rows := 0
		for by, table := range trafficOf(t, "--by", "user,agent,verb", "--by", "resource,namespace,code", logtest.Path(t, name)) {
			for _, row := range table {
				key := [2]string{by, row.Name}
				want, total := slices.Sorted(slices.Values(lengths[key])), 0.0
				for _, length := range want {
					total += length
				}
				require.Equal(t, []int{len(want), codes[key][429], codes[key][500]}, []int{row.Count, row.Throttled, row.Failed}, "%s %s", name, key)
				assert.InDelta(t, total, row.Total, 0.01, key)
				assert.InDelta(t, want[len(want)-1], row.Longest, 0.01, key)
				assert.InEpsilon(t, want[(len(want)-1)/2], row.Median, 0.02, key)
				assert.InEpsilon(t, want[int(math.Ceil(float64(99*len(want))/100))-1], row.P99, 0.02, key)
				rows++
			}
		}
		assert.Len(t, lengths, rows, name)
	}
}

func TestTrafficFollowsTheFilters(t *testing.T) {
	const name = "incidents/v1.33-default/logs/audit.log.gz"
	events, since := endedRequests(t, name), time.Date(2026, time.December, 25, 14, 53, 0, 0, time.UTC)
	for flags, passes := range map[string]func(auditEvent) bool{
		"--since 14:53 --until 14:54": func(e auditEvent) bool {
			return !e.StageTimestamp.Before(since) && !e.RequestReceivedTimestamp.After(since.Add(time.Minute))
		},
		"--where user.name=alice* --where apiserver.request.verb=get": func(e auditEvent) bool { return e.User.Username == "alice@example.com" && e.Verb == "get" },
		"--where http.response.status_code=404":                       func(e auditEvent) bool { return e.ResponseStatus.Code == 404 },
		"--where apiserver.request.name=settings-3":                   func(e auditEvent) bool { return e.ObjectRef.Name == "settings-3" },
		"--where service.name=kube-apiserver":                         func(auditEvent) bool { return true },
	} {
		want := len(slices.DeleteFunc(slices.Clone(events), func(e auditEvent) bool { return !passes(e) }))
		require.Positive(t, want, flags)
		assert.Equal(t, want, sumOf(trafficOf(t, append(strings.Fields(flags), logtest.Path(t, name))...)["user"]), flags)
	}

	got := reportRun(t, "", "--json", "--where", "apiserver.latency.cause=queue", logtest.Path(t, name))
	var r struct{ Input struct{ Requests int } }
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &r))
	require.Positive(t, r.Input.Requests)
	assert.Equal(t, r.Input.Requests, sumOf(trafficOf(t, "--where", "apiserver.latency.cause=queue", logtest.Path(t, name))["user"]))
}

func TestARequestInTwoLogsCountsOnce(t *testing.T) {
	const logs = "incidents/v1.34-v3/logs/"
	ids := map[string]bool{}
	for _, found := range regexp.MustCompile(`"HTTP" verb="(\w+)".* audit-ID="([^"]+)"`).FindAllSubmatch(logtest.Read(t, logs+"apiserver.log.gz"), -1) {
		ids[string(found[2])] = true
	}
	for _, e := range logtest.ReadJSONLines[struct{ AuditID string }](t, logs+"audit.log.gz") {
		delete(ids, e.AuditID)
	}
	audit, lines := logtest.Path(t, logs+"audit.log.gz"), logtest.Path(t, logs+"apiserver.log.gz")
	alone := trafficOf(t, audit)["user"]
	assert.Equal(t, alone, trafficOf(t, audit, logtest.Write(t, t.TempDir(), "copy.log", logtest.Read(t, logs+"audit.log.gz")))["user"])

	both := trafficOf(t, audit, lines)["user"]
	assert.LessOrEqual(t, sumOf(both)-sumOf(alone), len(ids), "only the lines that have no event are added")
	assert.Subset(t, both, alone)
	assert.InEpsilon(t, sumOf(both), sumOf(trafficOf(t, lines)["agent"]), 0.01, "request lines alone are counted by agent")
}

func TestTrafficInTheTerminal(t *testing.T) {
	text := reportRun(t, "", "--by", "verb", logtest.Path(t, "incidents/v1.33-default/logs")).stdout
	assert.Regexp(t, `All requests by verb +count +total +median +p99 +longest +429 +5xx\n +\w+ +[\d,]+ `, text)
	assert.LessOrEqual(t, strings.Count(text, "\n"), 50)
	assert.Contains(t, reportRun(t, "", "--by", "verb", logtest.Path(t, "field/etcd-stalls.log")).stderr, "--by needs an audit log")
	assert.Equal(t, exitUsage, reportRun(t, "", "--by", "colour").code)
}
