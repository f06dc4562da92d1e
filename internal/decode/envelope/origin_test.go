package envelope

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFromPath(t *testing.T) {
	apiserver := Origin{Component: "kube-apiserver", Namespace: "kube-system", Pod: "kube-apiserver-cp", Container: "kube-apiserver"}
	withUID := apiserver
	withUID.PodUID = "u-1"
	for path, want := range map[string]Origin{
		"/var/log/pods/kube-system_kube-apiserver-cp_u-1/kube-apiserver/0.log":                         withUID,
		`C:\x\kube-system_kube-apiserver-cp_u-1\kube-apiserver\12.log.20250310-111215.gz`:              withUID,
		"containers/kube-apiserver-cp_kube-system_kube-apiserver-" + strings.Repeat("a", 64) + ".log":  apiserver,
		"namespaces/kube-system/pods/kube-apiserver-cp/kube-apiserver/kube-apiserver/logs/current.log": apiserver,
		"dump/kube-system/kube-scheduler-cp/logs.txt":                                                  {Component: "kube-scheduler", Writer: "kube-scheduler", Namespace: "kube-system", Pod: "kube-scheduler-cp"},
		"kind-control-plane/kubelet.log":                                                               {Component: "kubelet", Folder: "kind-control-plane"},
		"scheduler-lease-lost.log":                                                                     {},
		"etcd-stalls.log":                                                                              {},
	} {
		want.Path = path
		assert.Equal(t, want, FromPath(path))
	}
}

func TestInstanceIgnoresRotation(t *testing.T) {
	for path, want := range map[string]string{
		"a.log": "a.log", "a.log.gz": "a.log", "a.log.2.gz": "a.log", "a.log-20250310": "a.log", "0.log.20250310-111215": "0.log",
		"/var/log/syslog.1": "/var/log/syslog", "node-1": "node-1", "apiserver-10.0.0.1": "apiserver-10.0.0.1",
	} {
		assert.Equal(t, want, (&Origin{Path: path}).Instance())
	}
}

func TestOrderOfNamesDoesNotMatter(t *testing.T) {
	for _, object := range []string{`{"log.file.name":"a.log","log.file.path":"/x/a.log"}`, `{"log.file.path":"/x/a.log","log.file.name":"a.log"}`} {
		var record Record
		record.SetJSON([]byte(object))
		assert.Equal(t, "/x/a.log", record.Origin().Path)
	}
}

func TestRecordSurvivesEncoding(t *testing.T) {
	var record, decoded Record
	record.SetJSON([]byte(`{"log":"piece","stream":"stderr","kubernetes":{"pod_name":"p"}}`))
	record.SetTime(7)
	decoded.Decode(record.AppendEncoded(nil))
	assert.Equal(t, "piece", string(decoded.Text()))
	assert.Equal(t, Origin{Pod: "p"}, decoded.Origin())
	assert.Equal(t, int64(7), decoded.Time().unixNano)
	assert.True(t, decoded.continues())
}
