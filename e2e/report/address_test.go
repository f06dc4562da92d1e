package report_test

import (
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func (s *suite) address(t *testing.T) {
	page := s.open(t, logtest.Path(t, etcdStalls))
	type view struct {
		title, timeRange string
		rows, detail     []string
	}
	current := func() view {
		return view{page.title(), page.text("#range"), page.texts(".list td"), page.texts("#facts dd")}
	}
	views := []view{current()}
	for _, step := range []func(){
		func() { page.click(".finding > span a") },
		func() { page.press("#chart", "+"+kb.ArrowLeft) },
		func() { page.press("#filter", "kube-vip") },
		func() { page.click("#requests th button") },
		func() { page.click("#requests a") },
	} {
		step()
		require.NotEqual(t, views[len(views)-1], current())
		views = append(views, current())
	}
	assert.Contains(t, views[0].title, "etcd-stalls.log · 2026-07-21 05:23")
	assert.Contains(t, views[1].title, "7 times")
	assert.Regexp(t, `^\w+ leases [0-9a-f]{8} `, views[5].title)

	page.do(chromedp.Reload())
	assert.Equal(t, views[5], current(), "after a reload")
	for i := 4; i >= 0; i-- {
		page.travel(-1)
		assert.Equal(t, views[i], current(), "back at step %d", i)
	}
	page.travel(5)
	assert.Equal(t, views[5], current())

	page.visit("open=" + auditID)
	assert.Contains(t, page.texts("#facts code"), traceID)
}

func (s *suite) copying(t *testing.T) {
	page := s.open(t, logtest.Path(t, etcdStalls))
	_, err := chromedp.CallBrowser(page.ctx, browser.SetPermission, browser.SetPermissionParams{
		Permission: &browser.PermissionDescriptor{Name: "clipboard-read"}, Setting: browser.PermissionSettingGranted,
	})
	require.NoError(t, err)
	page.visit("open=" + traceID)
	for range 10 {
		if evaluate[string](page, `document.activeElement.ariaLabel ?? ''`) != "Copy the trace ID" {
			page.do(chromedp.KeyEvent(kb.Tab))
		}
	}
	page.do(chromedp.KeyEvent(kb.Enter))
	assert.Equal(t, traceID, page.await(`navigator.clipboard.readText()`))
}
