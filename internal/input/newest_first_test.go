package input

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

func reversed(parts []string) []string {
	parts = slices.Clone(parts)
	slices.Reverse(parts)
	return parts
}

func linesOf(log string) []string { return slices.Collect(strings.Lines(log)) }

// requireSameReading compares all that diagnosis gets of two forms of one log.
func requireSameReading(t *testing.T, want, got string) {
	t.Helper()
	dir := t.TempDir()
	readAll := func(log string) (c *collector, served []model.Interval) {
		c = newCollector(t)
		c.Options.CountRequests, c.Options.Year = true, 2026
		assert.Empty(t, c.read(t, logtest.Write(t, dir, "a.log", []byte(log))).Problems)
		for _, batch := range c.batches {
			for _, request := range batch.Served {
				served = append(served, request.Interval)
			}
		}
		return c, served
	}
	a, servedA := readAll(want)
	b, servedB := readAll(got)
	require.NotEmpty(t, a.coverage())
	logtest.RequireSameContent(t, logtest.Of(a.batches...), logtest.Of(b.batches...))
	assert.Equal(t, a.messages(), b.messages())
	assert.True(t, slices.Equal(servedA, servedB), "the same requests in the same order")
	assert.Equal(t, a.coverage(), b.coverage())
	assert.Equal(t, a.warnings, b.warnings)
}

func TestAnAuditLogThatIsNewestFirst(t *testing.T) {
	var events []string
	for i := range 500 {
		events = append(events, auditAt(i*300-i%7/6*400)) // Some are written a little late.
	}
	newestFirst := reversed(events)
	asCSV := func(header []string, row func(i int, event string) []string) string {
		var out bytes.Buffer
		rows := [][]string{header}
		for i, event := range newestFirst {
			rows = append(rows, row(len(events)-i, strings.TrimSpace(event)))
		}
		require.NoError(t, csv.NewWriter(&out).WriteAll(rows))
		return out.String()
	}
	var records strings.Builder
	for _, event := range newestFirst {
		require.NoError(t, json.NewEncoder(&records).Encode(object{"message": event}))
	}
	array := "[" + strings.ReplaceAll(strings.Join(newestFirst, ","), "\n", "") + "]"
	for name, saved := range map[string]string{
		"lines":                   strings.Join(newestFirst, ""),
		"without a last new line": strings.TrimSpace(strings.Join(newestFirst, "")),
		"an array":                array,
		"indented":                indent(t, array),
		"through jq":              indent(t, strings.Join(newestFirst, "")),
		"in quotes":               quoteLines(t, strings.Join(newestFirst, "")),
		"a shipper's lines":       records.String(),
		"CSV of the text alone":   asCSV([]string{"message"}, func(_ int, event string) []string { return []string{event} }),
		"CSV with spoiled times":  asCSV([]string{"time", "message"}, func(_ int, event string) []string { return []string{"####", event} }),
		"CSV with unknown columns": asCSV([]string{"When", "What"}, func(i int, event string) []string {
			return []string{logtest.At(i * 300).Format("2006-01-02T15:04:05Z"), event}
		}),
		"CSV with whole minutes": asCSV([]string{"time", "message"}, func(i int, event string) []string {
			return []string{logtest.At(i * 300).Format("2006-01-02 15:04:00"), event}
		}),
	} {
		t.Run(name, func(t *testing.T) { requireSameReading(t, strings.Join(events, ""), saved) })
	}
}

func TestALogThatIsNewestFirst(t *testing.T) {
	var entries []string
	for i := range 200 {
		entries = append(entries, logtest.SlowGet(i, i*700, i*700+600), errorAt(i*700+650, "the answer was:")+"\tits second line\n")
	}
	log := strings.Join(entries, "")
	journal := func(layout string) (lines []string) {
		for i, entry := range entries {
			for line := range strings.Lines(entry) {
				lines = append(lines, logtest.At(i/2*700+650).Format(layout)+" cp k3s[9]: "+line)
			}
		}
		return lines
	}
	var etcd, long []string
	for i := range 100 {
		etcd = append(etcd, fmt.Sprintf(`{"level":"warn","ts":%q,"caller":"wal/wal.go:805","msg":"slow fdatasync","took":"1.1s"}`+"\n", logtest.At(i*20_000).Format("2006-01-02T15:04:05.000Z")))
	}
	var k3s []string
	for i := range 5 {
		at := logtest.At(i * 20_000)
		k3s = append(k3s,
			fmt.Sprintf("%s cp k3s[%d]: time=%q level=fatal msg=\"no way\"\n", at.Format(time.Stamp), i+1, at.Format(time.RFC3339)),
			at.Format(time.Stamp)+" cp systemd[1]: k3s.service: Main process exited, code=exited, status=1/FAILURE\n")
	}
	for i := range 4500 { // More than is held in memory.
		long = append(long, logtest.Block(i, i*1000, i*1000+600, `"R" pad:`+strings.Repeat("x", 700), logtest.Step("s", i*1000, i*1000+600)))
	}
	for name, parts := range map[string][]string{
		"line by line": linesOf(log), "entry by entry": entries, "one block": linesOf(entries[0]), "etcd": etcd, "k3s without klog": k3s,
		"journalctl -r": journal("Jan 02 15:04:05"), "journalctl -r -o short-iso": journal("2006-01-02T15:04:05-0700"),
		"a long one, entry by entry": long,
	} {
		t.Run(name, func(t *testing.T) { requireSameReading(t, strings.Join(parts, ""), strings.Join(reversed(parts), "")) })
	}
}

func TestLinesKeepTheirNumbersInALogThatIsNewestFirst(t *testing.T) {
	log := errorAt(4000, "d") + "Trace[7]: [1s] [1s] END\n" + errorAt(3000, "c") + errorAt(2000, "b") + errorAt(1000, "a")
	_, result := read(t, strings.NewReader(log))
	assert.Equal(t, int64(2), result.Stats.Where.Headless.Line)
}
