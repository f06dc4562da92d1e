package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func skewsIn(r *jsonReport) (titles []string) {
	for _, f := range r.Findings {
		if f.Reason == "clock_skew" {
			titles = append(titles, f.Title)
		}
	}
	return titles
}

func TestTheClockOfAHostWithoutEtcdChangesNothing(t *testing.T) {
	for name, skew := range map[string]time.Duration{
		"incidents/v1.33-default": -5 * time.Second, // Its first faults come before anything shows the clock.
		"incidents/v1.34-default": 5 * time.Second,
		"clusters/quiet-no-audit": -5 * time.Second, // It has only failed calls.
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := readRun(t, name)
			unmoved := reportOn(t, logtest.Path(t, name+"/logs"))
			moved := disturbed(t, &run, func(l *hostLog) {
				if l.program != "etcd" {
					l.shiftClock(skew)
				}
			})
			assert.Empty(t, skewsIn(&unmoved))
			assert.Equal(t, story(&unmoved), story(&moved))
			if skews := skewsIn(&moved); assert.Len(t, skews, 1) {
				assert.Contains(t, skews[0], "apiserver is 5.0 s")
			}
		})
	}
}

func TestALoneMemberThatIsBehindGoesByTheAPIServersClock(t *testing.T) {
	run := readRun(t, "incidents/v1.29-default")
	r := disturbed(t, &run, func(l *hostLog) {
		if l.program == "etcd" {
			l.shiftClock(-5 * time.Second)
		}
	})
	assert.Equal(t, story(new(reportOn(t, logtest.Path(t, run.name+"/logs")))), story(&r))
	assert.Equal(t, []string{"The clock on the host of etcd-1 is 5.0 s behind the others'"}, skewsIn(&r))
}

func TestOneRestartOfAMemberIsOrdinaryByAnyClock(t *testing.T) {
	run := readRun(t, "clusters/ha-healthy")
	r := disturbed(t, &run, func(l *hostLog) {
		if l.host == "1" && strings.HasPrefix(l.program, "a") {
			l.shiftClock(-5 * time.Second)
		}
	})
	assert.Empty(t, story(&r))
}
