package apiserverincidentsconnector

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

// firing returns the series for which the shipped rule fires now.
func (f *fixture) firing() (alerts []string) {
	for labels, lastSeen := range f.series(&lastSeenMetric) {
		if !strings.Contains(labels, " note ") && model.InstantOf(time.Now()).Seconds()-lastSeen < 600 {
			alerts = append(alerts, labels)
		}
	}
	return alerts
}

func TestAnOutageThatDoesNotEndFiresOneAlertSoon(t *testing.T) {
	for name, want := range map[string]struct {
		// began is when the fault began, or when a server without clients first logged of it.
		began  string
		within time.Duration
		alerts []string
	}{
		"etcd-frozen":            {"07:39:27", 100 * time.Second, []string{" storage_stall unknown critical apiserver"}},
		"etcd-frozen-no-leaders": {"07:39:32", 120 * time.Second, []string{" storage_stall unknown critical apiserver"}},
		"etcd-killed":            {"07:39:44", 100 * time.Second, []string{" etcd_failure member_down critical 127.0.0.1:15354"}},
		"slow-disk":              {"07:39:52", 100 * time.Second, []string{" storage_stall disk critical etcd"}},
		// Its first failures come in one burst. The next show that they last.
		"etcd-frozen-no-clients": {"07:40:03", 100 * time.Second, []string{" etcd_failure  warning apiserver", " etcd_failure  critical apiserver"}},
	} {
		t.Run(name, func(t *testing.T) {
			all, began := slices.Concat(asSent(decode(t, "outages/"+name))...), must(time.Parse(time.DateTime, "2026-12-31 "+want.began))
			synctest.Test(t, func(t *testing.T) {
				time.Sleep(time.Until(began.Add(-2 * time.Minute)))
				f := start(t)
				var sender sync.WaitGroup
				sender.Go(func() { f.sendInTime(all) })
				defer sender.Wait()
				var fired []string
				for time.Since(began) < 7*time.Minute {
					time.Sleep(time.Second)
					synctest.Wait()
					if fired = append(fired, f.firing()...); time.Since(began) >= want.within {
						require.Len(t, f.firing(), 1, time.Since(began))
					}
				}
				assert.Equal(t, want.alerts, slices.Compact(fired))
			})
		})
	}
}

func TestAnAlertLastsWhileAProgramStaysDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := startLive(t)
		line := func(second int, level, text string) message {
			return logged(t, apiserver, second, level+logtest.At(1000*second).Format("0102 15:04:05.000000")+" 1 "+text+"\n")
		}
		f.sendInTime([]message{line(1, "F", "hooks.go:204] PostStartHook \"a\" failed: timed out waiting for the condition")})
		sleepUntil(at(120))
		alerts := f.firing()
		require.Len(t, alerts, 1)
		sleepUntil(at(7200))
		assert.Equal(t, alerts, f.firing())

		f.sendInTime([]message{line(7201, "I", "server.go:150] Version: v1.33.0"), line(7203, "I", "secure_serving.go:211] Serving securely on [::]:6443")})
		sleepUntil(at(7900))
		assert.Empty(t, f.firing())
	})
}

func TestAProgramThatEndedInABacklogPagesNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sleepUntil(at(86_400))
		f := start(t)
		f.send(logged(t, apiserver, 1, "F"+logtest.At(1000).Format("0102 15:04:05.000000")+" 1 hooks.go:204] PostStartHook \"a\" failed\n"))
		time.Sleep(time.Hour)
		assert.Len(t, f.series(&lastSeenMetric), 1)
		assert.Empty(t, f.firing())
	})
}
