package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/report"
)

type reportResult struct {
	code           int
	stdout, stderr string
}

func reportRun(t *testing.T, stdin string, args ...string) reportResult {
	t.Helper()
	var stdout, stderr strings.Builder
	env := &environment{stdin: strings.NewReader(stdin), stdout: &stdout, stderr: &stderr, getenv: func(string) string { return "" }, now: logtest.Now}
	code := run(t.Context(), append([]string{"report"}, args...), env)
	return reportResult{code, stdout.String(), stderr.String()}
}

func reportRequirePrintable(t *testing.T, text string) {
	t.Helper()
	require.True(t, utf8.ValidString(text))
	require.Equal(t, -1, strings.IndexFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }), "%q", text)
}

func TestReportFitsAScreen(t *testing.T) {
	got := reportRun(t, string(logtest.Read(t, "field/etcd-stalls.log")))
	require.Equal(t, exitOK, got.code)
	lines := strings.Split(strings.TrimSpace(got.stdout), "\n")
	assert.LessOrEqual(t, len(lines), 50)
	const stalled = "Storage stalled 7 times for up to 3.8 s between 05:30:28 and 05:30:57 UTC; 63 requests"
	assert.Equal(t, stalled+" waited. It was over when the logs end.", lines[3]+" "+lines[4])
	assert.Contains(t, lines, "CRITICAL  "+stalled)
	assert.Contains(t, got.stdout, "1a4a1bd44c164d078af216639d908ed1")
	assert.Contains(t, got.stdout, "69 blocks")
	assert.NotContains(t, got.stderr, "69 blocks", "the header is not repeated")
	assert.Contains(t, got.stderr, "skipped")
}

func TestReportOfManyFaultsFitsAScreen(t *testing.T) {
	for _, name := range logtest.Names(t, "incidents/*/logs") {
		text := reportRun(t, "", logtest.Path(t, name)).stdout
		assert.LessOrEqual(t, strings.Count(text, "\n"), 50, name)
		assert.Regexp(t, `(?s)What happened.*CRITICAL.*Next:.*Slowest requests.*--all shows`, text, name)
	}
}

func TestReportOfEverySampleIsPlainAndNarrow(t *testing.T) {
	inputs := []string{logtest.Path(t, "field"), logtest.Path(t, "shapes")}
	for _, name := range append(logtest.RealLogs(t), logtest.Names(t, "shapes/*")...) {
		inputs = append(inputs, logtest.Path(t, name))
	}
	for _, input := range inputs {
		got := reportRun(t, "", input)
		require.Equal(t, exitOK, got.code, input)
		reportRequirePrintable(t, got.stdout)
		for line := range strings.SplitSeq(got.stdout, "\n") {
			assert.LessOrEqual(t, utf8.RuneCountInString(line), 100, input)
		}
	}
}

func TestReportOfSilentServer(t *testing.T) {
	r := reportOn(t, logtest.Path(t, "captured/v1.31-silent/apiserver.log.gz"))
	assert.Contains(t, ofKind(r.Findings, "no_blocks")[0].Next, "--vmodule=trace=2")
	for kind, want := range map[string]int{"webhook_failed_closed": 34, "lease_failure": 15} {
		count := 0
		for _, f := range ofKind(r.Findings, kind) {
			count += f.Count
		}
		assert.Equal(t, want, count, kind)
	}
}

func TestReportOfHealthyLog(t *testing.T) {
	got := reportRun(t, "I0721 05:23:12.068771       1 secure_serving.go:213] Serving securely on [::]:6443\n")
	assert.Equal(t, exitOK, got.code)
	assert.Contains(t, got.stdout, "Found nothing wrong")
}

func TestReportKeepsLogTextOffTheTerminal(t *testing.T) {
	const hostile = "\x1b]0;title\a\u202e\u009b2J\x7f"
	log := strings.ReplaceAll(string(logtest.Read(t, "field/etcd-stalls.log")), "user-agent:", "user-agent:"+hostile) +
		"\nE0721 05:32:00.000000       1 x.go:1] \"oops\" err=\"one\\nCRITICAL forged\\r\\x1b[2J\"\n"
	for _, format := range []string{"--json=false", "--json"} {
		got := reportRun(t, log, format, "--all", "--resource", "service.instance.id=a\n"+hostile)
		reportRequirePrintable(t, got.stdout)
		assert.Contains(t, got.stdout, "one CRITICAL forged")
	}
}

func TestReportAsJSONAndHTMLInAZone(t *testing.T) {
	page := filepath.Join(t.TempDir(), "report.html")
	got := reportRun(t, "", "--json", "--html", page, "--timezone", "Asia/Kolkata", logtest.Path(t, "field/etcd-stalls.log"))
	require.Equal(t, exitOK, got.code)
	var parsed struct{ Findings []map[string]any }
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &parsed))
	stalls := parsed.Findings[0]
	assert.Equal(t, "storage_stall", stalls["kind"])
	assert.Contains(t, stalls["title"], "between 05:30:28 and 05:30:57 Asia/Kolkata")
	assert.Regexp(t, `^2026-07-21T05:30:28\.\d+\+05:30$`, stalls["first"])
	assert.InDelta(t, 3760, stalls["longest_ms"], 10)
	assert.NotContains(t, got.stdout, "waterfall")
	assert.FileExists(t, page)
}

func TestReportPageInTheInputFolder(t *testing.T) {
	dir := t.TempDir()
	logtest.Write(t, dir, "apiserver.log", logtest.Read(t, "field/brief-stall.log"))
	first := reportRun(t, "", "--html", filepath.Join(dir, "report.html"), dir)
	assert.Contains(t, first.stdout, "Storage stalled")
	assert.Equal(t, first, reportRun(t, "", "--html", filepath.Join(dir, "report.html"), dir))
}

func TestReportNeverOverwritesALog(t *testing.T) {
	text := logtest.Read(t, "field/brief-stall.log")
	log := logtest.Write(t, t.TempDir(), "apiserver.log", text)
	assert.Equal(t, exitUsage, reportRun(t, "", "--html", log, log).code)
	assert.Equal(t, exitUsage, reportRun(t, "", "--html", log).code)
	after, err := os.ReadFile(log)
	require.NoError(t, err)
	assert.Equal(t, text, after)
}

func TestReportFailures(t *testing.T) {
	dir, log := t.TempDir(), logtest.Path(t, "field/brief-stall.log")
	missing := filepath.Join(dir, "missing", "x")
	for _, got := range []reportResult{reportRun(t, "", missing), reportRun(t, "this is no log\n")} {
		assert.Equal(t, exitFailed, got.code)
		assert.Empty(t, got.stdout, "nothing was read, so nothing may be claimed")
	}
	partly := reportRun(t, "", missing, log)
	assert.Equal(t, exitFailed, partly.code)
	assert.Contains(t, partly.stdout, "Storage stalled")

	assert.Equal(t, exitFailed, reportRun(t, "", "--html", missing, log).code)
	assert.Equal(t, exitUsage, reportRun(t, "", "--html", "-", log).code)
	assert.Equal(t, exitOK, reportRun(t, "").code)
}

func TestReportFieldsAreDocumented(t *testing.T) {
	docs, err := os.ReadFile("../../docs/reference.md")
	require.NoError(t, err)
	var check func(reflect.Type)
	check = func(of reflect.Type) {
		if of.Kind() == reflect.Slice {
			of = of.Elem()
		}
		if of.Kind() != reflect.Struct {
			return
		}
		for field := range of.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if field.IsExported() && name != "-" && name != "waterfall" {
				assert.True(t, field.Anonymous || strings.Contains(string(docs), "`"+name+"`"), name)
				check(field.Type)
			}
		}
	}
	check(reflect.TypeFor[report.Report]())
}
