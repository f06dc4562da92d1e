package etcd

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

func at(text string) scan.DateTime {
	when, _ := scan.ReadDateTime(text)
	return when
}

func read(t *testing.T, text string) Entry {
	t.Helper()
	line, ok := Scan([]byte(text))
	require.True(t, ok, text)
	var entry Entry
	line.Fill(&entry)
	return entry
}

var slowSync = Entry{
	Program: Etcd, Level: Warning, Time: at("2025-09-27T15:33:21.0655Z"), File: "wal/wal.go", Line: 805,
	Message: "slow fdatasync", Pairs: []Pair{{"took", "4.0505s", true}},
}

var ownLines = map[string]struct {
	text string
	want Entry
}{
	"JSON": {
		`{"level":"warn","ts":"2025-09-27T15:33:21.065500Z","caller":"wal/wal.go:805","msg":"slow fdatasync","took":"4.0505s"}`, slowSync,
	},
	"JSON with sorted keys": {
		`{"caller": "wal/wal.go:805", "level": "warn", "msg": "slow fdatasync", "took": "4.0505s", "ts": "2025-09-27T15:33:21.065500Z"}`, slowSync,
	},
	"JSON with a Unix time": {
		`{"level":"warn","ts":1758987201.0655,"caller":"wal/wal.go:805","msg":"slow fdatasync","took":"4.0505s"}`, slowSync,
	},
	"JSON that is cut off": {
		`{"level":"warn","ts":"2025-09-27T15:33:21.065500Z","caller":"wal/wal.go:805","msg":"slow fdatasync","took":"4.0505s","expected-dur>`, slowSync,
	},
	"console": {
		"2025-09-27T15:33:21.065500Z\twarn\twal/wal.go:805\tslow fdatasync\t{\"took\": \"4.0505s\"}", slowSync,
	},
	"console with spaces for tabs": {
		`2025-09-27T15:33:21.065500Z    warn    wal/wal.go:805  slow fdatasync  {"took": "4.0505s"}`, slowSync,
	},
	"console with a logger": {
		"2025-09-27T21:03:21.000000+0530\tinfo\traft\tv3@v3.6.0/raft.go:970\ta1 became leader at term 2",
		Entry{
			Program: Etcd, Level: Info, Time: at("2025-09-27T21:03:21+05:30"), File: "v3@v3.6.0/raft.go", Line: 970,
			Message: "a1 became leader at term 2", Pairs: []Pair{{"logger", "raft", true}},
		},
	},
	"capnslog": {
		"2026-12-25 15:31:47.928937 W | wal: sync duration of 1.99s, expected less than 1s",
		Entry{
			Program: Etcd, Level: Warning, Time: at("2026-12-25 15:31:47.928937"),
			Message: "sync duration of 1.99s, expected less than 1s", Pairs: []Pair{{"logger", "wal", true}},
		},
	},
	"capnslog with --debug": {
		"2026-12-25 15:31:47.928937 [etcd.go:12] C | etcdmain: no space",
		Entry{
			Program: Etcd, Level: Fatal, Time: at("2026-12-25 15:31:47.928937"), File: "etcd.go", Line: 12,
			Message: "no space", Pairs: []Pair{{"logger", "etcdmain", true}},
		},
	},
	"raft": {
		"raft2026/12/25 15:30:56 INFO: raft.node: a1 lost leader b2 at term 3",
		Entry{
			Program: Etcd, Level: Info, Time: at("2026-12-25 15:30:56"),
			Message: "raft.node: a1 lost leader b2 at term 3", Pairs: []Pair{{"logger", "raft", true}},
		},
	},
	"kine": {
		`time="2025-08-23T03:41:22+02:00" level=error msg="error while range on /registry/health : \"db\" is locked"`,
		Entry{Program: Kine, Level: Error, Time: at("2025-08-23T03:41:22+02:00"), Message: `error while range on /registry/health : "db" is locked`},
	},
	"kine on a terminal": {
		`ERRO[0012] Compact failed: database is locked`,
		Entry{Program: Kine, Level: Error, Message: "Compact failed: database is locked"},
	},
	"kine as JSON": {
		`{"message":"Compact failed: database is locked","severity":"error","time":"2025-08-23T03:41:22.5Z"}`,
		Entry{Program: Kine, Level: Error, Time: at("2025-08-23T03:41:22.5Z"), Message: "Compact failed: database is locked"},
	},
}

var otherLines = []string{
	``,
	`I0927 15:33:21.085700       1 trace.go:236] Trace[496555068]: "Update" (total time: 4210ms):`,
	`{"ts":1758987201065.5,"caller":"storage/util.go:12","msg":"a component's own JSON","v":0}`,
	`{"level":"warn","ts":"2026-12-25T14:42:10.209138Z","logger":"etcd-client","caller":"v3@v3.6.4/retry_interceptor.go:65","msg":"retrying of unary invoker failed"}`,
	`{"level":"warn","ts":"2020-06-30T01:17:40.457Z","caller":"clientv3/retry_interceptor.go:61","msg":"retrying of unary invoker failed"}`,
	`{"level":"error","ts":"2025-09-27T15:33:21Z","caller":"controller/controller.go:329","msg":"Reconciler error"}`,
	`{"level":"error","ts":"2025-09-27T15:33:21Z","caller":"storage/bucket.go:12","msg":"upload failed"}`,
	`{"level":"info","ts":"2025-09-27T15:33:21Z","logger":"setup","msg":"starting manager"}`,
	`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata"}`,
	`{"log":"2026-12-25 15:31:47.928937 W | wal: sync duration of 1.99s\n","stream":"stderr","time":"2026-12-25T15:31:47Z"}`,
	"2025-09-27T15:33:21.065Z\tINFO\tcontrollers/pod.go:80\treconciled",
	"2026-12-25 15:31:47.928937 W | op-mon: mon a is out of quorum",
	`time="2025-08-23T03:41:22Z" level=info msg="Starting k3s v1.30.4+k3s1 (98262b5d)"`,
	`time="2025-08-23T03:41:22Z" level=error msg="Failed to list nodes: Slow SQL (started: never)"`,
	`INFO[0001] Running kube-apiserver --advertise-port=6443`,
}

func TestReadsEveryFormat(t *testing.T) {
	for name, test := range ownLines {
		t.Run(name, func(t *testing.T) { assert.Equal(t, test.want, read(t, test.text)) })
	}
}

func TestLeavesOtherProgramsAlone(t *testing.T) {
	for _, text := range otherLines {
		assert.False(t, Begins([]byte(text)), text)
		assert.Equal(t, -1, Index([]byte("Aug 23 03:41:22 edge-1 k3s[901]: "+text), 1024), text)
	}
}

func TestIndexFindsTheEndOfAPrefix(t *testing.T) {
	for _, prefix := range []string{
		"", "Aug 23 03:41:22 edge-1 k3s[901]: ", "2025-08-23T03:41:22+0000 edge-1 etcd[901]: ", "etcd.log:12:", "etcd.log-",
		"2025-08-23T03:41:22.123456789Z stderr F ", "[pod/etcd-a/etcd] 2025-08-23T03:41:22.123456789Z ",
	} {
		for _, test := range ownLines {
			assert.Equal(t, len(prefix), Index([]byte(prefix+test.text), 1024), prefix+test.text)
		}
	}
	assert.Equal(t, -1, Index([]byte("a long prefix "+ownLines["raft"].text), 5))
}

func TestLookingDoesNotAllocate(t *testing.T) {
	var lines [][]byte
	for _, test := range ownLines {
		lines = append(lines, []byte(test.text), []byte("host k3s[1]: "+test.text))
	}
	for _, text := range otherLines {
		lines = append(lines, []byte(text))
	}
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		for _, line := range lines {
			Scan(line)
			Index(line, 1024)
		}
	}))
}

const (
	traceHead = `{"level":"info","ts":"2026-12-25T14:45:00.260804Z","caller":"traceutil/trace.go:172",`
	traceBody = `"detail":"{range_begin:/registry/a:b; range_end:; response_count:1; }","duration":"2.45s","start":"2026-12-25T14:44:57.810164Z",`
	trace36   = traceHead + `"msg":"trace[18] range",` + traceBody +
		`"steps":["trace[18] 'agreement among raft nodes'  (duration: 1.5s)","trace[18] 'range keys' {req_type:range; } (duration: 4.1µs)"]}`
	trace37 = traceHead + `"msg":"trace","trace_id":18,"operation":"range",` + traceBody +
		`"steps":["'agreement among raft nodes' (duration: 1.5s)","'range keys' {req_type:range; } (duration: 4.1µs)"],"step_count":2}`
)

func TestTrace(t *testing.T) {
	for _, text := range []string{trace36, trace37} {
		entry := read(t, text)
		trace, ok := entry.Trace()
		require.True(t, ok)
		assert.Equal(t, Trace{
			Number: 18, Operation: "range", Start: at("2026-12-25T14:44:57.810164Z").Wall, Duration: 2450 * time.Millisecond,
			Fields: []Pair{{"range_begin", "/registry/a:b", true}, {"range_end", "", true}, {"response_count", "1", false}},
			Steps: []Step{
				{Message: "agreement among raft nodes", Duration: 1500 * time.Millisecond},
				{Message: "range keys", Fields: []Pair{{"req_type", "range", true}}, Duration: 4100},
			},
		}, trace)
	}
	_, ok := slowSync.Trace()
	assert.False(t, ok)
}

func TestStatement(t *testing.T) {
	const times = "Slow SQL (started: 2025-08-23 05:41:20.203 +0200 CEST m=+4100.0) (total time: 2.4s): "
	for _, text := range []string{
		`time="2025-08-23T03:41:22Z" level=info msg="` + times + `SELECT 1 WHERE a = ? : [[/registry/secrets/a [107 56 115]]]"`,
		`time="2025-08-23T03:41:22Z" level=info msg="` + times + `SELECT 1 WHERE a = ?" duration=2.4s`,
		`time="2025-08-23T03:41:22Z" level=info msg="Slow SQL: SELECT 1 WHERE a = ?" duration=2.4s name=List started="2025-08-23T03:41:20.203Z"`,
		`INFO[2025-08-23T03:41:22.603Z] Slow SQL: SELECT 1 WHERE a = ?  duration=2.4s name=List started="2025-08-23T03:41:20.203Z"`,
		`{"duration":"2.4s","message":"Slow SQL: SELECT 1 WHERE a = ?","severity":"info","started":"2025-08-23T03:41:20.203Z","time":"2025-08-23T03:41:22Z"}`,
		times + " SELECT 1 WHERE a = ?",
	} {
		entry := read(t, text)
		statement, ok := entry.Statement()
		assert.True(t, ok, text)
		assert.Equal(t, Statement{"SELECT 1 WHERE a = ?", at("2025-08-23T03:41:20.203Z").Wall, 2400 * time.Millisecond}, statement, text)
	}
}

func TestStoredObjectsAreLeftOut(t *testing.T) {
	const head = `time="2025-08-23T03:41:22Z" level=error msg="error in txn success:<request_put:<key:\"/registry/secrets/a\" value:\"pass\\\": word`
	assert.Equal(t, "error in txn: database is locked", read(t, head+`\" > > : database is locked"`).Message)
	assert.Equal(t, "error in txn", read(t, head).Message, "a line that is cut off")
	const login = `2020-05-13 16:45:22.917756 W | etcdserver: request "authenticate:<name:root simple_token:abc>" took too long`
	assert.Equal(t, `request "authenticate:<name:root >" took too long`, read(t, login).Message)
}

func FuzzScan(f *testing.F) {
	for _, test := range ownLines {
		f.Add([]byte(test.text))
	}
	for _, text := range append([]string{trace36, trace37}, otherLines...) {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		i := Index(text, 1024)
		line, ok := Scan(text[max(i, 0):])
		if !ok {
			require.Equal(t, -1, i)
			return
		}
		var entry Entry
		line.Fill(&entry)
		texts := []string{entry.Message, entry.File}
		trace, _ := entry.Trace()
		for _, pair := range append(entry.Pairs, trace.Fields...) {
			texts = append(texts, pair.Key, pair.Value)
		}
		for _, step := range trace.Steps {
			texts = append(texts, step.Message)
			require.GreaterOrEqual(t, step.Duration, time.Duration(0))
		}
		statement, _ := entry.Statement()
		require.True(t, utf8.ValidString(strings.Join(append(texts, statement.SQL), " ")))
		require.LessOrEqual(t, len(entry.Pairs), MaxPairs)
	})
}
