package collect

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func cleaned(t *testing.T, log string) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, copyWithoutSecrets(&out, strings.NewReader(log)))
	return out.String()
}

const stamp = "2025-04-10T17:09:03.000000001Z"

// wrappers write a line of standard output as runtimes do, in pieces of 16 KiB.
var wrappers = map[string]func(line string) string{
	"file":       func(line string) string { return line },
	"timestamps": func(line string) string { return stamp + " " + line },
	"CRI": func(line string) string {
		var pieces []string
		for piece := range slices.Chunk([]byte(strings.TrimSuffix(line, "\n")), 16<<10) {
			pieces = append(pieces, string(piece)+"\n")
		}
		last := len(pieces) - 1
		return strings.Join(append([]string{""}, pieces[:last]...), stamp+" stdout P ") + stamp + " stdout F " + pieces[last]
	},
	"journal": func(line string) (log string) {
		for piece := range slices.Chunk([]byte(strings.TrimSuffix(line, "\n")), 48<<10) {
			log += "2025-04-10T17:09:03.000001+0000 node k3s[7]: " + string(piece) + "\n"
		}
		return log
	},
	"Docker": func(line string) (log string) {
		for piece := range slices.Chunk([]byte(line), 16<<10) {
			quoted, _ := json.Marshal(string(piece))
			log += `{"log":` + string(quoted) + `,"stream":"stdout","time":"` + stamp + "\"}\n"
		}
		return log
	},
}

func TestAuditEventsLoseTheirObjects(t *testing.T) {
	const other = "I0410 17:09:03.000000       1 a.go:1] \"requestObject\":{\"stays\":1}\n"
	patched := strings.Replace(logtest.AuditEvent(`{}`), `"annotations":{`,
		`"annotations":{"patch.webhook.admission.k8s.io/round_0_index_0":"{\"value\":\"`+logtest.BodyMark+`\"}",`, 1)
	for name, wrap := range wrappers {
		for _, size := range []int{200, 40 << 10, 3 * lineBuffer} {
			got := cleaned(t, wrap(other)+wrap(logtest.LargeAuditEvent(size))+wrap(other))
			assert.Equal(t, wrap(other)+wrap(logtest.AuditEvent("0"))+wrap(other), got, "%s, %d bytes", name, size)
			assert.NotEmpty(t, logtest.Decode(t, got).Spans, name)
		}
		assert.NotContains(t, cleaned(t, wrap(patched)), logtest.BodyMark, name)
		whole := wrap(logtest.LargeAuditEvent(40 << 10))
		assert.NotContains(t, cleaned(t, whole[:len(whole)/2]), logtest.BodyMark, "%s, cut off", name)
	}
}

func TestTheRestOfAnEventThatRotationHasCutIsLeftOut(t *testing.T) {
	const other = stamp + " stderr F E0410 17:09:03.000000       1 a.go:1] failed\n"
	for name, wrap := range wrappers {
		rest, next := wrap(logtest.LargeAuditEvent(200 << 10)[16<<10:]), wrap(logtest.AuditEvent("0"))
		assert.Equal(t, next, cleaned(t, rest+next), name)
		assert.Equal(t, other+next, cleaned(t, other+rest+next), name)
	}
}

func TestALineOfTheOtherStreamStaysOutOfAnEvent(t *testing.T) {
	const between = stamp + " stderr F E0410 17:09:03.000000       1 a.go:1] failed\n"
	first, rest, _ := strings.Cut(wrappers["CRI"](logtest.LargeAuditEvent(40<<10)), "\n")
	assert.Equal(t, between+wrappers["CRI"](logtest.AuditEvent("0")), cleaned(t, first+"\n"+between+rest))
}

func TestCredentialsAreHidden(t *testing.T) {
	for line, want := range map[string]string{
		`E0410 a.go:1] dial postgres://kine:hunter2@db/k3s`:                                                      `E0410 a.go:1] dial postgres://REDACTED:REDACTED@db/k3s`,
		`E0410 a.go:1] bad patch {"data":{"a":"aHVudGVyMg=="}}`:                                                  `E0410 a.go:1] bad patch {"data":{REDACTED}}`,
		`a.go:1] URI="/x?token=hunter2" fl_authorization="120ms" a="b"`:                                          `a.go:1] URI="/x?token=REDACTED" fl_authorization="120ms" a="b"`,
		`level=info msg="Slow SQL: INSERT INTO kine : [[/registry/secrets/a/b [107 56 115 0 10]]]"`:              `level=info msg="Slow SQL: INSERT INTO kine : [[/registry/secrets/a/b [REDACTED]]]"`,
		`{"args":["--password","a b","--token=c d"],"msg":"Cookie: a=1; b=2","v":"c; d=1"}`:                      `{"args":["--password","REDACTED","--token=REDACTED"],"msg":"Cookie: REDACTED","v":"c; d=1"}`,
		`{"msg":"a","password":"hunter2","token":7}`:                                                             `{"msg":"a","password":"REDACTED","token":"REDACTED"}`,
		`{"env":[{"name":"X_PASSWORD","value":"hunter2"}],"v":2}`:                                                `{"env":[{"name":"X_PASSWORD","value":"REDACTED"}],"v":2}`,
		`{"args":["--token","hunter2","-v"],"tokens":["a","b"]}`:                                                 `{"args":["--token","REDACTED","-v"],"tokens":["REDACTED","REDACTED"]}`,
		`{"object":{"data":{"a":"aHVudGVyMg=="},"kind":"Secret"}}`:                                               `{"object":{"data":{"a":"REDACTED"},"kind":"Secret"}}`,
		`{"err":"password=\"cut off","v":2}`:                                                                     `{"err":"password=\"REDACTED","v":2}`,
		`a.go:1] env {"name":"X_PASSWORD","value":"hunter2"}`:                                                    `a.go:1] env {"name":"X_PASSWORD","value":"REDACTED"}`,
		`{"requestURI":"/exec?command=hunter2","annotations":{"apiserver.latency.k8s.io/authorization":"1.5s"}}`: `{"requestURI":"/exec?command=REDACTED","annotations":{"apiserver.latency.k8s.io/authorization":"1.5s"}}`,
	} {
		for name, wrap := range wrappers {
			assert.Equal(t, wrap(want+"\n"), cleaned(t, wrap(line+"\n")), name)
		}
	}
}

func TestRealLogsMeanTheSameAfterwards(t *testing.T) {
	for _, name := range logtest.Names(t, "field/*.log", "shapes/*.log", "cases/*.log", "incidents/v1.33-default/logs/*", "incidents/v1.34-v3/logs/*") {
		log := string(logtest.Read(t, name))
		if got := cleaned(t, log); got != log {
			want, got := logtest.Decode(t, log), logtest.Decode(t, got)
			for _, record := range slices.Concat(want.Records, got.Records) {
				delete(record.Attributes, "log.record.uid") // It is a hash of the line.
			}
			t.Run(name, func(t *testing.T) { logtest.RequireSameContent(t, want, got) })
		}
	}
}

func TestALineThatWasCutIsLeftOut(t *testing.T) {
	var out strings.Builder
	err := copyWithoutSecrets(&out, io.MultiReader(strings.NewReader("whole\nha"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
	assert.Equal(t, "whole\n", out.String())
}

func BenchmarkCopyAuditLog(b *testing.B) {
	log := string(logtest.Read(b, "incidents/v1.33-default/logs/audit.log.gz"))
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		require.NoError(b, copyWithoutSecrets(io.Discard, strings.NewReader(log)))
	}
}
