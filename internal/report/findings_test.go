package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

const (
	second         = time.Second
	firstStartLine = `controller.go:146] "Failed to ensure lease exists, will retry" err="namespaces \"kube-system\" not found" interval="200ms"`
)

func TestHealthyLogs(t *testing.T) {
	start := logtest.Entry("E", second, firstStartLine)
	for name, c := range map[string]struct {
		lines []string
		kinds []model.ProblemKind
	}{
		"a version that prints blocks": {[]string{version("v1.30.2"), start}, []model.ProblemKind{problem.FirstStart}},
		"one that may not":             {[]string{version("v1.31.0-eks-1"), start}, []model.ProblemKind{problem.NoBlocks, problem.FirstStart}},
		"an unknown version":           {[]string{start}, []model.ProblemKind{problem.FirstStart, problem.NoBlocks}},
		"no span and no record":        {[]string{logtest.Entry("I", 0, "x.go:1] Serving")}, []model.ProblemKind{problem.NoBlocks}},
		"no line":                      {nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := reportOf(t, c.lines...)
			assert.Equal(t, c.kinds, r.kinds())
			assert.Contains(t, r.Verdict, "Found nothing")
			assert.Empty(t, r.Chronology)
		})
	}
}

func TestFirstStartErrorThatGoesOnIsNotHarmless(t *testing.T) {
	var lines []string
	// The server tries again at least every 7 s.
	for at := time.Duration(0); at <= 70*second; at += 7 * second {
		lines = append(lines, logtest.Entry("E", at, firstStartLine))
	}
	f := only(t, reportOf(t, lines...), problem.FirstStart)
	assert.Equal(t, model.HarmWarning, f.Severity)
	assert.Contains(t, f.Next, "without its data")
}

func TestFragmentIsNeitherSilenceNorHealth(t *testing.T) {
	r := sample(t, "shapes/quoted-fragment.log")
	assert.Equal(t, []model.ProblemKind{problem.PartialInput}, r.kinds())
	assert.Contains(t, r.Verdict, "Found nothing grave in the log of kube-apiserver")
}

func TestTimeoutsCountOnce(t *testing.T) {
	given := func(at time.Duration, path string) string {
		return logtest.Entry("E", at, `wrap.go:54] timeout or abort while handling: method=GET URI="`+path+`?limit=1" audit-ID="a"`)
	}
	returned := func(at time.Duration, path string) string {
		return logtest.Entry("E", at, `timeout.go:142] post-timeout activity - time-elapsed: 1ms, GET "`+path+`" result: <nil>`)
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
		assert.Equal(t, c.want, only(t, reportOf(t, c.lines...), problem.RequestTimeout).Count, name)
	}
}

func TestAFindingIsTheSumOfItsIncidents(t *testing.T) {
	lines := []string{logtest.Stalled(100, 4, 0, 3*second), logtest.Stalled(200, 5, 5*second, 3*second)}
	for i := 1; i <= 20; i++ {
		lines = append(lines, logtest.Stalled(1000*i, 3, time.Duration(i)*10*time.Minute, second+time.Duration(i)*10*time.Millisecond))
	}
	r := reportOf(t, lines...)
	f := only(t, r, problem.StorageStall)
	assert.Equal(t, "Storage stalled twice for up to 3.0 s between 12:00:00 and 12:00:08 UTC; 9 requests waited (and 20 more such incidents)", f.Title)
	assert.Equal(t, []any{model.HarmCritical, 22, 69}, []any{f.Severity, f.Count, f.Requests})
	require.Len(t, r.Incidents, 21)
	assert.Equal(t, []model.Harm{model.HarmCritical, model.HarmWarning}, []model.Harm{r.Incidents[0].Severity, r.Incidents[1].Severity})
}

func TestFindingsCountTheIncidentsThatTheListHasNoRoomFor(t *testing.T) {
	const floods = maxIncidents + 100
	lines := []string{logtest.Entry("E", 0, `controllermanager.go:340] "leaderelection lost"`)}
	for i := range floods {
		lines = append(lines, logtest.Entry("E", time.Duration(i+10)*time.Minute, `wrap.go:54] timeout or abort while handling: GET "/api"`))
	}
	r := reportOf(t, lines...)
	assert.Less(t, len(r.Incidents), maxIncidents)
	assert.Equal(t, problem.LeaderElectionLost, r.Incidents[0].Kind, "a flood of one problem hides no other")
	assert.Equal(t, floods, only(t, r, problem.RequestTimeout).Count)
	assert.Contains(t, only(t, r, problem.PartialInput).text(), "had no room in the list")
}

func TestStallWithMoreRequestsThanLinks(t *testing.T) {
	f := only(t, reportOf(t, logtest.Stalled(1, 300, 0, 3*second)), problem.StorageStall)
	assert.Equal(t, 300, f.Requests)
	assert.True(t, f.Approximate)
	assert.Contains(t, f.text(), "more at least")
}

func TestStallDoesNotHideALongerWaitElsewhere(t *testing.T) {
	r := reportOf(t, logtest.Stalled(1, 30, 0, second), logtest.LeaseRead(99, time.Hour, 20*second, "a", "b"))
	f := only(t, r, problem.SlowRequests)
	assert.Equal(t, model.HarmWarning, f.Severity)
	assert.Contains(t, f.text(), "Slowest: 20.0 s, trace 00000000000040008000000000000099.")
}

func TestWebhookFailureDuringAStall(t *testing.T) {
	failure := logtest.Entry("W", second, `dispatcher.go:1] Failed calling webhook, failing open a.example.com: x509: bad certificate`)
	f := only(t, reportOf(t, failure, logtest.Stalled(1, 3, 0, 3*second)), problem.WebhookFailedOpen)
	assert.NotContains(t, f.text(), "stall")
	assert.Contains(t, f.Next, "caBundle")
}

func TestErrorsFoldByShape(t *testing.T) {
	var lines []string
	for i, name := range []string{"red", "green", "blue"} {
		lines = append(lines, logtest.Entry("E", 0, fmt.Sprintf(`x.go:1] cannot sync %q at 10.0.0.%d`, name, i)))
	}
	r := reportOf(t, append(lines,
		logtest.Entry("E", 0, `x.go:2] "Unhandled Error" err="quota exceeded"`),
		logtest.Entry("F", second, `x.go:3] cannot listen`))...)
	require.Len(t, r.Messages.Rows, 3)
	assert.Equal(t, "cannot sync * at *", r.Messages.Rows[0].Name)
	assert.Equal(t, 3, r.Messages.Rows[0].Count)
	assert.Equal(t, "quota exceeded", r.Messages.Rows[2].Example)
	assert.Equal(t, 4, only(t, r, problem.OtherErrors).Count)
	assert.Equal(t, problem.FatalError, r.Findings[0].Kind)
}

func TestServersAreToldApart(t *testing.T) {
	b := NewBuilder(Options{})
	from := func(instance, service, log string) {
		feed(t, b, stream.Settings{Resource: map[string]string{"service.instance.id": instance, "service.name": service}}, log+"\n")
	}
	from("cp1", "kube-apiserver", logtest.Stalled(1, 3, 0, 3*second))
	from("cp2", "kube-apiserver", version("v1.33.0")+"\n"+logtest.Entry("E", 0, "x.go:1] oops"))
	from("cp1", "kubelet", logtest.Entry("I", 30*second, `trace.go:236] Trace[7]: "Reflector ListAndWatch" name:x (01-Mar-2026 12:00:00.000) (total time: 30000ms):`)+
		"\nTrace[7]: [30s] [30s] END")
	from("cp2", "kube-scheduler", logtest.Entry("E", 0, "x.go:1] oops"))
	r := b.Report(4, &model.Stats{Lines: 1})

	assert.Equal(t, 3, r.Input.Requests)
	assert.Equal(t, "cp1", only(t, r, problem.StorageStall).Server)
	assert.Equal(t, "cp2", only(t, r, problem.NoBlocks).Server)
	assert.Equal(t, "cp1 (kubelet)", only(t, r, problem.SlowOperations).Server)
	assert.Equal(t, []string{"#1", "#2", "#3"}, []string{r.Tag("cp1"), r.Tag("cp1 (kubelet)"), r.Tag("cp2")}, "the tags follow the names")
}

func TestTheCommonestErrorIsOneThatTheFindingCounts(t *testing.T) {
	harmless := logtest.Entry("E", 0, `kubelet.go:1] "Failed creating a mirror pod" err="pods \"etcd-cp1\" already exists"`)
	lines := []string{harmless, harmless, harmless, logtest.Entry("E", 0, "x.go:1] out of ink"), logtest.Entry("E", 0, "x.go:2] out of paper")}
	r := reportOf(t, lines...)
	require.Equal(t, 3, r.Messages.Rows[0].Count)
	assert.Equal(t, []string{"For example: out of ink"}, only(t, r, problem.OtherErrors).Evidence)

	f := only(t, reportOf(t, append(lines, logtest.Entry("E", second, "x.go:2] out of paper"))...), problem.OtherErrors)
	assert.Equal(t, 3, f.Count)
	assert.Equal(t, []string{"The commonest, twice: out of paper"}, f.Evidence)
}

func TestAnExampleDoesNotRepeatTheTitle(t *testing.T) {
	r := reportOf(t, logtest.Entry("F", 0, "x.go:3] cannot go on"))
	assert.Equal(t, 1, strings.Count(only(t, r, problem.FatalError).text(), "cannot go on"))
	assert.NotContains(t, r.Incidents[0].Evidence, "For example: cannot go on")

	const title = "etcd ended on an error: the disk is gone for good"
	for sentence, want := range map[string]bool{
		"For example: the disk is gone for good.":                true,
		"For example: command failed: the disk is gone for good": true,
		"For example: ❌ the disk is gone for good":               true,
		"For example: the disk is gone for good: /dev/sda":       false,
		"For example: for good":                                  false,
		"Concerned: the disk is gone for good.":                  false,
	} {
		assert.Equal(t, want, onlyRepeats(sentence, title), sentence)
	}
}
