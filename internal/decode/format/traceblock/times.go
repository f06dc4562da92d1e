package traceblock

import (
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

const (
	totalLabel = ") (total time: "
	// maxTimesLen bounds the search for the times at the end of a header.
	maxTimesLen = 128
)

// times is the end of a header: "(START) (total time: DURATION):".
type times struct {
	// at is the offset of the first parenthesis.
	at      int
	started scan.DateTime
	total   time.Duration
	old     bool
}

func readTimes(header string) (t times, ok bool) {
	if header, ok = strings.CutSuffix(header, "):"); !ok {
		return t, false
	}
	base := max(0, len(header)-maxTimesLen)
	s := header[base:]
	totalAt := strings.LastIndex(s, totalLabel)
	if totalAt < 0 {
		return t, false
	}
	startAt := strings.LastIndexByte(s[:totalAt], '(')
	if t.total, ok = parseDuration(s[totalAt+len(totalLabel):]); !ok || startAt < 0 || t.total < 0 {
		return t, false
	}
	t.at, s = base+startAt, s[startAt+1:totalAt]
	if s, t.old = strings.CutPrefix(s, "started: "); t.old {
		t.started, _ = scan.ReadDateTime(s)
	} else {
		t.started.Wall = readStart(s)
	}
	return t, isPlausible(t.started.Wall)
}

// isPlausible allows 1970, when a node without a battery starts. OTLP cannot say anything earlier.
func isPlausible(start time.Time) bool {
	year := start.Year()
	return year >= 1970 && year <= 2200
}

// readStart reads 02-Jan-2006 15:04:05.000, or returns the zero time.
func readStart(s string) time.Time {
	const dateLen, monthNames = len("02-Jan-2006 "), "JanFebMarAprMayJunJulAugSepOctNovDec"
	if len(s) < dateLen {
		return time.Time{}
	}
	day, month := scan.Pair(s, 0), strings.Index(monthNames, s[3:6])
	year, _ := scan.Number(s[7:11])
	clock, n := scan.Clock(s[dateLen:])
	if day < 1 || month%3 != 0 || n == 0 {
		return time.Time{}
	}
	return klog.Stamp{Month: time.Month(month/3 + 1), Day: day, Clock: clock}.In(int(year))
}

func parseDuration(s string) (time.Duration, bool) {
	d, ok := parseSimpleDuration(s)
	if !ok {
		var err error
		d, err = time.ParseDuration(s)
		ok = err == nil
	}
	return d, ok && d.Abs() <= maxDuration
}

// parseSimpleDuration is the quick way for "1.5s" and "500.25ms", of which every block has three.
func parseSimpleDuration(s string) (time.Duration, bool) {
	whole, n := scan.Number(s)
	if n == 0 || n > 9 {
		return 0, false
	}
	billionths, digits := int64(0), 0
	if s = s[n:]; strings.HasPrefix(s, ".") {
		billionths, digits = scan.Fraction(s[1:])
		s = s[1+digits:]
	}
	d := time.Duration(whole)*time.Second + time.Duration(billionths)
	if s == "ms" {
		return d / 1000, digits <= 6
	}
	return d, s == "s" && digits <= 9
}
