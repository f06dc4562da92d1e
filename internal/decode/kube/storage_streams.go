package kube

import "github.com/klogtrace/klogtrace/internal/decode/format/audit"

// NoteStreaming finds a list that was streamed from etcd, as from 1.37. Nothing measures
// that wait, but its objects were decoded, which those from the watch cache are not.
func (a *Answer) NoteStreaming(e *audit.Event) *Answer {
	if a.request.Verb == "list" && e.Latencies["etcd"] == 0 && e.Latencies["decode-response-object"] > 0 {
		a.request.IsMeasured = false
	}
	return a
}
