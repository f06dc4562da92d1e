package report

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

const (
	second         = time.Second
	firstStartLine = `controller.go:146] "Failed to ensure lease exists, will retry" err="namespaces \"kube-system\" not found" interval="200ms"`
)

func TestHealthyLogs(t *testing.T) {
	start := entry("E", second, firstStartLine)
	for name, c := range map[string]struct {
		lines []string
		kinds []trouble.Kind
	}{
		"a version that prints blocks": {[]string{version("v1.30.2"), start}, []trouble.Kind{trouble.FirstStart}},
		"one that may not":             {[]string{version("v1.31.0-eks-1"), start}, []trouble.Kind{trouble.NoBlocks, trouble.FirstStart}},
		"an unknown version":           {[]string{start}, []trouble.Kind{trouble.NoBlocks, trouble.FirstStart}},
		"no span and no record":        {[]string{entry("I", 0, "x.go:1] Serving")}, []trouble.Kind{trouble.NoBlocks}},
		"no line":                      {nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := reportOf(t, c.lines...)
			assert.Equal(t, c.kinds, r.kinds())
			assert.Contains(t, r.Verdict, "Found nothing")
			assert.False(t, r.isGrave())
		})
	}
}

func TestFirstStartErrorThatGoesOnIsNotHarmless(t *testing.T) {
	f := only(t, reportOf(t, entry("E", 0, firstStartLine), entry("E", time.Minute, firstStartLine)), trouble.FirstStart)
	assert.Equal(t, Warning, f.Severity)
	assert.NotContains(t, f.text(), "harmless")
}

func TestFragmentIsNeitherSilenceNorHealth(t *testing.T) {
	r := sample(t, "shapes/quoted-fragment.log")
	assert.Equal(t, []trouble.Kind{trouble.PartialInput}, r.kinds())
	assert.Contains(t, r.Verdict, "Found nothing grave in the log of kube-apiserver")
}

func TestTimeoutsCountOnce(t *testing.T) {
	given := func(at time.Duration, path string) string {
		return entry("E", at, `wrap.go:54] timeout or abort while handling: method=GET URI="`+path+`?limit=1" audit-ID="a"`)
	}
	returned := func(at time.Duration, path string) string {
		return entry("E", at, `timeout.go:142] post-timeout activity - time-elapsed: 1ms, GET "`+path+`" result: <nil>`)
	}
	for name, c := range map[string]struct {
		lines []string
		want  int
	}{
		"both lines":        {[]string{given(0, "/a"), returned(second, "/a")}, 1},
		"the other way":     {[]string{returned(0, "/a"), given(0, "/a")}, 1},
		"interleaved":       {[]string{given(0, "/a"), given(0, "/a"), returned(0, "/a"), returned(0, "/a")}, 2},
		"one kind of line":  {[]string{returned(0, "/a"), returned(0, "/a")}, 2},
		"different paths":   {[]string{given(0, "/a"), returned(0, "/b")}, 2},
		"much later":        {[]string{given(0, "/a"), returned(time.Hour, "/a")}, 2},
		"a pair after lone": {[]string{returned(0, "/a"), given(second, "/a"), returned(second, "/a")}, 2},
	} {
		assert.Equal(t, c.want, only(t, reportOf(t, c.lines...), trouble.RequestTimeout).Count, name)
	}
}

func TestEpisodes(t *testing.T) {
	lines := []string{stalled(100, 4, 0, 3*second), stalled(200, 5, 30*second, 3*second)}
	for i := 1; i <= 20; i++ {
		lines = append(lines, stalled(1000*i, 3, time.Duration(i)*10*time.Minute, second+time.Duration(i)*10*time.Millisecond))
	}
	stalls := reportOf(t, lines...).all(trouble.StorageStall)
	require.Len(t, stalls, toldEpisodes+1)
	assert.Equal(t, "Storage stalled twice between 12:00:00 and 12:00:33 UTC, for up to 3.0 s", stalls[0].Title)
	assert.Equal(t, Critical, stalls[0].Severity)
	assert.Equal(t, 9, stalls[0].Requests)
	assert.Equal(t, "Storage stalled for 1.2 s between 15:20:00 and 15:20:01 UTC", stalls[1].Title)
	assert.Equal(t, Warning, stalls[1].Severity)
	assert.Equal(t, 18, stalls[3].Count)
	assert.Equal(t, 54, stalls[3].Requests)
}

func TestStallWithMoreRequestsThanLinks(t *testing.T) {
	f := only(t, reportOf(t, stalled(1, 300, 0, 3*second)), trouble.StorageStall)
	assert.Equal(t, 300, f.Requests)
	assert.True(t, f.Approximate)
	assert.Contains(t, f.text(), "more at least")
}

func TestLateStallJoinsEpisodesAndRequestsCountOnce(t *testing.T) {
	var e episodes
	add := func(start time.Duration, requests ...byte) {
		var links []model.Ref
		for _, id := range requests {
			links = append(links, model.Ref{Span: model.SpanID{id}})
		}
		e.add(&episode{Tally: Tally{Count: 1, First: noon.Add(start), Last: noon.Add(start + second)}, requests: len(requests)}, links)
	}
	add(0, 1, 2, 3)
	add(100*second, 4, 5)
	require.Len(t, e.kept, 2)
	add(50*second, 3, 4, 6)
	require.Len(t, e.kept, 1)
	assert.Equal(t, 3, e.kept[0].Count)
	assert.Equal(t, 6, e.requests())
}

func TestStallDoesNotHideALongerWaitElsewhere(t *testing.T) {
	r := reportOf(t, stalled(1, 30, 0, second), leaseRead(99, time.Hour, 20*second, "a", "b"))
	f := only(t, r, trouble.SlowRequests)
	assert.Equal(t, Warning, f.Severity)
	assert.Contains(t, f.text(), "Slowest: 20.0 s, trace 00000000000040008000000000000099.")
}

func TestWebhookFailureDuringAStall(t *testing.T) {
	failure := entry("W", second, `dispatcher.go:1] Failed calling webhook, failing open a.example.com: x509: bad certificate`)
	f := only(t, reportOf(t, failure, stalled(1, 3, 0, 3*second)), trouble.WebhookFailedOpen)
	assert.NotContains(t, f.text(), "stall")
	assert.Contains(t, f.Next, "caBundle")
}

func TestErrorsFoldByShape(t *testing.T) {
	var lines []string
	for i, name := range []string{"red", "green", "blue"} {
		lines = append(lines, entry("E", 0, fmt.Sprintf(`x.go:1] cannot sync %q at 10.0.0.%d`, name, i)))
	}
	r := reportOf(t, append(lines,
		entry("E", 0, `x.go:2] "Unhandled Error" err="quota exceeded"`),
		entry("F", second, `x.go:3] cannot listen`))...)
	require.Len(t, r.Messages.Rows, 3)
	assert.Equal(t, "cannot sync * at *", r.Messages.Rows[0].Name)
	assert.Equal(t, 3, r.Messages.Rows[0].Count)
	assert.Equal(t, "quota exceeded", r.Messages.Rows[2].Example)
	assert.Equal(t, 4, only(t, r, trouble.OtherErrors).Count)
	assert.Equal(t, trouble.FatalError, r.Findings[0].Kind)
}

func TestServersAreToldApart(t *testing.T) {
	b := NewBuilder(Options{})
	from := func(instance, service, log string) {
		feed(t, b, stream.Settings{Resource: map[string]string{"service.instance.id": instance, "service.name": service}}, log+"\n")
	}
	from("cp1", "kube-apiserver", stalled(1, 3, 0, 3*second))
	from("cp2", "kube-apiserver", version("v1.33.0")+"\n"+entry("E", 0, "x.go:1] oops"))
	from("cp1", "kubelet", entry("I", 30*second, `trace.go:236] Trace[7]: "Reflector ListAndWatch" name:x (01-Mar-2026 12:00:00.000) (total time: 30000ms):`)+
		"\nTrace[7]: [30s] [30s] END")
	from("cp2", "kube-scheduler", entry("E", 0, "x.go:1] oops"))
	r := b.Report(4, &model.Stats{Lines: 1})

	assert.Equal(t, 3, r.Input.Requests)
	assert.Equal(t, "cp1", only(t, r, trouble.StorageStall).Server)
	assert.Equal(t, "cp2", only(t, r, trouble.NoBlocks).Server)
	assert.Equal(t, "cp1 (kubelet)", only(t, r, trouble.SlowOperations).Server)
	assert.Equal(t, "#2", r.Tag("cp2"))
}
