package report_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

// threeMembers has the logs of an API server without blocks, its audit log, three members of etcd and two controllers.
const threeMembers = "incidents/v1.33-default/logs"

func number(t *testing.T, text string) int {
	t.Helper()
	n, err := strconv.Atoi(strings.ReplaceAll(text, ",", ""))
	require.NoError(t, err)
	return n
}

func (s *suite) tracks(t *testing.T) {
	page := s.open(t, logtest.Path(t, threeMembers))
	assert.Equal(t, "Where and when", page.text("h2"), "the page leads with it")
	names := page.texts(".track-name")
	assert.ElementsMatch(t, []string{"etcd-1.log", "etcd-2.log", "etcd-3.log"}, names[:3])
	assert.Contains(t, names, "kube-scheduler.log")

	// This has the top of each effect less that of its cause.
	drops := evaluate[[]float64](page, `JSON.parse(document.getElementById('data').textContent).incidents.flatMap(({id, caused_by}) => {
		const tops = (of) => [...document.querySelectorAll('[data-incident="' + of + '"] rect')].map((bar) => bar.getBBox().y);
		return tops(id).length && tops(caused_by).length ? [Math.max(...tops(id)) - Math.min(...tops(caused_by))] : [];
	})`)
	require.Greater(t, len(drops), 4)
	assert.Positive(t, slices.Min(drops))

	page.clickIn("[data-track='etcd-1.log']", "fdatasync", "rect")
	assert.Contains(t, page.text("#chosen h3"), "to sync")
	assert.Greater(t, page.listed()["requests"], 50)
	assert.Contains(t, page.text("#chosen .lines li"), "slow fdatasync")

	assert.ElementsMatch(t, []string{"etcd-1.log", "etcd-2.log", "etcd-3.log", "host 1", "host 2", "host 3"},
		s.open(t, logtest.Path(t, "clusters/ha-faults/logs")).texts(".track-name"))

	dir := t.TempDir()
	for _, host := range []string{"cp1", "cp2"} {
		logtest.Write(t, dir, "pods/kube-system_kube-apiserver-"+host+"_1f/kube-apiserver/0.log", logtest.Read(t, etcdStalls))
		logtest.Write(t, dir, "pods/kube-system_kube-scheduler-"+host+"_2f/kube-scheduler/0.log", logtest.Read(t, threeMembers+"/kube-scheduler.log.gz"))
	}
	assert.Equal(t, []string{"cp1", "cp2"}, s.open(t, dir).texts(".track-name"), "the programs of a host share its track")
}

func (s *suite) oneServer(t *testing.T) {
	page := s.open(t, logtest.Path(t, "field/brief-stall.log"), logtest.Path(t, etcdStalls))
	alone := s.open(t, logtest.Path(t, "field/brief-stall.log"))
	assert.Contains(t, page.text("h1"), "63 requests")
	page.press("#server", "brief-stall")
	// The page of both logs spans months, and so has dates.
	undated := strings.NewReplacer("May 10 ", "", "05-10 ", "").Replace
	assert.Equal(t, alone.text("h1"), undated(page.text("h1")))
	assert.Equal(t, alone.text("#range"), undated(page.text("#range")))
	assert.Equal(t, strings.Join(alone.texts(".finding h3"), "\n"), undated(strings.Join(page.texts(".finding h3"), "\n")))
	assert.Contains(t, alone.text("#scope"), undated(page.texts("#scope li")[1]))
	assert.Contains(t, page.texts("#scope li")[2], "5 slow requests")
}

func (s *suite) troubleOfAServer(t *testing.T) {
	page := s.open(t, logtest.Path(t, threeMembers))
	page.press("#server", "etcd-1")
	assert.NotContains(t, page.text("#incidents"), "etcd-3's disk took")
	assert.Contains(t, page.text("#findings"), "to sync")
	page.clickIn(".incident", "to sync", "a")
	assert.Contains(t, page.text("#chosen .lines li"), "slow fdatasync")
	assert.Equal(t, []string{"etcd-1.log"}, slices.Compact(page.texts(".list td[data-key=server]")))
	page.clickIn("#chosen a", "more on other servers", "")
	assert.Greater(t, page.listed()["requests"], 50)

	page.press("#server", "apiserver")
	assert.Contains(t, page.text("#incidents"), "kube-apiserver restarted")
	assert.Contains(t, page.text("h1"), "Storage stalled", "its audit log shows that")
	page.clickIn(".incident", "Calls to etcd failed", "a")
	assert.Contains(t, page.text("#chosen .lines"), "apiserver.log.gz:")
}

func (s *suite) slowDisk(t *testing.T) {
	var places []string
	for _, member := range []string{"etcd-1.log.gz", "etcd-2.log.gz", "etcd-3.log.gz"} {
		for i, line := range strings.Split(string(logtest.Read(t, threeMembers+"/"+member)), "\n") {
			if strings.Contains(line, "slow fdatasync") {
				places = append(places, fmt.Sprint(member, ":", i+1))
			}
		}
	}
	require.Len(t, places, 12)
	page := s.open(t, logtest.Path(t, threeMembers))
	page.filter("slow fdatasync")
	page.click("#operations .more")
	require.ElementsMatch(t, places, page.texts("#operations td[data-key=place]"))
	for row := range places {
		page.click(fmt.Sprintf("#operations tbody tr:nth-child(%d) a", row+1))
		assert.Contains(t, page.text("#facts"), "to sync", "it leads to its incident")
		page.click("#close")
	}

	page.click("#chronology .more")
	for step := range page.count(".step") {
		page.click(fmt.Sprintf(".step:nth-child(%d) a", step+1))
		assert.Regexp(t, `^[\w-]+\.log\.gz:\d+$`, page.text("#chosen .lines a"), page.text("#chosen h3"))
	}
	page.visit("filter=" + places[0])
	assert.Equal(t, lists{"operations": 1}, page.listed())
}

func (s *suite) counts(t *testing.T) {
	page := s.open(t, logtest.Path(t, threeMembers))
	page.clickIn("#grids .card", "Slow leases", ".more")
	page.clickIn("#grids tr", "kube-node-lease/node-1node", ".counted a") // The next cell has its kind.
	assert.Equal(t, lists{"requests": number(t, page.text("[data-test] .counted"))}, page.listed())
	assert.Equal(t, []string{"kube-node-lease/node-1"}, slices.Compact(page.texts("#requests td[data-key=object]")))

	for _, page := range []*tab{page, s.open(t, logtest.Path(t, etcdStalls), logtest.Path(t, "field/brief-stall.log"))} {
		counted := evaluate[[][2]string](page, `[...document.querySelectorAll('#grids .counted a')].map((count) => {
			count.click();
			const listed = [...document.querySelectorAll('.list:not([hidden]) .count')].map((e) => e.textContent.split(' ')[0]);
			return [count.textContent, listed.join(' and ')];
		})`)
		require.Greater(t, len(counted), 10)
		for row, pair := range counted {
			assert.Equal(t, pair[0], pair[1], "row %d", row)
		}
	}
}

func (s *suite) gaps(t *testing.T) {
	page := s.open(t, logtest.Path(t, "captured/v1.31-silent/apiserver.log.gz"))
	assert.Contains(t, page.text("#gaps"), "--vmodule=trace=2")
	assert.Less(t, evaluate[float64](page, `document.getElementById('gaps').getBoundingClientRect().bottom`), 400.0)
	assert.Empty(t, s.open(t, logtest.Path(t, etcdStalls)).texts("#gaps"))
}

func (s *suite) refused(t *testing.T) {
	page := s.open(t, logtest.Path(t, threeMembers))
	page.clickIn(".incident", "got the status 429", "a")
	assert.Equal(t, []string{"429"}, slices.Compact(page.texts("#records td[data-key=status]")))
	assert.Contains(t, page.texts("#records td[data-key=client]"), "sync-agent")
	assert.Contains(t, page.texts("#records td[data-key=user]"), "system:serviceaccount:team-c:sync")
}

func (s *suite) findingsReadWell(t *testing.T) {
	page := s.open(t, logtest.Path(t, threeMembers))
	page.click("#findings .more")
	ranks := evaluate[[]int](page, `[...document.querySelectorAll('.finding')].map((e) => ['critical', 'warning', 'note'].indexOf(e.dataset.severity))`)
	assert.IsNonDecreasing(t, ranks)
	assert.Equal(t, []int{0, 1, 2}, slices.Compact(ranks))
	assert.NotRegexp(t, `#\d|up up`, page.text("main"))
}

func (s *suite) timeOfEachWebhook(t *testing.T) {
	page := s.open(t, logtest.Path(t, webhookFaults))
	page.clickIn("#grids .card", "Slow webhooks", ".more")
	for _, name := range []string{"m-multi-1", "m-multi-2", "v-multi-1", "v-multi-2"} {
		page.clickIn("#grids tr", name, ".counted a")
		assert.Regexp(t, `^1\.[01] s$`, page.texts("[data-test] td")[3], "its longest call")
		assert.Contains(t, page.texts("#requests td[data-key=took]"), "3.11 s")
	}
	page.click("#requests a")
	assert.Len(t, regexp.MustCompile(`multi-\d\.lab\.example\.com 1\.\d\d s`).FindAllString(page.text("#facts"), -1), 4)
}

func (s *suite) phone(t *testing.T) {
	const width = 390
	page := s.open(t, logtest.Path(t, threeMembers))
	_, err := chromedp.Call(page.ctx, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: width, Height: 844, DeviceScaleFactor: 1})
	require.NoError(t, err)
	page.visit("")
	const overflow = `Math.max(...[document.documentElement, document.getElementById('detail')].map((e) => e.scrollWidth - e.clientWidth))`
	assert.Equal(t, width, evaluate[int](page, `innerWidth`))
	assert.Zero(t, evaluate[int](page, overflow))
	page.clickIn("[data-track='etcd-1.log']", "fdatasync", "rect")
	assert.Contains(t, page.text("#chosen h3"), "to sync")
	assert.Zero(t, evaluate[int](page, overflow))
	page.click("#requests a")
	assert.NotEmpty(t, page.texts("#waterfall li"))
	assert.Zero(t, evaluate[int](page, overflow))
	assert.Zero(t, evaluate[float64](page, `document.getElementById('detail').getBoundingClientRect().left`), "the scroll bar pushes nothing out of sight")
}

func (s *suite) searchForAStatus(t *testing.T) {
	page := s.open(t, logtest.Path(t, threeMembers))
	page.filter("429")
	assert.Equal(t, []string{"429"}, slices.Compact(page.texts(".list td[data-key=status]")), "no ID, time or line of source that holds these digits")
}
