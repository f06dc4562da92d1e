package input

import (
	"bytes"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

const (
	undated   = "E0222 15:46:23.630000 1 a.go:1] undated\n"
	etcdLine  = `{"level":"info","ts":"2023-02-22T15:45:43.630Z","caller":"mvcc/index.go:214","msg":"compact tree index"}` + "\n"
	auditLine = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"a","stage":"ResponseComplete","requestURI":"/api","verb":"get",` +
		`"requestReceivedTimestamp":"2023-02-22T15:00:00.000000Z","stageTimestamp":"2023-02-22T15:00:00.100000Z"}` + "\n"
)

func TestWhereTheYearComesFrom(t *testing.T) {
	filler := strings.Repeat("I0222 15:46:24.000000 1 a.go:1] filler\n", 5000)
	for name, c := range map[string]struct {
		files     map[string]string
		year      int
		isGuessed bool
	}{
		"nothing":                    {map[string]string{"a.log": undated, "b.log": filler}, 2026, true},
		"etcd's section above":       {map[string]string{"a.log": "==> etcd [1] <==\n" + etcdLine + "==> kube-apiserver [2] <==\n" + undated}, 2023, false},
		"etcd's section far below":   {map[string]string{"a.log": undated + filler + "==> etcd [1] <==\n" + etcdLine}, 2023, false},
		"an audit event below":       {map[string]string{"a.log": undated + filler + auditLine}, 2023, false},
		"another program's line":     {map[string]string{"a.log": undated + `time="2023-02-22T15:46:24Z" level=info msg="hello"` + "\n"}, 2023, false},
		"klog's file heading":        {map[string]string{"a.log": "Log file created at: 2023/02/22 15:40:00\n" + undated}, 2023, false},
		"journalctl's heading":       {map[string]string{"a.log": "-- Logs begin at Sat 2022-01-01 00:00:00 UTC, end at Wed 2023-02-22 15:50:00 UTC. --\nFeb 22 15:46:23 cp kube-apiserver[1]: " + undated}, 2023, false},
		"etcd's log":                 {map[string]string{"a.log": undated, "etcd.log": etcdLine}, 2023, false},
		"an audit log in a folder":   {map[string]string{"a.log": undated, "audit/audit.log": auditLine}, 2023, false},
		"another log's prefix":       {map[string]string{"a.log": undated, "b.log": "2023-02-22T15:46:24Z stderr F " + filler[:39]}, 2023, false},
		"its own folder first":       {map[string]string{"1/etcd.log": strings.ReplaceAll(etcdLine, "2023", "2021"), "2/a.log": undated, "2/etcd.log": etcdLine}, 2023, false},
		"its own line before others": {map[string]string{"a.log": undated + filler + auditLine, "etcd.log": strings.ReplaceAll(etcdLine, "2023", "2021")}, 2023, false},
		"a log from months before":   {map[string]string{"a.log": undated, "etcd.log": strings.ReplaceAll(etcdLine, "2023-02", "2022-11")}, 2023, true},
		"a file that is no log":      {map[string]string{"a.log": undated, "notes.txt": "2019-02-22 10:00:00 bought the server\n"}, 2026, true},
	} {
		t.Run(name, func(t *testing.T) {
			dir, got := t.TempDir(), newCollector(t)
			for path, text := range c.files {
				logtest.Write(t, dir, path, []byte(text))
			}
			got.read(t, dir)
			require.Len(t, got.events(), 1)
			assert.Equal(t, c.year, got.events()[0].Time.Year())
			assert.Equal(t, c.isGuessed, strings.Contains(strings.Join(got.warnings, "\n"), "is a guess; --year sets it"), got.warnings)
		})
	}
}

func TestTheYearInASavedFile(t *testing.T) {
	got, _ := read(t, nil, logtest.Path(t, "cases/year-in-file-ignored.log"))
	require.Len(t, got.Records, 2)
	for _, record := range got.Records {
		assert.Equal(t, "2023-02-22", record.Time.UTC().Format("2006-01-02"))
	}
}

func TestTheZoneOfAnOldBlockHoldsForTheLinesAboveIt(t *testing.T) {
	got := readSaved(t, []byte("E0308 08:48:00.000000 1 a.go:1] early\n"+
		`I0308 08:48:17.000000 1 trace.go:76] Trace[1]: "R" (started: 2019-03-08 08:48:13 +0800 CST m=+9.8) (total time: 4s):`))
	assert.Equal(t, "2019-03-08 00:48", got.Records[0].Time.UTC().Format("2006-01-02 15:04"))
}

type countingFile struct {
	io.ReaderAt
	count atomic.Int64
}

func (f *countingFile) ReadAt(p []byte, at int64) (int, error) {
	n, err := f.ReaderAt.ReadAt(p, at)
	f.count.Add(int64(n))
	return n, err
}

func TestAFileWithoutBlocksIsReadOnce(t *testing.T) {
	const lines = 30_000 // Their items do not fit into memory.
	log := bytes.Repeat([]byte(undated), lines)
	file, c := &countingFile{ReaderAt: bytes.NewReader(log)}, newCollector(t)
	c.Stdin = io.NewSectionReader(file, 0, int64(len(log)))
	c.read(t)
	assert.Len(t, c.events(), lines)
	assert.Equal(t, int64(len(log)), file.count.Load())
	assert.Equal(t, []string{"standard input: the lines do not show their year, so 2026 is a guess; --year sets it"}, c.warnings)
}
