package stream_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/otlp"
)

// klogAt writes "I file.go:1] message" as a line of process 7, at that second after 10:00.
func klogAt(second int, line string) string {
	return fmt.Sprintf("%c0310 10:%02d:%02d.000000       7%s", line[0], second/60, second%60, line[1:])
}

func journalAt(second int, tag, text string) string {
	return fmt.Sprintf("Mar 10 10:%02d:%02d cp-1 %s[7]: %s", second/60, second%60, tag, text)
}

func logrusAt(second int, level, message string) string {
	return fmt.Sprintf(`time="2026-03-10T10:%02d:%02dZ" level=%s msg=%q`, second/60, second%60, level, message)
}

func decodeAt(t *testing.T, settings stream.Settings, path string, lines []string) *model.Batch {
	t.Helper()
	decoder, out := stream.NewDecoder(logtest.Options(t, settings), envelope.FromPath(cmp.Or(path, "paste.txt"))), &model.Batch{}
	decoder.Decode([]byte(strings.Join(lines, "\n")), out)
	decoder.Finish(out)
	return out
}

// lifeOf describes each event as "PROGRAM KIND FLAGS".
func lifeOf(out *model.Batch) (described []string) {
	for _, e := range out.Events {
		kind := strings.TrimPrefix(strings.TrimPrefix(string(e.Kind), "apiserver."), "process.")
		words := []string{strings.TrimPrefix(e.Server.Program(), "kube-"), cmp.Or(kind, "entry")}
		for i, isSet := range []bool{e.IsRestart, e.IsToldLate, e.Kind == model.ProcessStop && e.ErrorType != "", e.IsFailedStart} {
			if isSet {
				words = append(words, []string{"again", "late", "failed", "early"}[i])
			}
		}
		described = append(described, strings.Join(words, " "))
	}
	return described
}

type lifeTest struct {
	path  string
	lines []string
	want  string
}

func checkLives(t *testing.T, tests map[string]lifeTest) {
	t.Helper()
	for name, test := range tests {
		out := decodeAt(t, stream.Settings{}, test.path, test.lines)
		assert.Equal(t, test.want, strings.Join(lifeOf(out), ", "), name)
		assert.Zero(t, out.Stats.Skipped[model.NotKlog], name)
		uids := map[[16]byte]bool{}
		for _, e := range out.Events {
			uids[e.UID] = true
		}
		assert.Len(t, uids, len(out.Events), name)
	}
}

const (
	makesCertificate = "I serving.go:1] Generated self-signed cert in-memory"
	schedulerStarts  = `I server.go:1] "Starting Kubernetes Scheduler" version="v1.33.1"`
	apiServerStarts  = "I server.go:2] Version: v1.33.1"
	apiServerServes  = "I secure_serving.go:1] Serving securely on [::]:6443"
	anyError         = "E reflector.go:1] failed to list"
)

func TestStartsAndStops(t *testing.T) {
	checkLives(t, map[string]lifeTest{
		"one long start": {"", []string{klogAt(0, makesCertificate), klogAt(42, schedulerStarts)}, "scheduler start"},
		"lines from before the start": {
			"", []string{klogAt(0, "I a.go:1] working"), klogAt(60, makesCertificate), klogAt(61, schedulerStarts)}, "scheduler start again",
		},
		"another process ID": {"", []string{"I0310 10:00:00.000000 6 a.go:1] working", klogAt(1, apiServerStarts)}, "apiserver start again"},
		"a kill and a start": {
			"",
			[]string{klogAt(0, apiServerStarts), klogAt(1, apiServerServes), klogAt(5, apiServerStarts), klogAt(6, apiServerServes)},
			"apiserver start, apiserver serving, apiserver start again, apiserver serving",
		},
		"told to stop while it starts": {
			"",
			[]string{klogAt(0, apiServerStarts), klogAt(1, "I controller.go:1] Shutting down kubernetes service endpoint reconciler"), klogAt(2, apiServerServes)},
			"apiserver start, apiserver stop",
		},
		"a scheduler without election is told to stop": {
			"", []string{klogAt(0, `E run.go:1] "command failed" err="finished without leader elect"`)}, "scheduler stop late",
		},
		"a start that ends before it is announced": {
			"kube-scheduler.log",
			[]string{klogAt(0, makesCertificate), klogAt(9, `E run.go:1] "command failed" err="EOF"`)},
			"scheduler start late, scheduler stop failed early",
		},
		"the end of a start": {
			"", []string{klogAt(0, "I cache.go:1] Caches are synced for autoregister controller")}, "apiserver start late, apiserver serving",
		},
		"the end of a stop": {"", []string{klogAt(0, "I a.go:1] Shutting down autoregister controller")}, "apiserver stop late"},
		"a standby takes the lead": {"kube-controller-manager.log", []string{
			klogAt(0, "I leaderelection.go:1] successfully acquired lease kube-system/kube-controller-manager"),
			klogAt(9, "I shared_informer.go:1] Caches are synced for node"),
		}, ""},
		"an unknown flag in a bare file": {"", []string{"Error: unknown flag: --insecure-port", "Usage:", "  kube-apiserver [flags]"}, "apiserver stop failed early"},
		"one of another program":         {"", []string{"Error: unknown flag: --port", "Usage:", "  kube-scheduler [flags]"}, "scheduler stop failed early"},
		"one after the help":             {"", []string{"Usage:", "  kube-scheduler [flags]", "", "Misc flags:", "Error: unknown flag: --port"}, "scheduler stop failed early"},
		"an unknown flag in a container": {
			"pods/kube-system_etcd-cp_u/etcd/3.log", []string{"2026-03-10T10:00:00Z stderr F flag provided but not defined: -x"}, "etcd stop failed early",
		},
		"an error before 1.14": {
			"", []string{"2026-03-10T10:00:00+0000 cp-1 kube-apiserver[7]: error: failed to create listener"}, "apiserver stop failed early",
		},
		"an error in Docker Compose": {"", []string{"kube-scheduler-1  | Error: no such file"}, "scheduler stop failed"},
		"etcd panics": {
			"", []string{zap("panic", 1, "failed to recover", ""), "panic: failed to recover", "goroutine 1 [running]:"}, "etcd stop failed, etcd entry",
		},
		"etcd closes": {"", []string{
			zap("info", 1, "received signal; shutting down", ""), zap("warn", 2, "peer became inactive (message send to peer failed)", ""),
			zap("info", 3, "closed etcd server", ""),
		}, "etcd stop, etcd entry"},
		"etcd 3.2": {"", []string{
			"2018-03-10 10:00:00.000000 I | etcdmain: etcd Version: 3.2.24", "2018-03-10 10:00:01.000000 I | embed: ready to serve client requests",
			"2018-03-10 10:09:00.000000 N | pkg/osutil: received terminated signal, shutting down...",
		}, "etcd start, etcd serving, etcd stop"},
		"etcd 3.3 in a journal": {"", []string{
			journalAt(0, "etcd", "etcd Version: 3.3.11"), journalAt(1, "etcd", "ready to serve client requests"),
			journalAt(9, "systemd", "etcd.service: main process exited, code=killed, status=9/KILL"),
		}, "etcd start, etcd serving, etcd stop failed"},
	})
}

func TestSupervisorsAndSystemd(t *testing.T) {
	const exited = "k3s.service: Main process exited, code=exited, status=1/FAILURE"
	k3s := func(second int, level, message string) string {
		return journalAt(second, "k3s", logrusAt(second, level, message))
	}
	starts, serves := k3s(0, "info", "Starting k3s v1.31.7+k3s1 (7e739988)"), k3s(5, "info", "k3s is up and running")
	k0s := func(component, text string) string {
		return journalAt(1, "k0s", fmt.Sprintf(`time="2026-03-10 10:00:01" level=info msg=%q component=%s stream=stderr`, text, component))
	}
	checkLives(t, map[string]lifeTest{
		"a fatal line is told once": {"", []string{
			starts, k3s(1, "fatal", "wrong token"), journalAt(3, "systemd", exited), journalAt(3, "systemd", "k3s.service: Failed with result 'exit-code'."),
		}, "k3s start, k3s stop failed early"},
		"a kill": {"", []string{
			starts, serves, journalAt(90, "systemd", "k3s.service: Main process exited, code=killed, status=9/KILL"),
			journalAt(90, "systemd", "k3s.service: Failed with result 'oom-kill'."),
		}, "k3s start, k3s serving, k3s stop failed"},
		"a planned stop": {"", []string{
			starts, serves, journalAt(90, "systemd", "Stopping Lightweight Kubernetes..."), journalAt(91, "systemd", exited),
		}, "k3s start, k3s serving, k3s stop"},
		"a start that takes too long": {
			"", []string{starts, journalAt(900, "systemd", "k3s.service: start operation timed out. Terminating.")}, "k3s start, k3s stop failed early",
		},
		"its kubelet ends k3s": {"", []string{
			starts, journalAt(6, "k3s", klogAt(6, `E kubelet.go:1] "Failed to start ContainerManager" err="no cgroup"`)), journalAt(6, "systemd", exited),
		}, "k3s start, k3s stop failed early"},
		"the temporary etcd": {"", []string{
			starts, k3s(0, "info", "Starting temporary etcd to reconcile with datastore"),
			journalAt(1, "k3s", zap("info", 1, "starting an etcd server", `,"data-dir":"/db/etcd-tmp"`)),
			journalAt(2, "k3s", zap("info", 2, "ready to serve client requests", "")), journalAt(3, "k3s", zap("info", 3, "closed etcd server", "")),
			journalAt(30, "k3s", zap("info", 30, "starting an etcd server", `,"data-dir":"/db/etcd"`)),
		}, "k3s start, etcd start"},
		"an agent":           {"", []string{k3s(0, "info", "Starting k3s agent v1.31.7+k3s1"), journalAt(1, "k3s", klogAt(1, anyError))}, "k3s-agent start, kubelet entry"},
		"RKE2 on a terminal": {"", []string{"INFO[0000] Starting rke2 v1.30.4+rke2r1", "FATA[0002] no token"}, "rke2 start, rke2 stop failed early"},
		"a program that says nothing": {"", []string{
			journalAt(0, "systemd", "Started Kubernetes API Server."), journalAt(0, "systemd", "kube-apiserver.service: Main process exited, code=exited, status=203/EXEC"),
			journalAt(1, "systemd", "nginx.service: Main process exited, code=exited, status=1/FAILURE"),
		}, "apiserver start late, apiserver stop failed early"},
		"the journal as JSON": {"", []string{
			fmt.Sprintf(`{"_HOSTNAME":"cp-1","SYSLOG_IDENTIFIER":"k3s","__REALTIME_TIMESTAMP":"1773136800000000","MESSAGE":%q}`, logrusAt(0, "info", "Starting k3s v1.31.7")),
			fmt.Sprintf(`{"_HOSTNAME":"cp-1","SYSLOG_IDENTIFIER":"systemd","__REALTIME_TIMESTAMP":"1773136801000000","MESSAGE":%q}`, exited),
		}, "k3s start, k3s stop failed early"},
		"k0s": {"", []string{
			k0s("kube-apiserver", klogAt(1, `E a.go:1] "quoted"`)), k0s("etcd", zap("fatal", 1, "failed to open database", "")),
			k0s("kube-scheduler", "Error: unknown flag: --port"), k0s("konnectivity", klogAt(1, anyError)),
			journalAt(2, "k0s", `time="2026-03-10 10:00:02" level=info msg="respawning in 5s" component=etcd`),
			journalAt(3, "k0s", `time="2026-03-10 10:00:03" level=error msg="Process terminated unexpectedly" component=etcd`),
		}, "etcd stop failed, apiserver entry, scheduler stop failed early, konnectivity entry"},
	})
}

// The journal prints the reader's zone, and k3s that of the host.
func TestSystemdsLinesGetTheProgramsTime(t *testing.T) {
	out := decodeAt(t, stream.Settings{}, "", []string{
		journalAt(0, "k3s", `time="2024-03-10T10:00:00+08:00" level=info msg="Starting k3s v1.31.7"`),
		journalAt(90, "systemd", "k3s.service: start operation timed out. Terminating."),
	})
	require.Len(t, out.Events, 2)
	assert.Equal(t, time.Date(2024, time.March, 10, 2, 1, 30, 0, time.UTC), out.Events[1].Time.UTC())
}

func TestWhoseLineItIs(t *testing.T) {
	const kubelets, timeout = "E kubelet_node_status.go:1] cannot update", "E writers.go:1] apiserver was unable to write"
	checkLives(t, map[string]lifeTest{
		"nothing shows":           {"", []string{klogAt(0, anyError)}, "apiserver entry"},
		"a kubelet's first lines": {"", []string{klogAt(0, anyError), klogAt(1, kubelets)}, "kubelet entry, kubelet entry"},
		"metrics-server":          {"", []string{klogAt(0, timeout), klogAt(1, "E scraper.go:1] Failed to scrape node")}, "metrics-server entry, metrics-server entry"},
		"all in one process": {
			"", []string{klogAt(0, timeout), klogAt(1, kubelets), klogAt(2, anyError)}, "apiserver entry, kubelet entry, apiserver entry",
		},
		"kubelite": {"", []string{
			journalAt(0, "microk8s.daemon-kubelite", klogAt(0, kubelets)), journalAt(1, "microk8s.daemon-kubelite", klogAt(1, anyError)),
		}, "kubelet entry, apiserver entry"},
		"hyperkube": {"", []string{journalAt(0, "hyperkube", klogAt(0, schedulerStarts))}, "scheduler start"},
		"a container of any name": {
			"pods/a_b_u/api/0.log", []string{klogAt(0, anyError), klogAt(1, "E available_controller.go:1] x")}, "apiserver entry, apiserver entry",
		},
		"an add-on's section": {"", []string{"==> storage-provisioner [0b0b] <==", klogAt(0, timeout)}, "storage-provisioner entry"},
	})
}

func TestTheProgramOutlastsTheServicesName(t *testing.T) {
	out := decodeAt(t, stream.Settings{Resource: map[string]string{"service.name": "prod"}}, "kubelet.log", []string{klogAt(0, "I trace.go:1] "+
		`Trace[1]: "Reflector" (10-Mar-2026 09:59:58.000) (total time: 2000ms):`), "Trace[1]: [2s] [2s] END"})
	read := new(otlp.Reader).Read(otlp.Write(out.Traces))
	require.Len(t, read, 1)
	assert.Equal(t, []string{"prod", model.Kubelet}, []string{read[0].Server.Service, read[0].Server.Program()})
}

func TestWhatBelongsInABundleIsNoUnknownFormat(t *testing.T) {
	out := decodeAt(t, stream.Settings{}, "", []string{
		"apiVersion: v1", "metadata:", "  name: a", "==> describe nodes <==", "Roles: control-plane", "==> dmesg <==", "[Mar10 10:00] overlayfs",
		"==> kube-apiserver [0b0b] <==", klogAt(90, `I a.go:1] "working"`), klogAt(0, `I a.go:1] "the clock was set back"`), "some other format",
	})
	assert.Equal(t, []int64{5, 1, 0}, []int64{out.Stats.Skipped[model.OtherText], out.Stats.Skipped[model.NotKlog], out.Stats.TimeWentBack})
}

func TestOrdinaryLinesOfAJournalCostNoAllocation(t *testing.T) {
	lines := []byte(strings.Join([]string{
		journalAt(0, "k3s", logrusAt(0, "info", "Waiting for a node")), journalAt(0, "k3s", klogAt(0, "I kubelet.go:1] working")),
		journalAt(0, "sshd", "session opened"), journalAt(0, "systemd", "k3s.service: Consumed 1s CPU time."),
	}, "\n"))
	decoder, out := stream.NewDecoder(logtest.Options(t, stream.Settings{}), envelope.Origin{}), &model.Batch{}
	decoder.Decode(lines, out)
	assert.Zero(t, testing.AllocsPerRun(10, func() { decoder.Decode(lines, out) }))
}

func FuzzJournal(f *testing.F) {
	f.Add(journalAt(0, "systemd", "Started Kubernetes API Server.") + "\n" + journalAt(1, "k3s", logrusAt(1, "fatal", "\xff")))
	f.Add(journalAt(0, "k0s", logrusAt(0, "info", klogAt(0, anyError))+" component=etcd stream=stderr") + "\netcd-1  | Error: x\n" + journalAt(0, "etcd", "x"))
	f.Fuzz(func(t *testing.T, log string) {
		for _, e := range decodeAt(t, stream.Settings{MinSeverity: "info"}, "", []string{log}).Events {
			require.True(t, utf8.ValidString(e.Summary+e.Server.Program()))
			require.NotEmpty(t, e.Server.Program())
		}
	})
}
