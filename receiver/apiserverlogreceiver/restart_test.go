package apiserverlogreceiver

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

const versionLine = "I0310 10:00:00.000000 1 server.go:1] Version: v1.29.4\n"

// inPieces writes a log piece by piece, and lets between run after each. It returns
// the set of all that was delivered, without the paths, which rotation changes.
func inPieces(t *testing.T, pieces []string, between func(f *fixture, number int)) (got logtest.Result) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.start()
		for i, text := range pieces {
			f.write(podLog, text)
			between(f, i)
		}
		got = f.after(2 * settled)
	})
	seen := map[string]bool{}
	isRepeated := func(item any) bool {
		text := fmt.Sprint(item)
		defer func() { seen[text] = true }()
		return seen[text]
	}
	for _, record := range got.Records {
		delete(record.Attributes, "log.file.path")
	}
	got.Spans = slices.DeleteFunc(got.Spans, func(s logtest.Span) bool { return isRepeated(s) })
	got.Records = slices.DeleteFunc(got.Records, func(r logtest.Record) bool { return isRepeated(r) })
	return got
}

func keepRunning(f *fixture, _ int) { f.after(time.Second / 2) }

func restart(f *fixture, _ int) {
	f.after(time.Second / 2)
	f.stop()
	f.start()
}

// rotate does as the kubelet does, which also compresses the part before.
func (f *fixture) rotate(number int) {
	live := filepath.Join(f.dir, podLog)
	plain, err := filepath.Glob(live + ".*[0-9]")
	require.NoError(f.t, err)
	for _, path := range plain {
		text, err := os.ReadFile(path)
		require.NoError(f.t, err)
		require.NoError(f.t, os.WriteFile(path+".gz", logtest.Gzip(f.t, text), 0o600))
		require.NoError(f.t, os.Remove(path))
	}
	require.NoError(f.t, os.Rename(live, fmt.Sprintf("%s.20260310-%06d", live, number)))
}

// cutAtRandom cuts a log at the ends of random lines. betweenEntries moves each cut out of its entry.
func cutAtRandom(random *rand.Rand, log string, count int, betweenEntries bool) (pieces []string) {
	for ; count > 1; count-- {
		end := strings.LastIndexByte(log[:random.IntN(2*len(log)/count)], '\n') + 1
		if betweenEntries {
			end = stream.Cut([]byte(log[:end]), false)
		}
		if end > 0 {
			pieces, log = append(pieces, log[:end]), log[end:]
		}
	}
	return append(pieces, log)
}

func TestRestartsAtRandomLinesChangeNothing(t *testing.T) {
	for i, name := range []string{"apiserver", "etcd-1", "etcd-2", "kube-controller-manager", "kube-scheduler", "audit"} {
		t.Run(name, func(t *testing.T) {
			log, random := string(logtest.Read(t, "incidents/v1.25-short/logs/"+name+".log.gz")), rand.New(rand.NewPCG(1, uint64(i)))
			want := inPieces(t, []string{log}, keepRunning)
			require.NotEmpty(t, want.Records)
			logtest.RequireSame(t, want, inPieces(t, cutAtRandom(random, log, 25, false), restart))
			logtest.RequireSame(t, want, inPieces(t, cutAtRandom(random, log, 12, true), func(f *fixture, number int) {
				if random.IntN(2) == 0 {
					f.after(time.Second / 2)
				}
				if random.IntN(3) == 0 {
					f.rotate(number)
					return
				}
				f.stop()
				if random.IntN(2) == 0 {
					f.rotate(number)
				}
				f.start()
			}))
		})
	}
}

func TestARestartBetweenTwoLinesThatBelongTogether(t *testing.T) {
	const webhook = `failed calling webhook "a.example.com": failed to call webhook: Post "https://a.example.svc:443/?timeout=10s": context deadline exceeded`
	const raft = `{"level":"info","ts":"2026-03-10T11:00:0%d.000Z","logger":"raft","caller":"etcdserver/zap_raft.go:77","msg":"raft.node: 8e9e %s at term %d"}` + "\n"
	for name, pair := range map[string][]string{
		"version": {versionLine, errorLine},
		"start":   {versionLine, "I0310 10:00:02.000000 1 secure_serving.go:1] Serving securely on [::]:6443\n"},
		"stop": {
			"I0310 11:00:00.000000 1 controller.go:1] Shutting down kubernetes service endpoint reconciler\n",
			"I0310 11:00:01.000000 1 secure_serving.go:1] Stopped listening on [::]:6443\n",
		},
		"webhook": {
			"W0310 11:00:00.000000 1 dispatcher.go:1] Failed calling webhook, failing open a.example.com: " + webhook + "\n",
			"E0310 11:00:00.000100 1 dispatcher.go:2] " + webhook + "\n",
		},
		"timeout": {
			`E0310 11:00:00.000000 1 wrap.go:1] timeout or abort while handling: method=GET URI="/api/v1/pods" audit-ID="x"` + "\n",
			`E0310 11:00:00.100000 1 timeout.go:1] post-timeout activity - time-elapsed: 1ms, GET "/api/v1/pods" result: <nil>` + "\n",
		},
		"lease": {
			"I0310 11:00:00.000000 1 leaderelection.go:1] failed to renew lease kube-system/kube-scheduler: timed out waiting for the condition\n",
			"F0310 11:00:00.100000 1 server.go:1] leaderelection lost\n",
		},
		"leader": {fmt.Sprintf(raft, 0, "lost leader 91bc", 4), fmt.Sprintf(raft, 3, "elected leader fd42", 5)},
	} {
		t.Run(name, func(t *testing.T) {
			want, apart := inPieces(t, pair, keepRunning), logtest.Decode(t, pair[0])
			second := logtest.Decode(t, pair[1])
			apart.Spans, apart.Records = append(apart.Spans, second.Spans...), append(apart.Records, second.Records...)
			require.NotEqual(t, apart, logtest.Decode(t, pair[0]+pair[1]), "the second line must depend on the first")
			logtest.RequireSame(t, want, inPieces(t, pair, restart))
			logtest.RequireSame(t, want, inPieces(t, pair, func(f *fixture, number int) {
				restart(f, number)
				f.rotate(number)
			}))
		})
	}
}

func TestTheVersionOutlastsItsLineAndARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		path := f.write(podLog, versionLine)
		f.start()
		f.after(time.Second)
		require.NoError(t, os.Remove(path))
		f.write(podLog, logtest.SlowGet(1, 0, 600))
		f.after(2 * forgetInterval)
		f.stop()
		f.write(podLog, errorLine)
		f.start()
		assert.Len(t, f.after(settled).From("service.version", "v1.29.4").Records, 2)
	})
}

func TestAnOlderPartDoesNotGetANewerVersion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.write("a.log.1", errorLine)
		f.write("a.log", versionLine)
		f.refuse(nil, errors.New("down"))
		f.start()
		restart(f, 0)
		f.refuse(nil, nil)
		got := f.after(time.Minute)
		assert.NotContains(t, got.Events("")[0].Resource, "service.version")
	})
}

func TestWhatIsWrittenAfterARunWithoutFilesIsRead(t *testing.T) {
	for _, isKilled := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t)
			f.config.StartAt = "end"
			f.start()
			f.after(time.Second)
			beforeStop := f.store.snapshot()
			if f.stop(); isKilled {
				f.store.values = beforeStop
			}
			f.write(podLog, errorLine)
			f.start()
			assert.Len(t, f.after(settled).Records, 1)
		})
	}
}

func TestAFirstStartSkipsWhatIsThereButKnowsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.config.StartAt = "end"
		f.write(podLog, versionLine+logtest.SlowGet(1, 0, 600))
		f.start()
		assert.Empty(t, f.after(settled).Spans)
		f.write(podLog, errorLine)
		assert.Len(t, f.after(settled).From("service.version", "v1.29.4").Records, 1)
	})
}

func TestAFileThatIsRotatedWhileItsPieceWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		path := f.write(podLog, versionLine+errorLine)
		files := &files{config: f.config, paths: newLogPaths(f.config), text: &textReader{}}
		waiting := &piece{path: path, start: int64(len(versionLine)), tokens: [][]byte{[]byte(errorLine)}}
		for number, want := range []string{path, path + ".20260310-000000", path + ".20260310-000000.gz"} {
			found, earlier := files.locate(waiting)
			assert.Equal(t, want, found)
			assert.Empty(t, earlier)
			f.rotate(number)
			f.write(podLog, blocks(number, 1))
		}
	})
}
