package report_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

const (
	etcdStalls = "field/etcd-stalls.log"
	// webhookFaults has 41 failing webhooks.
	webhookFaults = "captured/v1.29/apiserver.log.gz"
	// auditID is that of an update of a node's lease in etcdStalls, which took 3373 ms.
	auditID = "eda22ac3-1d00-480a-b992-14def811c732"
	traceID = "eda22ac31d00480ab99214def811c732"
)

// lists says how many rows the visible lists have.
type lists = map[string]int

func TestPage(t *testing.T) {
	s := newSuite(t)
	t.Run("waterfall", s.waterfall)
	t.Run("keyboard", s.keyboard)
	t.Run("pointer on the timeline", s.pointer)
	t.Run("markup stays text", s.markupStaysText)
	t.Run("calls", s.calls)
	t.Run("colours of causes", s.colours)
	t.Run("nothing wrong", s.nothingWrong)

	t.Run("incidents", s.incidents)
	t.Run("several logs of a request", s.severalLogsOfARequest)
	t.Run("audit log of a server", s.auditLogOfAServer)
	t.Run("choosing a finding", s.choosingAFinding)
	t.Run("choosing a stall", s.choosingAStall)
	t.Run("choosing a server", s.choosingAServer)
	t.Run("filter", s.filter)
	t.Run("filter of the command", s.filterOfTheCommand)
	t.Run("webhooks", s.webhooks)

	t.Run("address", s.address)
	t.Run("copying", s.copying)
	t.Run("tracks", s.tracks)
	t.Run("all of it is one server's", s.oneServer)
	t.Run("trouble of a server", s.troubleOfAServer)
	t.Run("following a slow disk", s.slowDisk)
	t.Run("a count opens what it counted", s.counts)
	t.Run("gaps are in sight", s.gaps)
	t.Run("who was refused", s.refused)
	t.Run("order and words of findings", s.findingsReadWell)
	t.Run("time of each webhook", s.timeOfEachWebhook)
	t.Run("search for a status", s.searchForAStatus)
	t.Run("what comes back", s.recurring)
	t.Run("traffic", s.traffic)
	t.Run("phone", s.phone)
	t.Run("Firefox", s.firefox)
	t.Run("100000 requests", s.largeAuditLog)
	t.Run("PDF", s.pdf)
	t.Run("100000 blocks", s.largeLog)
	t.Run("size", s.size)
}

func (s *suite) waterfall(t *testing.T) {
	page := s.open(t, logtest.Path(t, etcdStalls))
	assert.Contains(t, page.text(".finding"), "7 times for up to 3.8 s between 05:30:28 and 05:30:57 UTC")
	assert.Equal(t, 7, page.count("#chart .band"))
	assert.Equal(t, 66, page.count("#chart .request"), "67 requests, less one stream")

	page.press("#filter", auditID)
	assert.Equal(t, 1, page.count("#chart .request"))
	assert.Equal(t, []string{"05:30:28.303", "3.37 s", "Update leases", "storage", "kubelet", "kube-node-lease/instance"}, page.texts("#requests td"))

	page.click("#requests td")
	assert.Equal(t, []string{"Update leases", "GuaranteedUpdate etcd3", "Txn call completed"}, page.texts("#waterfall .name > :first-child"))
	assert.InDelta(t, 1, evaluate[float64](page, `(bar => bar.offsetWidth / bar.parentElement.offsetWidth)(document.querySelector('#waterfall li:last-child .bar'))`), 0.01)
	assert.Contains(t, page.texts("#attributes dd"), auditID)
	page.click("#waterfall li:nth-child(2) button")
	assert.Contains(t, page.texts("#attributes dd"), "/leases/kube-node-lease/instance")
}

func (s *suite) keyboard(t *testing.T) {
	page := s.open(t, logtest.Path(t, etcdStalls))
	whole := page.text("#range")
	page.press(".finding > span a", kb.Enter)
	assert.Equal(t, "05:30:25 to 05:31:00 UTC", page.text("#range"), "the first finding, with a tenth of it on either side")
	page.do(chromedp.KeyEvent("+" + kb.ArrowLeft))
	assert.Equal(t, "05:30:29 to 05:30:47 UTC", page.text("#range"))
	page.do(chromedp.KeyEvent("0"))
	assert.Equal(t, whole, page.text("#range"))

	page.press("#requests th button", kb.Enter)
	assert.IsNonDecreasing(t, page.texts("#requests td:first-child"))
	page.press("#requests a", kb.Enter)
	assert.NotEmpty(t, page.texts("#waterfall li"))
	page.do(chromedp.KeyEvent(kb.Escape))
	assert.Empty(t, page.texts("#waterfall li"))
	assert.True(t, evaluate[bool](page, `document.activeElement === document.querySelector('#requests a')`))
	page.press("#requests .more", kb.Enter)
	assert.Equal(t, 66, page.count("#requests tbody tr"))
}

func (s *suite) pointer(t *testing.T) {
	page := s.open(t, logtest.Path(t, etcdStalls))
	x, y := page.centre("#chart .band")
	page.do(
		chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, x-40, y, chromedp.ButtonLeft),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x+80, y, chromedp.ButtonLeft),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, x+80, y, chromedp.ButtonLeft))
	assert.Equal(t, "63 of 66", page.text("#requests .count"))
	page.do(chromedp.MouseClickXY(page.centre("#chart .request:last-of-type .shape")))
	assert.Contains(t, page.texts("#facts code"), "1a4a1bd44c164d078af216639d908ed1", "the slowest request")
}

func (s *suite) markupStaysText(t *testing.T) {
	const markup = `</script><img src=x onerror=window.pwned=1>`
	log := bytes.ReplaceAll(logtest.Read(t, etcdStalls), []byte("instance,user-agent:kubelet"), []byte("instance,user-agent:"+markup))
	log = fmt.Appendf(log, "\nE0721 05:36:00.000000       1 x.go:1] %s\n", markup)
	page := s.open(t, "--resource", "service.instance.id=a"+markup[2:], logtest.Write(t, t.TempDir(), "apiserver.log", log))

	page.filter("onerror")
	assert.Contains(t, page.texts("#records td"), markup)
	page.click("#requests a")
	assert.Contains(t, page.texts("#attributes dd"), markup+"/v1.28.13 (linux/amd64) kubernetes/024ab2a")
	page.visit("")
	page.click("#findings .more")
	assert.Contains(t, page.text("#findings"), markup)
	assert.Contains(t, page.texts("#grids td"), markup)
	assert.Contains(t, page.text("#scope"), markup[2:])

	page.visit("show=" + markup + "&open=" + markup + "&from=" + markup + "&sort=" + markup)
	assert.Equal(t, "Not on this page", page.text("#detail-title"))
	assert.Empty(t, page.texts("#detail code"), "only an ID goes into a command")
	assert.True(t, evaluate[bool](page, `document.images.length === 0 && document.scripts.length === 2 && !('pwned' in window)`))
}

func (s *suite) calls(t *testing.T) {
	page := s.open(t, logtest.Path(t, "shapes/flat-webhook-zeroed-seconds.log"))
	assert.Empty(t, page.texts("#operations"), "the call has its request")
	page.click("#requests a")
	assert.Equal(t, "Call mutating webhookpods.example.com, separate block", page.text("#waterfall li:last-child .name"))

	page = s.open(t, logtest.Path(t, "cases/call-without-request.log"))
	assert.Equal(t, lists{"operations": 2}, page.listed())
	assert.Equal(t, 2, page.count("#chart .operation"))
	page.click("#operations a")
	assert.Equal(t, "Call mutating webhookinject.sidecar.example.com", page.text("#waterfall .name"))
	assert.Contains(t, page.texts("#attributes dd"), "sidecar-injector")
}

func (s *suite) colours(t *testing.T) {
	page := s.open(t, logtest.Path(t, etcdStalls))
	const shape = `document.querySelector('#chart [data-cause=storage] .shape')`
	assert.Equal(t, "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0", evaluate[string](page, shape+`.getAttribute('d')`))
	for scheme, colour := range map[string]string{"light": "#0072b2", "dark": "#56b4e9"} {
		_, err := chromedp.Call(page.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		require.NoError(t, err)
		var r, g, b int
		_, err = fmt.Sscanf(evaluate[string](page, `getComputedStyle(`+shape+`).fill`), "rgb(%d, %d, %d)", &r, &g, &b)
		require.NoError(t, err)
		assert.Equal(t, colour, fmt.Sprintf("#%02x%02x%02x", r, g, b))
	}
}

func (s *suite) nothingWrong(t *testing.T) {
	page := s.open(t, logtest.Path(t, "captured/v1.31-silent/apiserver.log.gz"))
	page.click("#findings .more")
	assert.Contains(t, page.text("#findings"), "--vmodule=trace=2")
	assert.NotEmpty(t, page.texts("#chart .mark"))
	assert.Empty(t, page.texts("#requests"))

	page = s.open(t, logtest.Write(t, t.TempDir(), "empty.log", nil))
	assert.Contains(t, page.text("h1"), "Found nothing")
	assert.Contains(t, page.text("#amount"), "0 lines in ")

	page = s.open(t, logtest.Write(t, t.TempDir(), "healthy.log", []byte(
		"I0721 05:00:00.000000       1 server.go:148] Version: v1.28.13\n"+
			"I0721 06:30:00.000000       1 controller.go:624] quota admission added evaluator for: pods\n")))
	assert.Contains(t, page.text("h1"), "Found nothing wrong")
	assert.Equal(t, "2 lines in 1 file, with 0 Trace blocks, 0 slow requests and 1 record", page.text("#amount"))
	assert.Equal(t, []string{"kube-apiserver", "v1.28.13", "05:00:00 to 06:30:00 UTC"}, page.texts("#servers td")[1:4])
}
