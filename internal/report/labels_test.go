package report

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSharedFolder(t *testing.T) {
	for want, names := range map[string][]string{
		"/var/log/": {"/var/log/a/x.log", "/var/log/ab/x.log"},
		"logs/":     {"logs/x.log"},
		"":          {"logs/x.log", "kube-apiserver-cp1"},
	} {
		var servers []Server
		for _, name := range names {
			servers = append(servers, Server{Name: name})
		}
		assert.Equal(t, want, sharedFolder(servers))
	}
}

func TestLabelsSayEachThingOnce(t *testing.T) {
	_, labels := (&Report{Servers: []Server{
		{Name: "logs/cp1.log", Service: "kube-apiserver"},
		{Name: "logs/audit.log", Service: "kube-apiserver", LogOf: "logs/cp1.log"},
		{Name: "logs/etcd-1.log (etcd)", Service: "etcd"},
		{Name: "logs/cp1.log (etcd)", Service: "etcd"},
	}}).Labels()
	assert.Equal(t, []string{"cp1.log", "audit.log", "etcd-1.log", "cp1.log (etcd)"}, labels)
}

func TestSectionsOfAFileAreCalledByTheirPrograms(t *testing.T) {
	const file = "lab/minikube.txt"
	r := &Report{Servers: []Server{
		{Name: file, Instance: file, Service: "kube-apiserver"},
		{Name: file + " (etcd)", Instance: file, Service: "etcd"},
		{Name: file + " (minikube)", Instance: file, Service: "minikube"},
	}}
	_, labels := r.Labels()
	assert.Equal(t, []string{"kube-apiserver", "etcd", "minikube"}, labels)

	r.Servers = append(r.Servers, Server{Name: "lab/x.log", Instance: "lab/x.log", Service: "kube-apiserver"})
	_, labels = r.Labels()
	assert.Equal(t, []string{"minikube.txt (kube-apiserver)", "etcd", "minikube", "x.log"}, labels)
}
