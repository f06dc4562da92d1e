package incident_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

// causesOfSlowDisk reads the seconds around a slow disk, once, with the API server's clock moved.
func causesOfSlowDisk(t *testing.T, by time.Duration, members ...string) (causes []string) {
	t.Helper()
	from := model.InstantOf(time.Date(2026, 12, 25, 14, 44, 50, 0, time.UTC))
	isOutside := func(at model.Instant) bool { return at < from || at > from+12*time.Second }
	in := &model.Batch{}
	for _, name := range append(members, "apiserver", "audit") {
		log := decodeFile(t, name+".log", string(logtest.Read(t, "incidents/v1.34-default/logs/"+name+".log.gz")))
		log.Traces = slices.DeleteFunc(log.Traces, func(trace *model.Trace) bool { return isOutside(trace.Root().End) })
		log.Events = slices.DeleteFunc(log.Events, func(e *model.Event) bool { return isOutside(e.At()) })
		if !strings.HasPrefix(name, "etcd") {
			for _, trace := range log.Traces {
				for i := range trace.Items {
					trace.Items[i].Interval = trace.Items[i].Moved(by)
				}
			}
			for _, e := range log.Events {
				e.Time = e.Time.Add(by)
			}
		}
		in.Traces, in.Events = append(in.Traces, log.Traces...), append(in.Events, log.Events...)
	}
	slices.SortStableFunc(in.Traces, func(a, b *model.Trace) int { return cmp.Compare(a.Root().End, b.Root().End) })
	slices.SortStableFunc(in.Events, func(a, b *model.Event) int { return a.Time.Compare(b.Time) })
	r := incident.NewReplay(func(out *model.Batch) error {
		for _, i := range out.Closed {
			if i.MergedInto == nil && i.CausedBy == nil && i.Harm > model.HarmNote {
				causes = append(causes, fmt.Sprint(i.Problem.Kind, "/", i.Problem.Reason, " ", i.Requests, " ", (i.Start-from).Round(time.Second)))
			}
		}
		return nil
	})
	require.NoError(t, errors.Join(r.Add(in), r.Finish()))
	return causes
}

// A live log is read once, and it is often the first stall that shows a clock.
func TestTheStallThatShowsAClockIsByTheRightOne(t *testing.T) {
	for _, members := range [][]string{{"etcd-1", "etcd-2", "etcd-3"}, {"etcd-1"}} {
		want := causesOfSlowDisk(t, 0, members...)
		require.Len(t, want, 1)
		assert.Contains(t, want[0], "storage_stall/disk")
		for _, by := range []time.Duration{-8 * time.Second, 8 * time.Second} {
			assert.Equal(t, want, causesOfSlowDisk(t, by, members...), "%s by %s", members, by)
		}
	}
}
