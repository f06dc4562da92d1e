package klogtraceconnector

import (
	"bytes"
	"testing"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func TestEtcdsLog(t *testing.T) {
	var log []byte
	shapes, pod := map[string][]record{}, object{"k8s.pod.name": "etcd-cp-1", "service.name": "control-plane"}
	for line := range bytes.Lines(logtest.Read(t, "incidents/v1.34-default/logs/etcd-2.log.gz")) {
		// A double cannot hold the ID of a request, so a parsed line has another.
		if line[0] != '{' || bytes.Contains(line, []byte(`request-id"`)) {
			continue
		}
		log = append(log, line...)
		shapes["text"] = append(shapes["text"], record{resource: pod, body: string(line)})
		shapes["parsed"] = append(shapes["parsed"], record{resource: pod, body: parseJSON(t, line)})
	}
	requireShapes(t, logtest.Decode(t, log), object{"service.name": "etcd", "k8s.pod.name": "etcd-cp-1", "service.version": "3.6.5"}, shapes)
}

func TestKinesLog(t *testing.T) {
	line := []byte(`{"duration":"2.4s","message":"Slow SQL: SELECT 1","name":"List","severity":"info","started":"2025-08-23T03:41:20.2Z","time":"2025-08-23T03:41:22.6Z"}`)
	requireShapes(t, logtest.Decode(t, line), object{"service.name": "kine"}, map[string][]record{
		"text":   {{body: string(line)}},
		"parsed": {{body: parseJSON(t, line)}},
	})
}
