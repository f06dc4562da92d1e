package main

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/collect/manifest"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

var citedLine = regexp.MustCompile("`([^` ]+):(\\d+)` \\| `([^`]*)`")

func TestMarkdownIsReadyForATicket(t *testing.T) {
	got := reportRun(t, "", "--markdown", logtest.Path(t, "incidents/v1.33-default/logs"))
	require.Equal(t, exitOK, got.code)
	assert.Regexp(t, `(?s)^# .*\n\nStorage stalled.*## Impact.*Of 5,183 requests.*## Chronology.*## What to do\n\n- \[ \] .*## Evidence.*etcd-1.log.gz:\d+.*## Requests`, got.stdout)
	for _, logs := range logtest.Names(t, "clusters/ha-faults/logs", "incidents/v1.33-default/logs") {
		all := reportRun(t, "", "--markdown", "--all", logtest.Path(t, logs)).stdout
		assert.Equal(t, strings.Count(all, "\n### "), strings.Count(all, "| File and line |"), "every finding of %s cites a line", logs)
	}
	assert.NotRegexp(t, `#\d`, got.stdout, "that would link to another ticket")
	assert.Equal(t, exitUsage, reportRun(t, "", "--markdown", "--json").code)
}

func TestEvidenceHasItsTrueLine(t *testing.T) {
	plain := string(logtest.Read(t, "field/etcd-stalls.log"))
	eachLine := func(wrap func(string) string) (log string) {
		for line := range strings.Lines(plain) {
			log += wrap(strings.TrimSuffix(line, "\n")) + "\n"
		}
		return log
	}
	const cri = "2026-07-21T05:30:00.000000000Z stderr "
	reversed := strings.Split(string(logtest.Read(t, "incidents/v1.33-default/logs/etcd-1.log.gz")), "\n")
	slices.Reverse(reversed)
	for name, log := range map[string]string{
		"plain.log":     plain,
		"packed.log.gz": plain,
		"windows.log":   "\ufeff" + eachLine(func(line string) string { return line + "\r" }),
		"bundle.txt":    "==> dmesg <==\nsome text\n\n==> kube-apiserver [0123456789ab] <==\n" + plain,
		"cri.log":       eachLine(func(line string) string { return cri + "F " + line }),
		"pieces.log": eachLine(func(line string) string {
			return cri + "P " + line[:len(line)*9/10] + "\n" + cri + "F " + line[len(line)*9/10:]
		}),
		"docker.log": eachLine(func(line string) string {
			return fmt.Sprintf(`{"log":%q,"stream":"stderr","time":"2026-07-21T05:30:00Z"}`, line+"\n")
		}),
		"no-line-ends.log": eachLine(func(line string) string {
			return fmt.Sprintf(`{"log":%q,"stream":"stderr","time":"2026-07-21T05:30:00Z"}`, line)
		}),
		"export.csv": "timestamp,message\n" + eachLine(func(line string) string {
			return `2026-07-21T05:30:00Z,"` + strings.ReplaceAll(line, `"`, `""`) + `"`
		}),
		"newest-first.log": strings.Join(reversed, "\n"),
	} {
		data := []byte(log)
		if strings.HasSuffix(name, ".gz") {
			data = logtest.Gzip(t, data)
		}
		path, lines := logtest.Write(t, t.TempDir(), name, data), strings.Split(log, "\n")
		cited := citedLine.FindAllStringSubmatch(reportRun(t, "", "--markdown", "--all", path).stdout, -1)
		require.Greater(t, len(cited), 3, name)
		for _, found := range cited {
			number, err := strconv.Atoi(found[2])
			require.NoError(t, err)
			// A request begins with its handler, and etcd's work ends with its kind.
			word := strings.Trim(strings.Fields(strings.TrimPrefix(found[3], "etcd "))[0], ":")
			assert.Equal(t, path, found[1])
			if name == "newest-first.log" && word != "fdatasync" {
				continue
			}
			assert.Contains(t, lines[number-1], word, name)
		}
	}
}

func TestABundleSaysWhatItLacks(t *testing.T) {
	dir := t.TempDir()
	logtest.Write(t, dir, "cp1/kube-apiserver.log", logtest.Read(t, "field/etcd-stalls.log"))
	var list bytes.Buffer
	gap := manifest.Gap{Log: manifest.Log{Host: "cp1", Kind: manifest.Audit}, Reason: manifest.Forbidden, Detail: "not \x1b[31mallowed"}
	require.NoError(t, (&manifest.Manifest{Version: manifest.Version, Lacking: []manifest.Gap{gap}}).Write(&list))
	logtest.Write(t, dir, manifest.FileName, list.Bytes())
	got := reportRun(t, "", "--all", dir)
	assert.Regexp(t, `NOTE +Some logs could not be collected.*\n +Lacking: the audit log on cp1: not`, got.stdout)
	reportRequirePrintable(t, got.stdout)
	assert.NotContains(t, got.stderr, "passed over")

	logtest.Write(t, dir, manifest.FileName, list.Bytes()[:20])
	got = reportRun(t, "", "--all", dir)
	assert.Equal(t, exitOK, got.code)
	assert.Contains(t, got.stdout, manifest.FileName+" is damaged")
}

func TestAPackedLogIsKnownByItsName(t *testing.T) {
	for _, name := range []string{"a.log", "a.log.gz", "a.log.1.xz", "a.log.bz2", "a.LOG.zst"} {
		assert.True(t, hasLogName(name), name)
	}
	assert.False(t, hasLogName("spans.json.xz"))
}
