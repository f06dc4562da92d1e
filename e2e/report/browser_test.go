// Package report_test opens the page of klogtrace report in a real Chromium and a real Firefox.
package report_test

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

// patience bounds one page. It is long, because only a failing test uses it up.
const patience = 2 * time.Minute

// suite is one build of the command and one browser.
type suite struct {
	program string
	browser context.Context
}

func newSuite(t *testing.T) *suite {
	t.Helper()
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(findBrowser(t, "chromium", "chromium-browser", "google-chrome")), chromedp.WSURLReadTimeout(patience), chromedp.WindowSize(1280, 1400), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		// Scroll bars take room, as they do on most desktops.
		chromedp.Flag("hide-scrollbars", false),
		// Chromium refuses to start its sandbox as root.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	})
	s := &suite{program: filepath.Join(t.TempDir(), "klogtrace")}
	build := exec.Command("go", "build", "-o", s.program, "./cmd/klogtrace")
	build.Dir = filepath.Dir(logtest.Path(t, ""))
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)

	allocator, stop := chromedp.NewExecAllocator(t.Context(), options...)
	t.Cleanup(stop)
	s.browser, stop = chromedp.NewContext(allocator)
	t.Cleanup(stop)
	require.NoError(t, chromedp.Do(s.browser))
	return s
}

func findBrowser(t *testing.T, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	require.NotEqual(t, "true", os.Getenv("CI"), "%s is not on PATH", names[0])
	t.Skipf("%s is not on PATH", names[0])
	return ""
}

// tab is an open page.
type tab struct {
	t   *testing.T
	ctx context.Context
	// path is the page's file.
	path string
}

// write writes the page for those arguments.
func (s *suite) write(t *testing.T, args ...string) (path, address string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "report.html")
	output, err := exec.Command(s.program, append([]string{"report", "--html", path}, args...)...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return path, (&url.URL{Scheme: "file", Path: path}).String()
}

// open writes the page for those arguments and loads it. The test fails if the
// page throws, breaks its own policy or asks for anything but itself.
func (s *suite) open(t *testing.T, args ...string) *tab {
	t.Helper()
	path, address := s.write(t, args...)

	ctx, stop := chromedp.NewContext(s.browser)
	t.Cleanup(stop)
	ctx, stop = context.WithTimeout(ctx, patience)
	t.Cleanup(stop)

	var mutex sync.Mutex
	var requested, complaints []string
	require.NoError(t, chromedp.Listen(ctx, func(event any) {
		mutex.Lock()
		defer mutex.Unlock()
		switch event := event.(type) {
		case *network.EventRequestWillBeSent:
			requested = append(requested, event.Request.URL)
		case *runtime.EventExceptionThrown:
			complaints = append(complaints, event.ExceptionDetails.Exception.Description)
		case *log.EventEntryAdded:
			complaints = append(complaints, event.Entry.Text)
		}
	}))
	t.Cleanup(func() {
		mutex.Lock()
		defer mutex.Unlock()
		assert.Equal(t, []string{address}, slices.Compact(requested))
		assert.Empty(t, complaints)
	})
	page := &tab{t, ctx, path}
	page.do(chromedp.Navigate(address))
	return page
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	require.NoError(p.t, chromedp.Do(p.ctx, steps...))
}

func evaluate[T any](p *tab, expression string) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression))
	require.NoError(p.t, err, expression)
	return value
}

// texts returns the text of each visible element that matches.
func (p *tab) texts(selector string) []string {
	p.t.Helper()
	return evaluate[[]string](p, "[...document.querySelectorAll(`"+selector+"`)].filter(e => e.checkVisibility()).map(e => e.textContent)")
}

func (p *tab) text(selector string) string {
	p.t.Helper()
	texts := p.texts(selector)
	require.NotEmpty(p.t, texts, selector)
	return texts[0]
}

// count returns how many visible elements match.
func (p *tab) count(selector string) int {
	p.t.Helper()
	return len(p.texts(selector))
}

// listed returns how many rows each visible list has, whether or not all are unfolded.
func (p *tab) listed() map[string]int {
	p.t.Helper()
	return evaluate[map[string]int](p, `Object.fromEntries([...document.querySelectorAll('.list')].filter(e => e.checkVisibility())
		.map(e => [e.id, parseInt(e.querySelector('.count').textContent.replaceAll(',', ''))]))`)
}

// centre scrolls to an element, and returns its middle.
func (p *tab) centre(selector string) (x, y float64) {
	p.t.Helper()
	at := evaluate[[]float64](p, "(e => { e.scrollIntoView({block: 'center'}); const b = e.getBoundingClientRect();"+
		"return [b.x + b.width / 2, b.y + b.height / 2] })(document.querySelector(`"+selector+"`))")
	return at[0], at[1]
}

// clickIn clicks the target inside the first element that matches and holds the text.
func (p *tab) clickIn(selector, text, target string) {
	p.t.Helper()
	evaluate[bool](p, "(document.querySelector('[data-test]')?.removeAttribute('data-test'), [...document.querySelectorAll(`"+selector+"`)]"+
		".find(e => e.textContent.includes(`"+text+"`)).toggleAttribute('data-test'))")
	p.click(strings.TrimSpace("[data-test] " + target))
}

// filter replaces the text of the filter, as a paste does.
func (p *tab) filter(text string) {
	p.t.Helper()
	p.do(chromedp.Focus(chromedp.CSS("#filter")), chromedp.KeyEvent("a", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	_, err := chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: text})
	require.NoError(p.t, err)
}

// visit loads the page anew, as a link with that state would.
func (p *tab) visit(state string) {
	p.t.Helper()
	evaluate[bool](p, "(history.replaceState(null, '', `#"+state+"`), true)")
	p.do(chromedp.Reload())
}

// travel goes back or forward in the history, and waits until the page has followed.
func (p *tab) travel(steps int) {
	p.t.Helper()
	p.await(fmt.Sprintf("new Promise(done => { addEventListener('popstate', () => done(''), {once: true}); history.go(%d) })", steps))
}

func (p *tab) await(promise string) string {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[string](promise, func(params *runtime.EvaluateParams) { params.AwaitPromise = new(true) }))
	require.NoError(p.t, err, promise)
	return value
}

func (p *tab) title() string {
	p.t.Helper()
	return evaluate[string](p, "document.title")
}

func (p *tab) click(selector string) {
	p.t.Helper()
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

// press gives an element the focus, and types.
func (p *tab) press(selector, keys string) {
	p.t.Helper()
	p.do(chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent(keys))
}
