package kube

import (
	"cmp"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	etcdError  = "etcdserver: "
	dialFailed = "createTransport failed"
	// compacted is what a watch that fell behind is told. It starts over: that is etcd at work.
	compacted = "has been compacted"
)

// etcdAnswer finds an error that etcd's client or etcd itself has worded.
func etcdAnswer(e *klog.Entry, text, err string) reading {
	switch {
	case strings.Contains(e.File, "retry_interceptor.go"):
		// etcd's client reports every failed call, also those that the caller gave up.
		if text = e.Value("error"); classifyError(text) == model.ErrCanceled {
			return reading{}
		}
	case strings.Contains(err, etcdError):
		text = err
	case !strings.Contains(text, etcdError):
		return reading{}
	}
	if strings.Contains(text, compacted) {
		return reading{}
	}
	found := failureOf(model.EtcdFailure, text)
	found.isEtcdsAnswer = true
	return found
}

// storageCallFailure finds a call to storage that failed in gRPC's words, as all
// of kine's do. The server's only other gRPC calls for a request are to a KMS
// plugin, which is ruled out before, and through a tunnel to a node.
func storageCallFailure(text string) reading {
	isCall := strings.Contains(text, "not an metav1.Status") && !strings.Contains(text, "dialing backend") &&
		(strings.Contains(text, "rpc error: code = ") || strings.Contains(text, "&status.statusError{"))
	if !isCall && !strings.Contains(text, "keepalive ping failed") {
		return reading{}
	}
	found := failureOf(model.EtcdFailure, text)
	if found.ErrorType == model.ErrCanceled || strings.Contains(text, compacted) {
		return reading{}
	}
	return found
}

// dialFailure reads gRPC's complaint about a connection, which does not say what it was for.
func dialFailure(text string) reading {
	_, rest, ok := strings.Cut(text, dialFailed)
	if !ok {
		return reading{}
	}
	found := failureOf(peerAt(dialedAddress(rest)), rest)
	switch {
	case found.Kind == "", found.ErrorType == model.ErrCanceled, strings.Contains(rest, "operation was canceled"):
		// Since 1.34 the server opens connections and drops them, by the dozen, at every start.
		return reading{}
	case strings.Contains(rest, "use of closed network connection"):
		// The client closed it: one of those, or one to which etcd said nothing for 20 s.
		found.ErrorType, found.form = model.ErrTimeout, droppedConnection
	}
	return found
}

// dialedAddress reads `{Addr: "ADDRESS", ...`, the same as JSON, or `{ADDRESS ...`.
func dialedAddress(text string) string {
	_, rest, _ := strings.Cut(text, "{")
	word, _, _ := strings.Cut(rest, " ")
	word, _, _ = strings.Cut(word, "}")
	return cmp.Or(quotedAfter(rest, "Addr: "), quotedAfter(rest, `"Addr": `), word)
}

// otherPorts are those of the server's other gRPC peers: a trace collector, and Konnectivity.
var otherPorts = []string{":4317", ":4318", ":55680", ":8090", ":8131"}

// peerAt returns the kind of failure that it is when an address cannot be reached, or "".
func peerAt(address string) model.EventKind {
	isSocket := strings.HasPrefix(address, "unix") || strings.HasPrefix(address, "/") || strings.Contains(address, ".sock")
	switch {
	case containsAny(address, []string{"kine", "etcd", "dqlite", ":2379"}):
		return model.EtcdFailure
	case isSocket && strings.Contains(strings.ToLower(address), "kms"):
		return model.EncryptionFailure
	case isSocket, address == "":
		return ""
	}
	for _, port := range otherPorts {
		if strings.HasSuffix(address, port) {
			return ""
		}
	}
	return model.EtcdFailure
}
