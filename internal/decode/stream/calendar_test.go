package stream_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

func errorAt(header string) string { return "E" + header + ".000000 1 a.go:1] boom" }

func blockAt(header, start string, seconds int) string {
	return fmt.Sprintf("I%s.000000 1 trace.go:1] Trace[1]: \"R\" (%s.000) (total time: %d000ms):\nTrace[1]: [%[3]ds] [%[3]ds] END", header, start, seconds)
}

// The clock stands at 2026-12-26.
func TestYearAndZone(t *testing.T) {
	berlin := stream.Settings{Timezone: "Europe/Berlin", Year: 2025}
	for name, c := range map[string]struct {
		settings stream.Settings
		lines    []string
		// want holds the starts of the spans, then the times of the records.
		want []string
	}{
		"the latest year that is not in the future": {
			lines: []string{errorAt("1231 23:59:59"), errorAt("0101 00:00:01")}, want: []string{"2025-12-31 23:59:59", "2026-01-01 00:00:01"},
		},
		"29 February": {lines: []string{errorAt("0229 12:00:00")}, want: []string{"2024-02-29 12:00:00"}},
		"the setting, across New Year": {
			stream.Settings{Year: 2019},
			[]string{errorAt("1231 23:59:59"), errorAt("0101 00:00:01"), errorAt("1231 23:59:59")},
			[]string{"2019-12-31 23:59:59", "2020-01-01 00:00:01", "2019-12-31 23:59:59"},
		},
		"a block across New Year": {
			lines: []string{blockAt("0101 00:00:01", "31-Dec-2021 23:59:59", 2), errorAt("0101 00:00:02")},
			want:  []string{"2021-12-31 23:59:59", "2022-01-01 00:00:02"},
		},
		"New Year among dropped lines": {
			lines: []string{blockAt("1130 10:00:01", "30-Nov-2021 10:00:00", 1), "I0101 00:00:00.000000 1 a.go:1] x", errorAt("0901 00:00:00")},
			want:  []string{"2021-11-30 10:00:00", "2022-09-01 00:00:00"},
		},
		"a wrapper that is in the next year": {
			lines: []string{"2023-01-01T04:59:59.1Z " + errorAt("1231 23:59:59")}, want: []string{"2023-01-01 04:59:59"},
		},
		"the zone from a wrapper": {
			lines: []string{"2025-03-10T06:15:00.2Z " + strings.ReplaceAll(blockAt("0310 12:00:00", "10-Mar-2025 11:59:58", 2), "\n", "\n2025-03-10T06:15:00.2Z ")},
			want:  []string{"2025-03-10 06:14:58"},
		},
		"a late wrapper is no zone": {lines: []string{"2025-03-10T12:16:00Z " + errorAt("0310 12:00:00")}, want: []string{"2025-03-10 12:00:00"}},
		"nor does it undo one": {
			lines: []string{"2025-03-10T12:00:00Z " + errorAt("0310 12:00:00"), "2025-03-10T12:30:01Z " + errorAt("0310 12:00:01")},
			want:  []string{"2025-03-10 12:00:00", "2025-03-10 12:00:01"},
		},
		"another source's block": {
			lines: []string{blockAt("0310 10:00:01", "10-Mar-2021 10:00:00", 1), "==> kubelet <==", errorAt("0601 00:00:00")},
			want:  []string{"2021-03-10 10:00:00", "2021-06-01 00:00:00"},
		},
		"the setting over a wrapper": {
			stream.Settings{Timezone: "+02:00"}, []string{"2025-03-10T12:00:00Z " + errorAt("0310 12:00:00")}, []string{"2025-03-10 10:00:00"},
		},
		"the zone from an old header": {
			lines: []string{`I0308 08:48:17.000000 1 trace.go:76] Trace[1]: "R" (started: 2019-03-08 08:48:13 +0800 CST m=+9.8) (total time: 4s):`, errorAt("0308 08:48:18")},
			want:  []string{"2019-03-08 00:48:13", "2019-03-08 00:48:18"},
		},
		"the hour that comes twice": {
			berlin,
			[]string{errorAt("1026 02:10:00"), "I1026 02:59:00.000000 1 a.go:1] x", "I1026 02:01:00.000000 1 a.go:1] x", errorAt("1026 02:20:00"), errorAt("1026 03:00:00")},
			[]string{"2025-10-26 00:10:00", "2025-10-26 01:20:00", "2025-10-26 02:00:00"},
		},
		"a block while the clocks go back":    {berlin, []string{blockAt("1026 02:00:01", "26-Oct-2025 02:59:59", 2)}, []string{"2025-10-26 00:59:59"}},
		"a block while the clocks go forward": {berlin, []string{blockAt("0330 03:00:01", "30-Mar-2025 01:59:59", 2)}, []string{"2025-03-30 00:59:59"}},
	} {
		r := logtest.Of(logtest.Output(t, c.settings, []byte(strings.Join(c.lines, "\n"))))
		var got []string
		for _, span := range r.Spans {
			got = append(got, stamp(span.Start))
		}
		for _, record := range r.Records {
			got = append(got, stamp(record.Time))
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestJSONShowsItsZone(t *testing.T) {
	// The block prints 13:51:58.382, and its ts is 08:21:58.918 UTC.
	assert.Equal(t, "2026-12-25 08:21:58.382", stamp(sample(t, "captured/v1.29-json-kolkata/apiserver.log.gz").Spans[0].Start))
}
