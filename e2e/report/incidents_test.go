package report_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

// wholeRun has the logs of an API server, its audit log, etcd and two controllers.
const wholeRun = "incidents/v1.29-default/logs"

func (s *suite) severalLogsOfARequest(t *testing.T) {
	page := s.open(t, logtest.Path(t, wholeRun))
	assert.Subset(t, page.texts("#requests th"), []string{"Status", "User"})
	page.filter("alice@example.com 200 configmaps")
	assert.Equal(t, []string{"200", "alice@example.com"}, []string{page.text("#requests td[data-key=status]"), page.text("#requests td[data-key=user]")})

	page.click("#requests a")
	assert.Equal(t, []string{"from the block", "from the audit log"}, page.texts("#waterfall .root small"))
	assert.NotEmpty(t, page.texts("#waterfall .bar.estimated"))
	assert.Contains(t, page.texts("#facts dt"), "Incident")
	page.visit("filter=" + page.text("#facts code"))
	assert.Equal(t, 1, page.listed()["requests"], "it is listed once")
}

func (s *suite) auditLogOfAServer(t *testing.T) {
	page := s.open(t, logtest.Path(t, wholeRun))
	assert.NotContains(t, page.text("#server"), "audit.log")
	assert.Contains(t, page.text("#servers"), "audit.log of apiserver.log")
	assert.NotEqual(t, "warning", page.text("#records td[data-key=what]"), "etcd's notices do not come first")

	page.press("#server", "apiserver")
	page.click("#findings .more")
	page.clickIn(".finding", "got the status 429", "> span a")
	assert.Equal(t, 46, page.listed()["records"])
	assert.Equal(t, []string{"apiserver.log"}, slices.Compact(page.texts("#records td[data-key=server]")))

	page.clickIn(".finding", "57 requests failed with a status of 5xx", "> span a")
	assert.Equal(t, 57, page.listed()["records"])
	assert.NotEmpty(t, page.texts("#requests tbody tr"), "the slow ones of them")
}

// incidents compares the page with what --json says of each incident.
func (s *suite) incidents(t *testing.T) {
	logs := logtest.Path(t, wholeRun)
	output, err := exec.Command(s.program, "report", "--json", logs).Output()
	require.NoError(t, err)
	var report struct {
		Incidents []struct {
			Kind, Title     string
			First           time.Time
			Count, Requests int
		}
		Chronology []struct {
			Text      string
			Incidents []int
		}
	}
	require.NoError(t, json.Unmarshal(output, &report))
	require.Greater(t, len(report.Incidents), 20)

	page := s.open(t, logs)
	starts := page.texts(".incident b")
	require.Len(t, starts, len(report.Incidents))
	assert.IsNonDecreasing(t, starts)
	assert.Equal(t, len(starts), page.count("#chart .incident-bar"))
	for i, incident := range report.Incidents {
		assert.Equal(t, incident.First.Format(time.TimeOnly), starts[i])
		page.click(fmt.Sprintf(".incident:nth-child(%d) a", i+1))
		assert.Equal(t, incident.Title, page.text("#chosen h3"))
		switch listed := page.listed(); incident.Kind {
		case "storage_stall":
			assert.Equal(t, [2]int{incident.Count, incident.Requests}, [2]int{listed["stalls"], listed["requests"]}, incident.Title)
		case "server_paused":
			assert.Equal(t, incident.Requests, listed["requests"], incident.Title)
		case "heavy_client": // It counts fast requests too.
			assert.NotEmpty(t, page.texts("#requests tbody tr"))
		default:
			assert.Equal(t, incident.Count, cmp.Or(listed["records"], listed["requests"], listed["operations"]), incident.Title)
		}
	}

	first := page.texts(".step")
	assert.Len(t, first, 6)
	assert.Contains(t, strings.Join(first, "\n"), "out of space", "the step of the verdict")
	assert.Equal(t, 6, page.count(".step[data-severity=critical]"), "and the gravest others")
	page.click("#chronology .more")
	require.Equal(t, len(report.Chronology), page.count(".step"))
	step := report.Chronology[1]
	assert.True(t, strings.HasSuffix(page.texts(".step")[1], step.Text))
	page.click(".step:nth-child(2) a")
	assert.Equal(t, report.Incidents[step.Incidents[0]].Title, page.text("#chosen h3"))

	page.clickIn(".incident", "kube-scheduler lost", "a")
	page.click("#chosen .relatives a")
	assert.Contains(t, page.text("#chosen h3"), "Storage stalled")
	assert.Contains(t, page.text("#chosen .relatives"), "kube-scheduler lost")

	page.clickIn(".incident", "to sync", "a")
	assert.Contains(t, page.text("#operations td.name"), "fdatasync", "a stall comes with its reason")
}

func (s *suite) recurring(t *testing.T) {
	var log strings.Builder
	for i := range 4 {
		log.WriteString(logtest.Stalled(10*i+1, 3, time.Duration(i)*30*time.Minute, 3*time.Second) + "\n")
	}
	path := filepath.Join(t.TempDir(), "apiserver.log")
	require.NoError(t, os.WriteFile(path, []byte(log.String()), 0o600))
	page := s.open(t, path)
	assert.Contains(t, page.text("#verdict"), "every 30 min")
	assert.Contains(t, page.text("#recurring"), "4 times, every 30 min")
}
