package envelope

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheProgramAndHostOfAPath(t *testing.T) {
	for path, want := range map[string][2]string{
		"/var/log/pods/kube-system_kube-apiserver-cp-1_u/kube-apiserver/0.log":               {"kube-apiserver", "cp-1"},
		"/var/log/pods/kube-system_kube-apiserver-cp-1_u/healthcheck/0.log":                  {"healthcheck", "cp-1"},
		"pods/openshift-kube-apiserver_kube-apiserver-m0_u/kube-apiserver-cert-syncer/0.log": {"kube-apiserver-cert-syncer", "m0"},
		"pods/openshift-kube-apiserver_kube-apiserver-m0_u/kube-apiserver-7/0.log":           {"kube-apiserver", "m0"},
		"pods/kube-system_etcd-manager-main-i-0a1_u/etcd-manager/0.log":                      {"etcd", "i-0a1"},
		"pods/cluster-a_apiserver-7d9f8b6c5d-x2k4p_u/apiserver/0.log":                        {"kube-apiserver", ""},
		"pods/cdi_cdi-apiserver-7d9f8b6c5d-x2k4p_u/apiserver/0.log":                          {"apiserver", ""},
		"pods/airflow_airflow-scheduler-0_u/scheduler/0.log":                                 {"scheduler", ""},
		"pods/kube-system_kube-scheduler-cp_u/hyperkube/0.log":                               {"kube-scheduler", "cp"},
		"n3/var/log/pods/kube-system_kube-proxy-x2k4p_u/kube-proxy/0.log":                    {"kube-proxy", "n3"},
		"/hostfs/var/log/pods/kube-system_kube-proxy-x2k4p_u/kube-proxy/0.log":               {"kube-proxy", ""},
		"logs/kind-worker2/kubelet.log":                                                      {"kubelet", "kind-worker2"},
		"10.0.0.5/kubernetes-logs/kube-system/kube-scheduler-exited.log":                     {"kube-scheduler", "10.0.0.5"},
		"10.0.0.5/kubernetes-logs/kube-system/snapshot-controller.log":                       {"snapshot-controller", "10.0.0.5"},
		"10.0.0.5/service-logs/etcd.log":                                                     {"etcd", "10.0.0.5"},
		"rke2/podlogs/kube-system-kube-apiserver-cp.example.com":                             {"kube-apiserver", "cp.example.com"},
		"dump/kube-system/descheduler-7d9f8b6c5d-x2k4p/logs.txt":                             {"descheduler", ""},
		"dump/cert-manager/cert-manager-7d9f8b6c5d-x2k4p/logs.txt":                           {"cert-manager", ""},
		"inspection-report/snap.microk8s.daemon-kubelite/journal.log":                        {"kubelite", ""},
		"kube-apiserver-cp1.log":                                                             {"kube-apiserver", ""},
		"metrics-server.log":                                                                 {"metrics-server", ""},
		"metrics-server-is-down.log":                                                         {},
		"k8s/logs.txt":                                                                       {},
	} {
		origin := FromPath(path)
		assert.Equal(t, want, [2]string{origin.Program(), origin.Node()}, path)
	}
}
