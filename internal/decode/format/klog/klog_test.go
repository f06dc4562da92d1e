package klog

import (
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/model"
)

const infoLine = `I0721 05:23:12.068771       1 server.go:148] Version: v1.28.13`

func TestParseHeader(t *testing.T) {
	var h Header
	require.True(t, ParseHeader([]byte(infoLine), &h))
	clock := 5*time.Hour + 23*time.Minute + 12068771*time.Microsecond
	assert.Equal(t, Header{model.Info, Stamp{time.July, 21, clock}, []byte("server.go"), 148, 1, 45}, h)

	// A paste with folded spaces, and --add-dir-header.
	require.True(t, ParseHeader([]byte("E0229 23:59:59.999999 4194304 app/server.go:7] x"), &h))
	assert.Equal(t, "app/server.go", string(h.File))
	assert.Equal(t, model.Error, h.Severity)

	for _, line := range []string{
		"", "X0721 05:23:12.068771       1 a.go:1] x", "I1321 05:23:12.068771       1 a.go:1] x",
		"I0721 25:23:12.068771       1 a.go:1] x", "I0721 05:23:12.068771       1 a.go] x", "I0721 05:23:12.068771       1 a.go:1 x",
	} {
		assert.False(t, ParseHeader([]byte(line), &h), line)
	}
	assert.Equal(t, len("v1.2.log:7:"), IndexHeader([]byte("v1.2.log:7:"+infoLine), 100))
}

func TestSetText(t *testing.T) {
	for _, c := range []struct {
		text, message string
		pairs         []Pair
	}{
		{`plain text a=b`, `plain text a=b`, nil},
		{`"kube-system" not found`, `"kube-system" not found`, nil},
		{`"Failed" err="a \"b\" c=d" tries=5`, "Failed", []Pair{{"err", `a "b" c=d`, true}, {"tries", "5", false}}},
		{`"IPs" ips={"a b":"c d=e"} obj={A:1 B:2} n=1`, "IPs", []Pair{{"ips", `{"a b":"c d=e"}`, false}, {"obj", "{A:1 B:2}", false}, {"n", "1", false}}},
		{"\"Unhandled Error\" err=<\n\tone\n\t> two\n > logger=\"x\"", "Unhandled Error", []Pair{{"err", "one\n> two", true}, {"logger", "x", true}}},
		{`"bad \xff" k="\xfe"`, "bad \uFFFD", []Pair{{"k", "\uFFFD", true}}},
	} {
		var e Entry
		e.SetText(c.text)
		assert.Equal(t, c.message, e.Message)
		assert.ElementsMatch(t, c.pairs, e.Pairs, c.text)
	}
}

func TestScanJSON(t *testing.T) {
	line, ok := ScanJSON([]byte(`{"ts":1798186520781.7637,"caller":"lease/controller.go:195","msg":"Failed\n","err":"a\"b","n":3}`))
	require.True(t, ok)
	assert.Equal(t, "2026-12-25T08:15:20.7817637Z", line.Time.Format(time.RFC3339Nano))
	var e Entry
	line.Fill(&e)
	assert.Equal(t, Entry{model.Error, "lease/controller.go", 195, "Failed", []Pair{{"err", `a"b`, true}, {"n", "3", false}}, Klog}, e)

	line, _ = ScanJSON([]byte(`{"ts":1798186520781.7,"msg":"x","v":0}`))
	assert.True(t, line.Severity == model.Info && line.MayBeWarning)
	line, _ = ScanJSON([]byte(`{"ts":1798186520781.7,"msg":"x","v":2,"level":"error"}`))
	assert.True(t, line.Severity == model.Info && !line.MayBeWarning)

	_, ok = ScanJSON([]byte(`{"level":"warn","ts":"2023-03-07T23:52:19.816Z","caller":"etcdserver/util.go:1","msg":"slow"}`))
	assert.False(t, ok, "etcd's own log is not klog")
}

func FuzzLine(f *testing.F) {
	f.Add(infoLine)
	f.Add("E0101 00:00:00.000000 1 a.go:1] \"m\" a=\"\\xff\" b={c d=e} f=<\n\tg\n > h=1")
	f.Add(`{"ts":1798186520781.7637,"caller":"a.go:1","msg":"m","v":0,"k":[1]}`)
	f.Fuzz(func(t *testing.T, line string) {
		var h Header
		var e Entry
		if at := IndexHeader([]byte(line), len(line)); at >= 0 {
			require.True(t, ParseHeader([]byte(line[at:]), &h))
			e.SetText(line[at+h.Len:])
		} else if j, ok := ScanJSON([]byte(line)); ok {
			j.Fill(&e)
		}
		if utf8.ValidString(line) {
			require.True(t, utf8.ValidString(e.Message) && utf8.ValidString(e.File))
			for _, pair := range e.Pairs {
				require.True(t, utf8.ValidString(pair.Key) && utf8.ValidString(pair.Value))
			}
		}
	})
}

func BenchmarkParseHeader(b *testing.B) {
	line, h := []byte(infoLine), Header{}
	b.ReportAllocs()
	for b.Loop() {
		ParseHeader(line, &h)
	}
}
