package collect

import (
	"errors"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/collect/manifest"
	"github.com/klogtrace/klogtrace/internal/decode/envelope"
)

var (
	kubeadmFiles = map[string]string{
		apiserverDir + "/1.log": "current\n", apiserverDir + "/0.log": "previous\n", "/var/log/audit/audit.log": "audit\n",
		apiserverDir + "/1.log.20250310-120000": "newer\n", apiserverDir + "/1.log.20250310-110000": "older\n",
	}
	filesOfTheAPI = map[string]string{apiserverDir + "/1.log": "API previous=false\n", apiserverDir + "/0.log": "API previous=true\n"}
)

func TestAnAdminGetsEachFileOnce(t *testing.T) {
	f := newKubeadm(t)
	f.write(apiserverDir+"/1.log.20250310-120000.gz", "being written")
	f.write(apiserverDir+"/1.log.20250310-120000.tmp", "being written")
	f.write("/var/log/audit/other.log", "not ours")
	got := f.collect()
	assert.Equal(t, kubeadmFiles, got.files)
	assert.Empty(t, got.lacking())
	assert.Equal(t, []string{"cp1: kube-apiserver, 1 kB (audit, current, previous, rotated)"}, got.GotText())
	assert.Contains(t, got.LackingText(), "the logs of etcd: found no pod that runs it. "+
		"If it is a service, save journalctl -u etcd on its hosts. On Talos, save talosctl logs etcd.")
	origin := envelope.FromPath(got.Got[1].Path)
	assert.Equal(t, []string{"kube-apiserver-cp1", "hash", "kube-apiserver"}, []string{origin.Pod, origin.PodUID, origin.Container})
}

func TestAViewerGetsThePodsLogs(t *testing.T) {
	f := newKubeadm(t)
	f.answer("/api/v1/nodes", http.StatusForbidden, "")
	f.answer("/api/v1/namespaces/openshift", http.StatusForbidden, "")
	got := f.collect()
	assert.Equal(t, filesOfTheAPI, got.files)
	assert.Equal(t, []string{
		"the audit log on cp1: not allowed. You need the right get on nodes/proxy.",
		"any rotated logs on cp1: not allowed. You need the right get on nodes/proxy.",
	}, got.lacking())
}

func TestDistributions(t *testing.T) {
	type pod struct{ namespace, name, container string }
	system := func(name string) pod { return pod{"kube-system", name + "-cp1", name} }
	for name, test := range map[string]struct {
		pods                 []pod
		flag, audit, lacking string
	}{
		"kubeadm": {
			pods:    []pod{system(apiserver), system(etcd), system(scheduler), system(controllerManager)},
			lacking: "the audit log on cp1: the server has no --audit-log-path.",
		},
		"OpenShift": {pods: []pod{
			{"openshift-kube-apiserver", "kube-apiserver-cp1", apiserver},
			{"openshift-etcd", "etcd-cp1", etcd},
			{"openshift-kube-scheduler", "openshift-kube-scheduler-cp1", scheduler},
			{"openshift-kube-controller-manager", "kube-controller-manager-cp1", controllerManager},
		}, audit: "/var/log/kube-apiserver/audit.log"},
		"kOps": {pods: []pod{
			system(apiserver), system(scheduler), system(controllerManager),
			{"kube-system", "etcd-manager-main-cp1", "etcd-manager"},
			{"kube-system", "etcd-manager-events-cp1", "etcd-manager"},
		}, flag: "exec kube-apiserver --audit-log-path /var/log/kube-apiserver-audit.log --v=2", audit: "/var/log/kube-apiserver-audit.log"},
		"RKE2": {
			pods: []pod{system(apiserver), system(etcd), system(scheduler), system(controllerManager), system("cloud-controller-manager")},
			flag: "--audit-log-path=/var/lib/rancher/rke2/server/logs/audit.log",
			lacking: "the audit log on cp1: it is in /var/lib/rancher/rke2/server/logs/, and the kubelet serves only /var/log. " +
				"Run klogtrace collect --local on the node.",
		},
		"Talos": {
			pods: []pod{system(apiserver), system(scheduler), system(controllerManager)},
			flag: "--audit-log-path=/var/log/audit/kube/kube-apiserver.log", audit: "/var/log/audit/kube/kube-apiserver.log",
			lacking: "the logs of etcd: found no pod that runs it. If it is a service, save journalctl -u etcd on its hosts. On Talos, save talosctl logs etcd.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, want := newFakeCluster(t), map[string]string{}
			others := []pod{
				{"kube-system", "etcd-0", etcd},
				{"kube-system", "etcd-manager-cilium-cp1", "etcd-manager"},
				{"shop", "kube-apiserver-cp1", apiserver},
				{"openshift-kube-apiserver", "kube-apiserver-guard-cp1", "guard"},
			}
			for i, p := range slices.Concat(test.pods, others) {
				f.addPod(p.namespace, p.name, p.container, test.flag)
				name := podsDir + "/" + p.namespace + "_" + p.name + "_hash/" + p.container + "/1.log"
				if f.write(name, p.name+"\n"); i < len(test.pods) {
					want[name] = p.name + "\n"
				}
			}
			if test.audit != "" {
				rotated := strings.TrimSuffix(test.audit, ".log") + "-2025-03-10T11-00-00.000.log"
				want[test.audit], want[rotated] = "new\n", "old\n"
				f.write(test.audit, "new\n")
				f.write(rotated, "old\n")
			}
			got := f.collect()
			assert.Equal(t, want, got.files)
			assert.Equal(t, test.lacking, strings.Join(got.LackingText(), "\n"))
		})
	}
}

func TestK3s(t *testing.T) {
	newK3s := func() *fakeCluster {
		f := newFakeCluster(t)
		f.version = "v1.34.3+k3s1"
		f.nodes = `{"metadata": {"name": "cp1", "annotations": {"k3s.io/node-args": "[\"--kube-apiserver-arg\",\"audit-log-path=/var/log/a.log\"]"}}}`
		f.write("/var/log/a.log", "audit\n")
		return f
	}
	f := newK3s()
	f.answer(proxyPath+"?query=k3s", http.StatusOK, "journal\n")
	got := f.collect()
	assert.Equal(t, map[string]string{"/journal/k3s.log": "journal\n", "/var/log/a.log": "audit\n"}, got.files)
	assert.Empty(t, got.Lacking)

	f.write("/var/log/kubernetes/k3s.log", "file\n")
	assert.Equal(t, map[string]string{"/var/log/kubernetes/k3s.log": "file\n", "/var/log/a.log": "audit\n"}, f.collect().files)

	f = newK3s()
	assert.Equal(t, []string{"the journal of k3s on cp1: the kubelet's enableSystemLogQuery is off. " + adviceLocal}, f.collect().LackingText())
	f.answer(proxyPath+"?query=k3s", http.StatusOK, "\nlog not found for k3s\n")
	assert.Equal(t, []string{"the journal of k3s on cp1: the kubelet says: log not found for k3s. " + adviceLocal}, f.collect().LackingText())
	f.answer("/api/v1/nodes", http.StatusForbidden, "")
	assert.Equal(t, []string{"the logs: the control plane is in no pod, and the nodes cannot be listed: not allowed. " +
		"You need the rights list on nodes and get on nodes/proxy."}, f.collect().LackingText())
}

func TestSinceLeavesOutOldFiles(t *testing.T) {
	f := newKubeadm(t)
	f.since = time.Now().Add(-time.Hour).Truncate(time.Second)
	for name, modified := range map[string]time.Time{"/0.log": f.since.Add(-time.Second), "/1.log.20250310-120000": f.since} {
		require.NoError(t, os.Chtimes(filepath.Join(f.root, apiserverDir, name), modified, modified))
	}
	want := maps.Clone(kubeadmFiles)
	delete(want, apiserverDir+"/0.log")
	assert.Equal(t, want, f.collect().files)

	f.answer(proxyPath, http.StatusForbidden, "")
	assert.Contains(t, f.collect().files[apiserverDir+"/1.log"], f.since.UTC().Format(time.RFC3339))
}

func TestManagedClusters(t *testing.T) {
	for version, provider := range map[string]string{"v1.33.5-eks-3025e55": "Amazon EKS", "v1.33.5-gke.1080000": "Google GKE", "v1.33.5": "Azure AKS"} {
		f, output := newFakeCluster(t), filepath.Join(t.TempDir(), "out")
		if f.version = version; provider == "Azure AKS" {
			f.pods["kube-system"] = []string{`{"metadata": {"name": "coredns", "labels": {"kubernetes.azure.com/managedby": "aks"}}}`}
		}
		managed, ok := errors.AsType[*ManagedError](runInto(t.Context(), t, f.cluster(), output, time.Time{}).err)
		require.True(t, ok, version)
		assert.Equal(t, provider, managed.Provider)
		assert.NoDirExists(t, output)
	}
	f := newKubeadm(t)
	f.version = "v1.33.5-eks-3025e55" // EKS Anywhere has such a version, and pods.
	assert.Equal(t, kubeadmFiles, f.collect().files)

	assert.ErrorIs(t, runInto(t.Context(), t, newFakeCluster(t).cluster(), t.TempDir(), time.Time{}).err, errNoControlPlane)
}

func TestAUserWithoutRightsIsToldOnlyOfNamespacesThatExist(t *testing.T) {
	f := newKubeadm(t)
	f.answer("/api/v1/", http.StatusForbidden, "")
	assert.Equal(t, []manifest.Gap{{
		Log: manifest.Log{Kind: manifest.All}, Reason: manifest.Forbidden, Detail: "cannot list the pods of kube-system: not allowed",
		Right: "the rights list on pods and get on pods/log in kube-system",
	}}, f.collect().Lacking)

	f.answer("/apis/config.openshift.io", http.StatusOK, "{}")
	lacking := f.collect().LackingText()
	assert.Len(t, lacking, 4)
	assert.Contains(t, lacking[0], "pods/log in openshift-etcd")
}
