package report_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

// writeBlock writes the block of a read that waited on storage for all its time.
func writeBlock(log *bytes.Buffer, n int, start time.Time, took time.Duration, fields string) {
	end := start.Add(took)
	fmt.Fprintf(log, `I%[2]s       1 trace.go:236] Trace[%[1]d]: "Get" audit-id:%08[1]x-0000-4000-8000-000000000000,url:/api/v1/namespaces/a/pods/pod-%[1]d,%[7]s (%[3]s) (total time: %[4]dms):
Trace[%[1]d]: ---"About to write a response" %[4]dms (%[5]s)
Trace[%[1]d]: [%[6]s] [%[6]s] END
`, n, end.Format("0102 15:04:05.000000"), start.Format("02-Jan-2006 15:04:05.000"), took.Milliseconds(), end.Format("15:04:05.000"), took, fields)
}

// largeLog puts 25,000 lone stalls behind etcdStalls. Each of their requests is slower than any of
// its 63, and each stall is longer than any of its 7, but its episode is still the worst.
func (s *suite) largeLog(t *testing.T) {
	log := bytes.NewBuffer(append(logtest.Read(t, etcdStalls), '\n'))
	for i := range 100_000 {
		stall := i / 4
		start := time.Date(2026, time.July, 22, 0, 0, 0, 0, time.UTC).Add(time.Duration(stall) * 2 * time.Minute)
		// The later stalls are the shorter, so that the longest end early.
		writeBlock(log, i+1, start, time.Duration(9000-stall/5)*time.Millisecond, fmt.Sprint("user-agent:client-", i))
	}
	path := logtest.Write(t, t.TempDir(), "apiserver.log", log.Bytes())
	page := s.open(t, path)
	assert.Contains(t, page.text("#capped"), "3,000 of 100,066 requests")
	assert.Contains(t, strings.Join(page.texts("#grids p"), " "), "counts may be too low")
	// The size of the page is what keeps it quick, and unlike time it does not depend on the machine.
	assert.Less(t, evaluate[int](page, `document.querySelectorAll('*').length`), 15_000)
	t.Logf("loaded in %.0f ms", evaluate[float64](page, `performance.getEntriesByType('navigation')[0].loadEventStart`))

	assert.Greater(t, evaluate[float64](page, `Math.max(...[...document.querySelectorAll('#chart .band')].map(e => e.getBBox().x)) /
		document.getElementById('chart').viewBox.baseVal.width`), 0.95, "the bands reach the end of the log")

	page.clickIn(".incident", "31 requests waited", "a")
	assert.Equal(t, [2]int{31, 3}, [2]int{page.listed()["requests"], page.listed()["stalls"]})
	assert.Equal(t, 3, page.count("#chart .band"))
	assert.Empty(t, page.texts("#chosen code"))

	page.visit("show=finding-1")
	assert.Contains(t, page.text("#chosen .contents"), "this page holds only", "the lesser stalls are too many")
	page.visit("show=incident-900")
	assert.Contains(t, page.text("#chosen .contents"), "this page holds only")
	assert.Contains(t, s.run(t, page.text("#chosen code"), path), "4 slow requests")

	const missing = "0000c351000040008000000000000000"
	page.visit("open=" + missing)
	assert.Equal(t, "klogtrace show "+missing+" LOG...", page.text("#detail code"))
	assert.Contains(t, s.run(t, page.text("#detail code"), path), "pod-50001")
}

// run runs a command that the page gives, and returns its output.
func (s *suite) run(t *testing.T, line, log string) string {
	t.Helper()
	args := strings.Fields(line)
	command := exec.Command(s.program, append(args[1:len(args)-1], log)...)
	command.Dir = t.TempDir()
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func (s *suite) size(t *testing.T) {
	var log bytes.Buffer
	var fields []string
	for i := range 24 {
		fields = append(fields, fmt.Sprintf("field%d:%s", i, strings.Repeat("<", 500)))
	}
	for i := range 2000 {
		start := time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(i) * 10 * time.Second)
		writeBlock(&log, i+1, start, time.Second, "user-agent:"+strings.Repeat("<", 500)+","+strings.Join(fields, ","))
		fmt.Fprintf(&log, "E%s       1 x.go:1] %s\n", start.Add(2*time.Second).Format("0102 15:04:05.000000"), strings.Repeat("<", 2000))
	}
	page := s.open(t, logtest.Write(t, t.TempDir(), "apiserver.log", log.Bytes()))
	file, err := os.Stat(page.path)
	require.NoError(t, err)
	assert.LessOrEqual(t, file.Size(), int64(20_000_000))
	assert.Contains(t, page.text("#capped"), "of 2,000 requests")
	assert.Contains(t, page.text("#capped"), "cut short")
	assert.Greater(t, page.listed()["requests"], 100)
}
