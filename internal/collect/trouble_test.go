package collect

import (
	"context"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/collect/manifest"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

// shortTimeout is long enough for a busy machine to answer on loopback.
const shortTimeout = 2 * time.Second

func onProxy(name string) string { return proxyPath + strings.TrimPrefix(name, logDir+"/") }

func TestASilentNodeProxyCostsOneWait(t *testing.T) {
	t.Parallel()
	f := newKubeadm(t)
	f.timeout, f.hang = shortTimeout, []string{proxyPath}
	asked := 0
	f.before = func(_ http.ResponseWriter, r *http.Request) bool {
		asked += strings.Count(r.URL.Path, "proxy")
		return false
	}
	got := f.collect()
	assert.Equal(t, filesOfTheAPI, got.files)
	assert.Contains(t, got.lacking(), "the audit log on cp1: no answer for 2s. Try a longer --timeout, or --local on the node.")
	f.server.Close()
	assert.Equal(t, 1, asked)
}

func TestAnAnswerThatStopsKeepsItsWholeLines(t *testing.T) {
	t.Parallel()
	f := newKubeadm(t)
	f.timeout, f.hang = shortTimeout, []string{onProxy("/var/log/audit/audit.log")}
	f.answer(f.hang[0], http.StatusOK, "whole\nha")
	got := f.collect()
	assert.Equal(t, "whole\n", got.files["/var/log/audit/audit.log"])
	assert.Equal(t, []string{"the end of the audit log on cp1: no answer for 2s. Try a longer --timeout, or --local on the node."}, got.lacking())
}

func TestASilentServerIsAnError(t *testing.T) {
	t.Parallel()
	f := newKubeadm(t)
	f.timeout, f.hang = shortTimeout/10, []string{"/"}
	assert.ErrorContains(t, runInto(t.Context(), t, f.cluster(), t.TempDir(), time.Time{}).err, "no answer for 200ms")
}

func TestAnErrorThatPassesIsTriedAgain(t *testing.T) {
	f, tries := newKubeadm(t), map[string]int{}
	f.before = func(w http.ResponseWriter, r *http.Request) bool {
		if tries[r.URL.String()]++; tries[r.URL.String()] >= maxTries {
			return false
		}
		w.WriteHeader([]int{http.StatusTooManyRequests, http.StatusServiceUnavailable}[tries[r.URL.String()]%2])
		return true
	}
	assert.Equal(t, kubeadmFiles, f.collect().files)
}

func TestTheAPIStandsInForAFileThatFails(t *testing.T) {
	f := newKubeadm(t)
	f.answer(onProxy(apiserverDir+"/1.log?"), http.StatusInternalServerError, "")
	want := maps.Clone(kubeadmFiles)
	maps.Copy(want, filesOfTheAPI)
	got := f.collect()
	assert.Equal(t, want, got.files)
	assert.Empty(t, got.lacking())

	f.answer(apiserverLog, http.StatusInternalServerError, `{"message": "etcdserver: request timed out"}`)
	got = f.collect()
	assert.Equal(t, "previous\n", got.files[apiserverDir+"/0.log"])
	assert.Equal(t, []string{"the current log of kube-apiserver on cp1: the server answered 500: Internal Server Error."}, got.lacking())
}

func TestTheNodeStandsInForAListThatFails(t *testing.T) {
	f := newKubeadm(t)
	f.nodes = `{"metadata": {"name": "cp1"}}`
	f.answer("/api/v1/namespaces", http.StatusInternalServerError, "")
	assert.Equal(t, "current\n", f.collect().files[apiserverDir+"/1.log"])
}

func TestAnOldCopyOfAPodGivesNoLineTwice(t *testing.T) {
	f := newKubeadm(t)
	f.pods["kube-system"][0] = strings.Replace(f.pods["kube-system"][0], `"hash"`, `"earlier"`, 1)
	assert.Equal(t, kubeadmFiles, f.collect().files)
}

func TestAnswersOfAKubeletAboutPodLogs(t *testing.T) {
	const previous = apiserverLog + "?container=kube-apiserver&previous"
	f := newKubeadm(t)
	f.answer(proxyPath, http.StatusForbidden, "Forbidden (user=apiserver, verb=get, resource=nodes, subresource=log)")
	f.answer(apiserverLog, http.StatusOK, stamp+" crashed\n")
	got := f.collect()
	assert.Equal(t, map[string]string{apiserverDir + "/1.log": stamp + " crashed\n"}, got.files, "a container in back-off")
	assert.NotContains(t, got.lacking()[0], "You need", "the user's rights are not at fault")

	f.answer(previous, http.StatusOK, "unable to retrieve container logs for containerd://1")
	got = f.collect()
	assert.Len(t, got.files, 1)
	assert.Contains(t, got.lacking(), "the log before the last restart of kube-apiserver on cp1: the kubelet says: unable to retrieve container logs for containerd://1.")

	f.pods["kube-system"][0] = strings.Replace(f.pods["kube-system"][0], `"restartCount": 1`, `"restartCount": 0`, 1)
	f.answer(previous, http.StatusBadRequest, "previous terminated container not found")
	got = f.collect()
	assert.Equal(t, map[string]string{apiserverDir + "/0.log": stamp + " crashed\n"}, got.files)
	assert.Len(t, got.lacking(), 2, "a container that never ended lacks no previous log")

	f.answer(previous, http.StatusOK, "earlier\n")
	assert.Equal(t, map[string]string{apiserverDir + "/0.log": "earlier\n", apiserverDir + "/1.log": stamp + " crashed\n"}, f.collect().files, "an old count")
}

func TestARotationAtAnyMomentLosesAndRepeatsNothing(t *testing.T) {
	for moment := range 6 {
		f, requests := newKubeadm(t), 0
		dir := filepath.Join(f.root, apiserverDir)
		f.before = func(_ http.ResponseWriter, r *http.Request) bool {
			if strings.HasPrefix(r.URL.Path, onProxy(apiserverDir)) {
				if requests++; requests == moment+1 {
					f.write(apiserverDir+"/1.log.20250310-120000.gz", string(logtest.Gzip(t, []byte("newer\n"))))
					assert.NoError(t, os.Remove(dir+"/1.log.20250310-120000"))
					assert.NoError(t, os.Rename(dir+"/1.log", dir+"/1.log.20250310-130000"))
					f.write(apiserverDir+"/1.log", "")
				}
			}
			return false
		}
		got := f.collect()
		var texts []string
		for _, text := range got.files {
			texts = append(texts, text)
		}
		assert.ElementsMatch(t, []string{"current\n", "previous\n", "newer\n", "older\n", "audit\n"}, texts, "before request %d", moment)
		assert.Empty(t, got.lacking())
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	f := newKubeadm(t)
	f.before = func(w http.ResponseWriter, r *http.Request) bool {
		assert.NotEqual(t, "/elsewhere", r.URL.Path)
		if r.URL.Path != onProxy("/var/log/audit/audit.log") {
			return false
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(http.StatusFound)
		return true
	}
	assert.Equal(t, []string{"the audit log on cp1: the server answered 302: Found."}, f.collect().lacking())
}

func TestAnInterruptKeepsWhatCame(t *testing.T) {
	f := newKubeadm(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	f.hang = []string{onProxy("/var/log/audit")}
	f.before = func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasPrefix(r.URL.Path, f.hang[0]) {
			interrupt()
		}
		return false
	}
	got := runInto(ctx, t, f.cluster(), t.TempDir(), time.Time{})
	require.NoError(t, got.err)
	assert.Len(t, got.files, 4)
	assert.Equal(t, []string{"the audit log on cp1: interrupted."}, got.lacking())
}

func TestAJournalThatTookTheKubeletsLimitIsCut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		journal := journalReader{strings.NewReader(""), time.Now()}
		time.Sleep(journalLimit)
		_, err := journal.Read(make([]byte, 1))
		assert.Equal(t, manifest.TimedOut, gapOf(manifest.Log{}, true, err).Reason)
	})
}
