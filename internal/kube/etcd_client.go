package kube

import (
	"bytes"
	"strings"

	"github.com/klogtrace/klogtrace/internal/format/klog"
	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	etcdError  = "etcdserver: "
	dialFailed = "createTransport failed"
)

func mayMentionFailure(text []byte) bool {
	return bytes.Contains(text, []byte(conversionError)) || bytes.Contains(text, []byte(etcdError)) ||
		bytes.Contains(text, []byte(dialFailed)) || bytes.HasSuffix(text, []byte("=<"))
}

func etcdFailure(e *klog.Entry, text, err string) reading {
	switch {
	case strings.Contains(e.File, "retry_interceptor.go"):
		// etcd's client reports every failed call, also those that the caller gave up.
		if text = e.Value("error"); classifyError(text) == model.ErrCanceled {
			return reading{}
		}
	case strings.Contains(err, etcdError):
		text = err
	case strings.Contains(text, etcdError):
	case strings.Contains(text, dialFailed) && strings.Contains(text, ":2379") && strings.Contains(text, "connection refused"):
		// gRPC's other complaints about etcd's port also appear on a healthy start.
	default:
		return reading{}
	}
	// A watch that fell behind is told so, and starts over: that is etcd at work.
	if strings.Contains(text, "has been compacted") {
		return reading{}
	}
	return reading{Meaning: model.Meaning{Kind: model.EtcdFailure, ErrorType: classifyError(text)}}
}
