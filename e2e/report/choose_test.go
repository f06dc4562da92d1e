package report_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func (s *suite) choosingAFinding(t *testing.T) {
	page := s.open(t, logtest.Path(t, etcdStalls))
	page.visit("filter=nothing+has+this&cause=unknown&from=2026-07-21T05:24:00Z&to=2026-07-21T05:24:01Z")
	assert.Contains(t, page.text("#no-match"), "Nothing on this page matches")

	page.clickIn(".finding", "7 times", "> span a")
	assert.Equal(t, lists{"requests": 63, "stalls": 7, "operations": 2}, page.listed(), "the old filters are gone")
	assert.Equal(t, 63, page.count("#chart .request"))
	assert.Empty(t, evaluate[string](page, `document.getElementById('filter').value + document.getElementById('cause').value`))

	page.clickIn(".finding", "failed open", "> span a")
	assert.Equal(t, lists{"records": 18}, page.listed())
	assert.Equal(t, 18, page.count("#chart .mark"))
	assert.Zero(t, page.count("#chart .request, #chart .band"))

	page.clickIn("#chosen a", "Show everything", "")
	assert.Equal(t, 66, page.listed()["requests"])
}

func (s *suite) choosingAStall(t *testing.T) {
	page := s.open(t, logtest.Path(t, etcdStalls))
	held := page.text("#stalls td[data-key=requests]")
	page.do(chromedp.MouseClickXY(page.centre("#chart .stall .band-top")))
	stall := page.text("#chosen h3")
	assert.Contains(t, stall, "Storage stall at 05:30:28")
	assert.Equal(t, held+" of 66", page.text("#requests .count"))
	assert.Equal(t, 1, page.count("#chart .band"))

	page.visit("open=" + traceID)
	assert.Contains(t, page.texts("#facts a"), stall, "the request names the stall that held it")
	page.clickIn("#facts a", stall, "")
	assert.Empty(t, page.texts("#detail"))
	assert.Equal(t, held+" of 66", page.text("#requests .count"))
}

func (s *suite) choosingAServer(t *testing.T) {
	page := s.open(t, "--timezone", "Asia/Kolkata", logtest.Path(t, "field/brief-stall.log"), logtest.Path(t, etcdStalls))
	assert.Equal(t, []string{"Start (Asia/Kolkata)", "07-21 05:30:33.686"}, []string{page.text("#requests th"), page.text("#requests td")})
	assert.Contains(t, page.text("#findings"), "prometheusrulemutate")
	marks := page.count("#chart .mark")

	page.press("#server", "brief-stall")
	assert.Equal(t, 5, page.listed()["requests"])
	assert.Equal(t, 1, page.count("#chart .band"))
	assert.NotContains(t, page.text("#findings"), "etcd-stalls")
	assert.NotContains(t, page.text("#grids"), "prometheusrulemutate")
	assert.Less(t, page.count("#chart .mark"), marks)
	assert.Equal(t, page.listed()["records"], page.count("#chart .mark"))

	page = s.open(t, logtest.Path(t, "cases/etcd-nospace.log"), logtest.Path(t, "cases/webhook-wordings.log"))
	assert.Empty(t, page.texts("#requests"), "neither has a block")
	both := page.listed()["records"]
	page.press("#server", kb.ArrowDown)
	assert.Less(t, page.listed()["records"], both)
	assert.Len(t, slices.Compact(page.texts("#records td[data-key=server]")), 1)
}

func (s *suite) filter(t *testing.T) {
	page := s.open(t, logtest.Path(t, etcdStalls))
	for text, want := range map[string]int{
		"leader election":                    56,
		"audit-id:" + auditID:                1,
		`"` + auditID + `"`:                  1,
		`"auditID": "` + auditID + `",`:      1,
		`audit-ID="` + auditID + `"`:         1,
		strings.ToUpper(traceID):             1,
		auditID[:13]:                         1,
		traceID[:12]:                         1,
		"Trace[1193351665]":                  1,
		"10.0.0.157":                         6,
		"client:10.0.0.157,":                 6,
		"kubelet " + auditID + " 10.0.0.158": 0,
	} {
		page.filter(text)
		assert.Equal(t, want, page.listed()["requests"], text)
	}
	page.filter("audit-id:00c0ffee-1d00")
	assert.Equal(t, "klogtrace show 00c0ffee-1d00 LOG...", page.text("#no-match code"))
}

func (s *suite) filterOfTheCommand(t *testing.T) {
	page := s.open(t, "--since", "05:31:30", logtest.Path(t, etcdStalls))
	assert.Contains(t, page.text("#scope"), "Only what matches --since 2026-07-21T05:31:30Z")
	page.clickIn(".finding", "failed open", "> span a")
	assert.Equal(t, lists{"records": 16}, page.listed())

	page = s.open(t, "--where", "user.name=system:kube-scheduler", logtest.Path(t, wholeRun))
	page.clickIn(".incident", "to sync", "a")
	assert.Equal(t, []string{"system:kube-scheduler"}, slices.Compact(page.texts("#requests td[data-key=user]")), "the stall is left out, but its incident is not")
}

func (s *suite) webhooks(t *testing.T) {
	const reason = "x509: certificate signed by unknown authority"
	page := s.open(t, logtest.Path(t, webhookFaults))

	page.clickIn("#grids .card", "Webhook failures", ".more")
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(page.texts("[data-test] td:first-child a")))), 41)
	assert.Contains(t, strings.Join(page.texts("[data-test] .example"), "\n"), reason)

	page.clickIn("#grids .card", "Slow webhooks", ".more")
	assert.Equal(t, []string{"m-fail-timeout.lab.example.com", "3", "6.0 s"}, page.texts("[data-test] td")[:3])
	assert.Equal(t, 23, page.count("[data-test] tbody tr"))

	page.click("#findings .more")
	page.clickIn(".finding", "v-hang.lab.example.com failed closed", "summary")
	assert.Equal(t, 10, page.count("[data-test] .names a"))
	page.clickIn(".finding", "failed closed once (tls)", "> span a")
	page.filter("m-fail-badtls")
	assert.Equal(t, 1, page.listed()["records"])
	assert.Contains(t, page.text("#records td.message"), reason)
	page.click("#records a")
	assert.Contains(t, page.text("#message"), reason)
}
