package report_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

// firefoxSettings let Firefox choose its port, and keep it off the network.
const firefoxSettings = `user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("datareporting.healthreport.uploadEnabled", false);
user_pref("datareporting.usage.uploadEnabled", false);
user_pref("toolkit.telemetry.enabled", false);
user_pref("app.normandy.enabled", false);
`

// marionette drives Firefox by its own protocol, in which a message is its length, a colon and JSON.
type marionette struct {
	t    *testing.T
	conn net.Conn
	in   *bufio.Reader
}

func startFirefox(t *testing.T) *marionette {
	t.Helper()
	profile := t.TempDir()
	logtest.Write(t, profile, "user.js", []byte(firefoxSettings))
	command := exec.Command(findBrowser(t, "firefox-esr", "firefox"), "--headless", "--marionette", "--no-remote", "--profile", profile, "about:blank")
	command.Env = append(os.Environ(), "HOME="+profile, "MOZ_CRASHREPORTER_DISABLE=1")
	require.NoError(t, command.Start())
	t.Cleanup(func() {
		defer time.AfterFunc(patience/4, func() { _ = command.Process.Kill() }).Stop()
		_ = command.Wait()
	})

	m := &marionette{t: t}
	require.Eventually(t, func() bool {
		port, err := os.ReadFile(filepath.Join(profile, "MarionetteActivePort"))
		if err == nil {
			m.conn, err = net.Dial("tcp", "127.0.0.1:"+strings.TrimSpace(string(port)))
		}
		return err == nil
	}, patience, 100*time.Millisecond)
	require.NoError(t, m.conn.SetDeadline(time.Now().Add(patience)))
	m.in = bufio.NewReader(m.conn)
	m.read() // Its greeting.
	m.call("WebDriver:NewSession", map[string]any{})
	t.Cleanup(func() {
		m.call("Marionette:Quit", map[string]any{})
		_ = m.conn.Close()
	})
	return m
}

func (m *marionette) read() []byte {
	m.t.Helper()
	var length int
	_, err := fmt.Fscanf(m.in, "%d:", &length)
	require.NoError(m.t, err)
	message := make([]byte, length)
	_, err = io.ReadFull(m.in, message)
	require.NoError(m.t, err)
	return message
}

func (m *marionette) call(command string, parameters map[string]any) any {
	m.t.Helper()
	request, err := json.Marshal([]any{0, 1, command, parameters})
	require.NoError(m.t, err)
	_, err = fmt.Fprintf(m.conn, "%d:%s", len(request), request)
	require.NoError(m.t, err)
	var kind, id int
	var failure, result map[string]any
	require.NoError(m.t, json.Unmarshal(m.read(), &[]any{&kind, &id, &failure, &result}))
	require.Empty(m.t, failure, "%s %v", command, parameters)
	return result["value"]
}

// on gives a command to the first element that matches.
func (m *marionette) on(selector, command string, parameters map[string]any) any {
	m.t.Helper()
	for _, id := range m.call("WebDriver:FindElement", map[string]any{"using": "css selector", "value": selector}).(map[string]any) {
		parameters["id"] = id
	}
	return m.call(command, parameters)
}

func (m *marionette) click(selector string) {
	m.t.Helper()
	m.on(selector, "WebDriver:ElementClick", map[string]any{})
}

func (m *marionette) text(selector string) string {
	m.t.Helper()
	return m.on(selector, "WebDriver:GetElementText", map[string]any{}).(string)
}

// firefox goes the way of a reader: from an incident to its line and its request, and on to one server and to the traffic.
func (s *suite) firefox(t *testing.T) {
	_, address := s.write(t, logtest.Path(t, threeMembers))
	page := startFirefox(t)
	page.call("WebDriver:Navigate", map[string]any{"url": address})
	assert.Contains(t, page.text("h1"), "Storage stalled")
	assert.Equal(t, "22px", page.on("h1", "WebDriver:GetElementCSSValue", map[string]any{"propertyName": "font-size"}), "the policy allows the style")
	whole := page.text("[data-by=user] tbody tr")

	page.click("[data-track='etcd-1.log'][data-severity=critical] rect")
	assert.Contains(t, page.text("#chosen h3"), "to sync")
	assert.NotEqual(t, whole, page.text("[data-by=user] tbody tr"))
	page.click("#chosen .lines a")
	assert.Contains(t, page.text("#facts"), "slow fdatasync")
	page.click("#close")
	page.click("#requests a")
	assert.Contains(t, page.text("#waterfall"), "from the audit log")
	page.call("WebDriver:Back", map[string]any{})
	assert.Empty(t, page.text("#detail"))

	page.click("#server option[value*='etcd-3']")
	assert.Contains(t, page.text("#scope"), "etcd-3.log")
	page.on("#filter", "WebDriver:ElementSendKeys", map[string]any{"text": "slow fdatasync"})
	assert.Contains(t, page.text("#operations tbody tr"), "etcd-3.log.gz:")
}
