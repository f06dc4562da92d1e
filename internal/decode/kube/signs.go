package kube

import (
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/format/etcd"
	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/model"
)

// A sign is an entry that is no event, and yet must never pass for healthy. Its Meaning has only a Why.

func sign(why string) func(*klog.Entry, string, string) reading {
	return func(*klog.Entry, string, string) reading { return reading{Meaning: model.Meaning{Why: why}} }
}

// storageSign reads a sign in etcd's log, if the message or its error holds the text.
func storageSign(why, text string) func(*StorageHistory, *etcd.Entry, string, time.Time) StorageReading {
	return func(_ *StorageHistory, e *etcd.Entry, rest string, _ time.Time) (found StorageReading) {
		if strings.Contains(rest, text) || strings.Contains(e.Value("error"), text) {
			found.Why = why
		}
		return found
	}
}

// failedEtcdCheck reads "CHECK,CHECK check failed: readyz". A server that starts or stops fails other checks with it.
func failedEtcdCheck(e *klog.Entry, _, _ string) (found reading) {
	if strings.Contains(e.Message, " check failed: ") && !containsAny(e.Message, []string{"poststarthook", "shutdown", "not yet established"}) {
		found.Why = "the API server failed its health check of etcd"
	}
	return found
}

// crashingPod reads the kubelet's word that it is waiting to start a part of the control plane again.
func crashingPod(text string) (found reading) {
	_, container, _ := strings.Cut(text, `"StartContainer" for "`)
	container, rest, _ := strings.Cut(container, `"`)
	switch container {
	case model.APIServer, "etcd", controllerManager, scheduler:
		if strings.HasPrefix(rest, " with CrashLoopBackOff") {
			found.Why = "the kubelet found " + container + " in a crash loop"
		}
	}
	return found
}
