package stream_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

func finished(t *testing.T, lines ...string) *model.Batch {
	t.Helper()
	decoder, out := stream.NewDecoder(logtest.Options(t, stream.Settings{}), envelope.FromPath("a.log")), &model.Batch{}
	decoder.SetPath("a.log")
	decoder.Decode([]byte(strings.Join(lines, "\n")), out)
	decoder.Finish(out)
	return out
}

func infoAt(header string) string { return "I" + header + ".000000 1 a.go:1] fine" }

func TestCoverage(t *testing.T) {
	etcdAt := func(clock string) string {
		return `{"level":"info","ts":"2023-02-22T` + clock + `.000Z","caller":"mvcc/index.go:214","msg":"compact tree index"}`
	}
	for name, c := range map[string]struct{ lines, want []string }{
		"no known line": {lines: []string{"hello"}},
		"a healthy log across New Year": {
			[]string{infoAt("1231 23:00:00"), infoAt("0101 01:00:00")},
			[]string{"kube-apiserver 2025-12-31 23:00:00 2026-01-01 01:00:00 guessed:true assumed:true"},
		},
		"a block after the first line": {
			[]string{infoAt("1231 23:00:00"), blockAt("0101 00:00:03", "01-Jan-2021 00:00:01", 2)},
			[]string{"kube-apiserver 2020-12-31 23:00:00 2021-01-01 00:00:03 guessed:false assumed:true"},
		},
		"a wrong guess before a block": {
			[]string{errorAt("0310 10:00:00"), blockAt("0310 10:00:03", "10-Mar-2021 10:00:01", 2)},
			[]string{"kube-apiserver 2021-03-10 10:00:00 2021-03-10 10:00:03 guessed:true assumed:true"},
		},
		"a wrapper shows year and zone": {
			[]string{"2022-03-10T10:00:00Z stderr F " + infoAt("0310 12:00:00"), "2022-03-10T11:00:00Z stderr F " + infoAt("0310 13:00:00")},
			[]string{"kube-apiserver 2022-03-10 10:00:00 2022-03-10 11:00:00 guessed:false assumed:false"},
		},
		"the text of etcd 3.4 shows no zone": {
			[]string{"2021-03-10 10:00:00.000000 W | wal: sync duration of 1.5s, expected less than 1s"},
			[]string{"etcd 2021-03-10 10:00:00 2021-03-10 10:00:00 guessed:false assumed:true"},
		},
		"sections": {
			[]string{"==> etcd [1] <==", etcdAt("15:00:00"), etcdAt("16:00:00"), "==> kube-scheduler [2] <==", infoAt("0222 15:30:00")},
			[]string{
				"etcd 2023-02-22 15:00:00 2023-02-22 16:00:00 guessed:false assumed:false",
				"kube-scheduler 2023-02-22 15:30:00 2023-02-22 15:30:00 guessed:false assumed:true",
			},
		},
	} {
		var got []string
		for _, c := range finished(t, c.lines...).Coverage {
			got = append(got, fmt.Sprintf("%s %s %s guessed:%t assumed:%t", c.Server.Service, stamp(c.First), stamp(c.Last), c.IsYearGuessed, c.IsZoneAssumed))
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestTheFirstLineConcerned(t *testing.T) {
	long := infoAt("0310 10:00:00") + strings.Repeat("x", envelope.MaxLineSize)
	stats := finished(t, infoAt("0310 10:00:00"), "", long, long, "Trace[7]: [1s] [1s] END", infoAt("0310 09:59:55"), infoAt("0310 09:59:30"), infoAt("0309 10:00:00")).Stats
	assert.Equal(t, "line 3 of a.log", stats.Where.Skipped[model.LineTooLong].String())
	assert.Equal(t, int64(5), stats.Where.Headless.Line)
	assert.Equal(t, int64(7), stats.Where.TimeWentBack.Line)
	assert.Equal(t, int64(2), stats.TimeWentBack)
}

func fromPod(pod int, text string) string {
	return fmt.Sprintf(`{"log":%q,"kubernetes":{"pod_name":"pod-%d"}}`, text, pod)
}

func TestOtherPodsDoNotUseUpTheSources(t *testing.T) {
	block := strings.Split(blockAt("0310 10:00:03", "10-Mar-2021 10:00:01", 2), "\n")
	for _, other := range []string{"GET /index.html 200", infoAt("0310 10:00:00")} {
		lines := []string{fromPod(-1, block[0])}
		for pod := range envelope.MaxSources * 5 / 2 {
			lines = append(lines, fromPod(pod, other))
		}
		out := finished(t, append(lines, fromPod(-1, block[1]), fromPod(-2, errorAt("0310 10:00:04")))...)
		assert.Zero(t, out.Stats.Skipped[model.TooManySources])
		require.Len(t, out.Traces, 1)
		assert.False(t, out.Traces[0].Incomplete)
		assert.Len(t, out.Events, 1)
	}
}

func TestOpenBlocksShareALimit(t *testing.T) {
	var lines []string
	for pod := range 4 {
		lines = append(lines, fromPod(pod, strings.Split(blockAt("0310 10:00:03", "10-Mar-2021 10:00:01", 2), "\n")[0]))
	}
	for range 6 {
		for pod := 1; pod < 4; pod++ {
			lines = append(lines, fromPod(pod, `Trace[1]: ---"`+strings.Repeat("x", 500_000)+`" 1ms (10:00:02.000)`))
		}
	}
	out := finished(t, lines...)
	assert.Len(t, out.Traces, 3, "only the largest is given up")
	assert.Equal(t, int64(7), out.Stats.Skipped[model.BlockTooLarge])
	assert.Equal(t, int64(2), out.Stats.Where.Skipped[model.BlockTooLarge].Line)
}
