package httplog

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var forms = map[string]string{
	"1.17": `GET /api/v1/pods?a=b: (1m2.5s) 200 [kubectl/v1.17.0 (linux/amd64) 10.0.0.1:4711]`,
	"1.18": `verb="GET" URI="/api/v1/pods?a=b" latency=1m2.5s resp=200 UserAgent="kubectl/v1.17.0 (linux/amd64)" srcIP="10.0.0.1:4711": `,
	"1.19": `"HTTP" verb="GET" URI="/api/v1/pods?a=b" latency="1m2.5s" userAgent="kubectl/v1.17.0 (linux/amd64)" srcIP="10.0.0.1:4711" resp=200`,
	"1.37": `"HTTP" verb="GET" URI="/api/v1/pods?a=b" latency="1m2.5s" userAgent="kubectl/v1.17.0 (linux/amd64)" contentType="" ` +
		`audit-ID="" srcIP="10.0.0.1:4711" apf_iseats=1 resp=200`,
}

func describe(l *Line) string {
	return fmt.Sprint(l.Verb.Text(), "|", l.URI.Text(), "|", l.Latency, "|", l.Status, "|", l.UserAgent.Text(), "|", l.Address.Text())
}

func TestEveryFormGivesTheSameLine(t *testing.T) {
	const want = "GET|/api/v1/pods?a=b|1m2.5s|200|kubectl/v1.17.0 (linux/amd64)|10.0.0.1:4711"
	var line Line
	for version, text := range forms {
		require.True(t, Parse([]byte(text), &line), version)
		assert.Equal(t, want, describe(&line), version)
	}
	require.True(t, ParseJSON([]byte(`{"ts":1.5,"msg":"HTTP","v":3,"verb":"GET","URI":"/api/v1/pods?a=b","latency":"1m2.5s",`+
		`"userAgent":"kubectl/v1.17.0 (linux/amd64)","srcIP":"10.0.0.1:4711","resp":200}`), &line))
	assert.Equal(t, want, describe(&line))
}

func TestOtherEntriesAreNoRequestLines(t *testing.T) {
	for _, text := range []string{
		``, `GET https://10.0.0.1/api 200 OK in 3 milliseconds`, `GET /api: (soon) 200`, `"HTTP" verb="GET"`,
		`"Response" verb="GET" url="https://10.0.0.1/api" milliseconds=3`, `"HTTP" verb="GET" URI="/" latency="9999999h"`,
	} {
		assert.False(t, Parse([]byte(text), &Line{}), text)
	}
}

func TestAUserAgentStaysAValue(t *testing.T) {
	var line Line
	require.True(t, Parse([]byte(`"HTTP" verb="GET" URI="/" latency="1ms" userAgent="a\" latency=\"9s\" resp=500 \\" resp=200`), &line))
	assert.Equal(t, `GET|/|1ms|200|a" latency="9s" resp=500 \|`, describe(&line))
}

func TestDurationReadsWhatGoPrints(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		want := time.Duration(random.Int64N(1 << (1 + random.IntN(50))))
		require.Equal(t, want, duration([]byte(want.String())))
	}
}

func TestErrorOutput(t *testing.T) {
	for output, want := range map[string]string{
		`{"kind":"Status","message":"etcdserver: \"leader\" changed","code":500}`: `etcdserver: "leader" changed`,
		"service unavailable\n":              "service unavailable",
		`{"kind":"Secret","data":{"a":"b"}}`: "",
		"k8s\x00\n\f\n\x02v1\x12\x06Status":  "",
	} {
		assert.Equal(t, want, ErrorOutput(fmt.Sprintf("logging error output: %q\n", output)))
	}
}

func FuzzLine(f *testing.F) {
	for _, text := range forms {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var line Line
		if Parse(text, &line) || ParseJSON(text, &line) {
			require.Positive(t, line.Latency)
			require.GreaterOrEqual(t, min(line.Authentication, line.Queue, line.Authorization, line.Execution), time.Duration(0))
		}
		ErrorOutput(string(text))
	})
}
