package stream_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

// saved is one line of a log, with what a wrapper knows about it.
type saved struct {
	text   string
	number int
	time   time.Time
	random *rand.Rand
}

// pieces cuts the line at random, as a runtime does with a long one.
func (s saved) pieces() (pieces []string) {
	rest := []rune(s.text)
	for len(rest) > 1 && s.random.IntN(4) == 0 {
		n := 1 + s.random.IntN(len(rest)-1)
		pieces, rest = append(pieces, string(rest[:n])), rest[n:]
	}
	return append(pieces, string(rest))
}

func (s saved) iso() string { return s.time.Format(time.RFC3339Nano) }

func quote(s string) string {
	quoted, _ := json.Marshal(s) // A string always marshals.
	return string(quoted)
}

func cri(s saved) string {
	pieces := s.pieces()
	var out string
	for _, piece := range pieces[:len(pieces)-1] {
		out += s.iso() + " stderr P " + piece + "\n" + s.iso() + ` stdout F {"kind":"Event","message":"audit"}` + "\n"
	}
	return out + s.iso() + " stderr F " + pieces[len(pieces)-1] + "\n"
}

func prefixed(prefix func(saved) string) func(saved) string {
	return func(s saved) string { return prefix(s) + s.text + "\n" }
}

func constant(prefix string) func(saved) string {
	return prefixed(func(saved) string { return prefix })
}

var wrappers = map[string]struct {
	wrap     func(saved) string
	resource map[string]any
}{
	"CRI": {wrap: cri},
	"Docker": {wrap: func(s saved) (out string) {
		pieces := s.pieces()
		pieces[len(pieces)-1] += "\n"
		for _, piece := range pieces {
			out += fmt.Sprintf(`{"log":%s,"stream":"stderr","time":%q}`+"\n", quote(piece), s.iso())
		}
		return out
	}},
	"journal": {
		prefixed(func(s saved) string { return s.time.Format(time.Stamp) + " cp-1 k3s[608]: " }),
		map[string]any{"host.name": "cp-1", "service.instance.id": "cp-1", "service.name": "kube-apiserver"},
	},
	"journal in another zone": {
		prefixed(func(s saved) string {
			return s.time.In(time.FixedZone("", -5*3600)).Format("2006-01-02T15:04:05-0700") + " cp microk8s.daemon-kubelet[7]: "
		}),
		map[string]any{"host.name": "cp", "service.name": "kubelet"},
	},
	"journal as JSON": {
		func(s saved) string {
			return fmt.Sprintf(`{"__CURSOR":"s=1","__REALTIME_TIMESTAMP":"%d","_HOSTNAME":"cp","SYSLOG_IDENTIFIER":"rke2","MESSAGE":%s}`+"\n", s.time.UnixMicro(), quote(s.text))
		},
		map[string]any{"host.name": "cp"},
	},
	"kubectl --timestamps": {wrap: prefixed(func(s saved) string { return s.iso() + " " })},
	"kubectl --prefix": {
		prefixed(func(s saved) string { return "[pod/kube-apiserver-a/kube-apiserver] " + s.iso() + " " }),
		map[string]any{"k8s.pod.name": "kube-apiserver-a", "k8s.container.name": "kube-apiserver"},
	},
	"stern in colour": {
		constant("\x1b[32mkube-system\x1b[0m \x1b[32mkube-apiserver-a\x1b[0m \x1b[1;36mkube-apiserver\x1b[0m "),
		map[string]any{"k8s.namespace.name": "kube-system", "service.instance.id": "kube-apiserver-a"},
	},
	"grep -n": {
		prefixed(func(s saved) string { return fmt.Sprintf("logs/cp-1.log:%d:", s.number) }),
		map[string]any{"service.instance.id": "logs/cp-1.log"},
	},
	"grep over pod logs": {
		prefixed(func(s saved) string { return "pods/ns_pod_uid/kube-apiserver/0.log:" + s.iso() + " stderr F " }),
		map[string]any{"k8s.pod.uid": "uid"},
	},
	"k0s": {
		func(s saved) string {
			return fmt.Sprintf(`time=%q level=info msg=%q component=kube-scheduler stream=stderr`+"\n", s.time.Format(time.DateTime), s.text)
		},
		map[string]any{"service.name": "kube-scheduler"},
	},
	"talosctl":           {prefixed(func(s saved) string { return "192.0.2.1: " + s.iso() + " stderr F " }), map[string]any{"service.instance.id": "192.0.2.1"}},
	"Loki":               {wrap: prefixed(func(s saved) string { return s.iso() + ` {pod="a"} ` })},
	"CRI inside JSON":    {wrap: func(s saved) string { return `{"message":` + quote(s.iso()+" stderr F "+s.text) + "}\n" }},
	"compose":            {constant("apiserver-1  | "), map[string]any{"service.instance.id": "apiserver-1"}},
	"a test's own log":   {wrap: prefixed(func(s saved) string { return s.time.Format(time.StampMilli) + ": INFO: " })},
	"cat -n":             {wrap: prefixed(func(s saved) string { return fmt.Sprintf("%6d\t", s.number) })},
	"quoted":             {constant("> "), map[string]any{"service.instance.id": "apiserver.log"}},
	"indented":           {wrap: constant("    ")},
	"carriage returns":   {wrap: func(s saved) string { return s.text + "\r\n" }},
	"marks on all lines": {wrap: constant("\uFEFF")},
}

// wrap saves a log line by line. The wrapper's clock runs just behind klog's.
func wrap(log []byte, seed uint64, how func(saved) string) []string {
	line := saved{random: rand.New(rand.NewPCG(seed, 0))}
	var out []string
	for text := range strings.Lines(string(log)) {
		line.text = strings.TrimSuffix(text, "\n")
		line.number++
		if header := (klog.Header{}); klog.ParseHeader([]byte(text), &header) {
			line.time = header.Stamp.In(2026).Add(137 * time.Microsecond)
		} else if entry, ok := klog.ScanJSON([]byte(line.text)); ok {
			line.time = entry.Time
		}
		out = append(out, how(line))
	}
	return out
}

// decodeInCuts reads a log as the receiver does: it grows by random amounts, and
// each part up to a cut is decoded and flushed.
func decodeInCuts(t *testing.T, log []byte, seed uint64) logtest.Result {
	t.Helper()
	random, out := rand.New(rand.NewPCG(seed, 1)), &model.Batch{}
	decoder := stream.NewDecoder(logtest.Options(t, stream.Settings{}), envelope.FromPath("apiserver.log"))
	for done, written := 0, 0; done < len(log); {
		written = min(len(log), written+1+random.IntN(4000))
		cut := done + stream.Cut(log[done:written], false)
		if written == len(log) {
			cut = written
		}
		require.Less(t, written-cut, 1<<17, "cuts must keep coming")
		decoder.Decode(log[done:cut], out)
		decoder.Flush(out)
		done = cut
	}
	return logtest.Of(out)
}

func TestWrappedAndCutAtRandom(t *testing.T) {
	// Between them: no end lines, errors over several lines, nesting, and JSON.
	logs := []string{"field/brief-stall.log", "captured/v1.17/apiserver.log.gz", "captured/v1.25/apiserver.log.gz", "captured/v1.29-json-kolkata/apiserver.log.gz"}
	for seed, name := range logs {
		log := logtest.Read(t, name)
		// What a refused call to the API means depends on the program, and some wrappers name another.
		log = regexp.MustCompile(`(?m)^E.* Get https://127.0.0.1:6443/.*\n`).ReplaceAll(log, nil)
		want := logtest.Decode(t, log)
		logtest.RequireSameContent(t, want, decodeInCuts(t, log, uint64(seed)))
		for how, wrapper := range wrappers {
			t.Run(name+"/"+how, func(t *testing.T) {
				t.Parallel()
				got := decodeInCuts(t, []byte(strings.Join(wrap(log, uint64(seed), wrapper.wrap), "")), uint64(seed))
				logtest.RequireSameContent(t, want, got)
				assert.Subset(t, got.Spans[0].Resource, wrapper.resource)
			})
		}
	}
}

func TestInterleavedPodsStayApart(t *testing.T) {
	logs := map[string][]byte{
		"kube-apiserver-1": logtest.Read(t, "captured/v1.25/apiserver.log.gz"),
		"kube-apiserver-2": logtest.Read(t, "captured/v1.29-deep/apiserver.log.gz"),
	}
	queues := [][]string{
		wrap(logs["kube-apiserver-1"], 0, constant("kube-apiserver-1 kube-apiserver ")),
		wrap(logs["kube-apiserver-2"], 0, constant("kube-apiserver-2 kube-apiserver ")),
	}
	var mixed []byte
	for random := rand.New(rand.NewPCG(3, 0)); len(queues[0])+len(queues[1]) > 0; {
		if queue := &queues[random.IntN(2)]; len(*queue) > 0 {
			mixed, *queue = append(mixed, (*queue)[0]...), (*queue)[1:]
		}
	}
	got := decodeInCuts(t, mixed, 4)
	for pod, log := range logs {
		logtest.RequireSameContent(t, logtest.Decode(t, log), got.From("k8s.pod.name", pod))
	}
}

const (
	blockHeader = `I0310 11:12:15.421402       1 trace.go:236] Trace[1]: "Get" url:/api/v1/nodes/a (10-Mar-2025 11:12:14.863) (total time: 557ms):`
	blockStep   = `Trace[1]: ---"About to write a response" 557ms (11:12:15.420)`
	blockEnd    = `Trace[1]: [557.9ms] [557.9ms] END`
	wholeBlock  = blockHeader + "\n" + blockStep + "\n" + blockEnd + "\n"
	errorLine   = "E0310 11:12:16.000000       1 a.go:1] boom\n"
)

func TestOtherWaysOfSaving(t *testing.T) {
	want := logtest.Decode(t, wholeBlock+errorLine)
	require.Len(t, want.Spans, 2)
	indent := "\n" + strings.Repeat(" ", 30)
	for name, log := range map[string]string{
		"rsyslog's #012":             "Mar 10 11:12:15 cp k3s: " + blockHeader + "#012" + blockStep + "#012" + blockEnd + "\nMar 10 11:12:16 cp k3s: " + errorLine,
		"the journal's indent":       "Mar 10 11:12:15 cp k3s[1]: " + blockHeader + indent + blockStep + indent + blockEnd + "\nMar 10 11:12:16 cp k3s[1]: " + errorLine,
		"grep -A":                    "a.log:7:" + blockHeader + "\na.log-8-" + blockStep + "\na.log-9-" + blockEnd + "\n--\na.log:12:" + errorLine,
		"grep --color":               strings.ReplaceAll(wholeBlock, "Trace", "\x1b[01;31m\x1b[KTrace\x1b[m\x1b[K") + errorLine,
		"no-break spaces":            strings.ReplaceAll(wholeBlock+errorLine, " ", "\u00a0"),
		"double spacing":             strings.ReplaceAll(wholeBlock+errorLine, "\n", "\n\n"),
		"trailing spaces":            strings.ReplaceAll(wholeBlock+errorLine, "\n", "  \n"),
		"cat without a last newline": strings.TrimSuffix(wholeBlock, "\n") + errorLine,
		"a ticket":                   "Our log:\n```\n" + wholeBlock + "```\nand later\n" + errorLine,
		"etcd's client in between": blockHeader + "\n" + `{"level":"warn","ts":"2025-03-10T11:12:15.4Z","logger":"etcd-client","caller":"v3/retry_interceptor.go:62","msg":"retrying","error":"context canceled"}` +
			"\n" + blockStep + "\n" + blockEnd + "\n" + errorLine,
	} {
		t.Run(name, func(t *testing.T) { logtest.RequireSameContent(t, want, logtest.Decode(t, log)) })
	}
}

func TestOtherProgramsLinesStayOutOfAnEntry(t *testing.T) {
	const k3s, timedOut = "Mar 10 11:12:16 cp k3s[1]: ", "E0310 11:12:16.000000 1 status.go:71] etcdserver: request timed out\n"
	for next, reason := range map[string]model.SkipReason{
		k3s + `{"level":"warn","ts":"2025-03-10T11:12:16Z","caller":"controller/controller.go:1","msg":"context canceled"}`: model.NotKlog,
		k3s + `time="2025-03-10T11:12:16Z" level=info msg="connection refused"`:                                             model.BelowSeverity,
		"Mar 10 11:12:16 cp haproxy[9]: connection refused":                                                                 model.OtherText,
	} {
		out := logtest.Output(t, stream.Settings{}, []byte(k3s+timedOut+next))
		logtest.RequireSameContent(t, logtest.Decode(t, timedOut), logtest.Of(out))
		assert.Equal(t, int64(1), out.Stats.Skipped[reason], next)
	}
	assert.Equal(t, "timeout", logtest.Decode(t, timedOut+"proxy: connection refused").Records[0].Attributes["error.type"])
}

func TestACrashIsARecord(t *testing.T) {
	const crash = "panic: runtime error\n\ngoroutine 1 [running]:"
	record := logtest.Decode(t, "I0310 11:12:16.000000 1 a.go:1] fine\n"+crash).Records[0]
	assert.Equal(t, crash, record.Body)
	assert.Equal(t, plog.SeverityNumberFatal, record.Severity)
	assert.Equal(t, "2026-03-10 11:12:16", stamp(record.Time))
}

func TestClusterInfoDump(t *testing.T) {
	r := logtest.Decode(t, "{\n    \"kind\": \"PodList\",\n    \"message\": \""+strings.TrimSpace(errorLine)+"\\n\",\n}\n"+
		"==== START logs for container kube-apiserver of pod kube-system/kube-apiserver-a ====\n"+wholeBlock+errorLine+
		"==== END logs for container kube-apiserver of pod kube-system/kube-apiserver-a ====\n{\n}\n"+
		"==== START logs for container coredns of pod kube-system/coredns-1 ====\n"+errorLine)
	server := r.From("k8s.pod.name", "kube-apiserver-a")
	logtest.RequireSameContent(t, logtest.Decode(t, wholeBlock+errorLine), server)
	assert.Equal(t, "kube-system", server.Spans[0].Resource["k8s.namespace.name"])
	assert.Len(t, r.From("service.name", "coredns").Records, 1)
	assert.Len(t, r.Records, 2)
}

func TestResourceSettingWins(t *testing.T) {
	settings := stream.Settings{Resource: map[string]string{"host.name": "mine", "k8s.cluster.name": "prod"}}
	r := logtest.Of(logtest.Output(t, settings, []byte("Mar 10 11:12:16 cp k3s[1]: "+errorLine)))
	assert.Equal(t, map[string]any{"service.name": "kube-apiserver", "service.instance.id": "cp", "host.name": "mine", "k8s.cluster.name": "prod"}, r.Records[0].Resource)
}

func TestTheHostTellsEqualPathsApart(t *testing.T) {
	settings := stream.Settings{Resource: map[string]string{"host.name": "cp-2"}}
	assert.Equal(t, "cp-2:apiserver.log", logtest.Of(logtest.Output(t, settings, []byte(errorLine))).Records[0].Resource["service.instance.id"])
}

func TestJSONWithSortedKeys(t *testing.T) {
	for _, name := range logtest.Names(t, "captured/*json*/apiserver.log.gz") {
		var sorted []byte
		for line := range strings.Lines(string(logtest.Read(t, name))) {
			var members map[string]json.RawMessage
			if json.Unmarshal([]byte(line), &members) == nil {
				object, err := json.Marshal(members)
				require.NoError(t, err)
				line = string(object) + "\n"
			}
			sorted = append(sorted, line...)
		}
		want, got := sample(t, name), decodeInCuts(t, sorted, 1)
		logtest.RequireSame(t, logtest.Result{Spans: want.Spans}, logtest.Result{Spans: got.Spans})
		require.Equal(t, len(want.Records), len(got.Records), name)
		for i, record := range got.Records {
			// A record's ID is a hash of its line, which has changed.
			assert.Equal(t, []any{want.Records[i].Event, want.Records[i].Body, want.Records[i].Time}, []any{record.Event, record.Body, record.Time})
		}
	}
}

func TestFactsOfTheReportAreOnTheRecords(t *testing.T) {
	const header = "E0310 11:12:16.000000 1 a.go:1] "
	records := logtest.Decode(t, header+`"Failed to ensure lease exists, will retry" err="namespaces \"kube-system\" not found"`+"\n"+
		header+`"Failed to update lease" err="Internal error occurred: failed calling webhook \"h\": connection refused"`+"\n"+
		header+`timeout or abort while handling: GET "/api"`+"\n"+
		header+`post-timeout activity - time-elapsed: 5ms, GET "/api" result: <nil>`).Records
	assert.Equal(t, true, records[0].Attributes["apiserver.lease.first_start"])
	assert.Equal(t, "h", records[1].Attributes["apiserver.lease.webhook"])
	assert.NotContains(t, records[2].Attributes, "apiserver.request.timeout.repeat")
	assert.Equal(t, true, records[3].Attributes["apiserver.request.timeout.repeat"])
}
