package report_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

// trafficOf returns the count, the 429s and the failures of each row of a table.
func (p *tab) trafficOf(by string) map[string][3]int {
	p.t.Helper()
	return evaluate[map[string][3]int](p, `(card => (card.querySelector('.more')?.click(), Object.fromEntries([...card.querySelectorAll('tbody tr')]
		.map(({cells}) => [cells[0].textContent, [1, 6, 7].map((i) => Number(cells[i].textContent.replaceAll(',', '')))]))))(document.querySelector('[data-by=`+by+`]'))`)
}

// trafficOf is the same of the command's JSON.
func (s *suite) trafficOf(t *testing.T, by string, args ...string) map[string][3]int {
	t.Helper()
	output, err := exec.Command(s.program, append([]string{"report", "--json", "--by", by}, args...)...).Output()
	require.NoError(t, err)
	var report struct {
		Traffic map[string]struct {
			Rows []struct {
				Name                     string
				Count, Throttled, Failed int
			}
		}
	}
	require.NoError(t, json.Unmarshal(output, &report))
	rows := map[string][3]int{}
	for _, row := range report.Traffic[by].Rows {
		rows[row.Name] = [3]int{row.Count, row.Throttled, row.Failed}
	}
	require.NotEmpty(t, rows)
	return rows
}

func (s *suite) traffic(t *testing.T) {
	const since, until = "2026-12-25T14:53:20Z", "2026-12-25T14:54:05Z"
	logs := logtest.Path(t, threeMembers)
	page := s.open(t, logs)
	assert.Equal(t, s.trafficOf(t, "user", logs), page.trafficOf("user"))
	assert.Equal(t, s.trafficOf(t, "resource", logs), page.trafficOf("resource"))

	page.visit("from=" + since + "&to=" + until)
	assert.Equal(t, s.trafficOf(t, "user", "--since", since, "--until", until, logs), page.trafficOf("user"))
	page.press("#by", "By code")
	page.filter("team-c:sync")
	assert.Equal(t, s.trafficOf(t, "code", "--since", since, "--until", until, "--where", "user.name=*team-c:sync", logs), page.trafficOf("code"))

	page.press("#server", "etcd-1")
	assert.Empty(t, page.texts("#traffic td"))
	assert.Empty(t, s.open(t, logtest.Path(t, etcdStalls)).texts("#traffic"), "blocks tell only of slow requests")
}

// cpuTime returns the seconds that the page's main thread has run.
func (p *tab) cpuTime() float64 {
	p.t.Helper()
	got, err := chromedp.Call(p.ctx, performance.GetMetrics, cdp.Empty{})
	require.NoError(p.t, err)
	return got.Metrics[slices.IndexFunc(got.Metrics, func(m *performance.Metric) bool { return m.Name == "ThreadTime" })].Value
}

// largeAuditLog has 100,000 requests of 500 users in 1,000 seconds. One in 20 is slow.
func (s *suite) largeAuditLog(t *testing.T) {
	var log bytes.Buffer
	begin := time.Date(2026, time.July, 22, 0, 0, 0, 0, time.UTC)
	for i := range 100_000 {
		end, took := begin.Add(time.Duration(i)*10*time.Millisecond), time.Duration(1+i%7)*time.Millisecond
		if i%20 == 0 {
			took += time.Second
		}
		fmt.Fprintf(&log, `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"%08x-0000-4000-8000-000000000000","stage":"ResponseComplete",`+
			`"requestURI":"/api/v1/namespaces/ns-%d/pods/pod-%[1]d","verb":"get","user":{"username":"user-%[3]d"},"userAgent":"kubectl/v1","responseStatus":{"code":200},`+
			`"requestReceivedTimestamp":%[4]q,"stageTimestamp":%[5]q}`+"\n", i, i%300, i%500, end.Add(-took).Format(time.RFC3339Nano), end.Format(time.RFC3339Nano))
	}
	page := s.open(t, logtest.Write(t, t.TempDir(), "audit.log", log.Bytes()))
	page.press("#by", "By verb")
	assert.Equal(t, map[string][3]int{"get": {100_000, 0, 0}}, page.trafficOf("verb"))

	// What the page holds is what keeps it quick, and unlike time it does not depend on the machine.
	assert.LessOrEqual(t, evaluate[int](page, `JSON.parse(document.getElementById('data').textContent).traffic.strata.flatMap((s) => s.requests).length`), 60_000)
	_, err := chromedp.Call(page.ctx, performance.Enable, performance.EnableParams{})
	require.NoError(t, err)
	for _, step := range []string{"#zoom-in", "#later", "#earlier"} {
		before := page.cpuTime()
		page.click(step)
		t.Logf("%s took %.2f s of CPU time", step, page.cpuTime()-before)
	}
	assert.Less(t, evaluate[int](page, `document.querySelectorAll('*').length`), 15_000)

	page.visit("by=verb&from=2026-07-22T00:00:00Z&to=2026-07-22T00:08:20Z")
	assert.InEpsilon(t, 50_000, page.trafficOf("verb")["get"][0], 0.03)
	assert.Contains(t, page.text("#traffic-scope"), "estimated")
}
