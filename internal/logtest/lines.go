package logtest

import (
	"fmt"
	"strings"
	"time"
)

// Noon is the time from which the lines of this file count.
var Noon = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

// Entry returns a klog line that is logged that long after Noon.
func Entry(severity string, at time.Duration, rest string) string {
	return severity + Noon.Add(at).Format("0102 15:04:05.000000") + "       1 " + rest
}

// LeaseRead returns the block of a request that waited on storage for all its time.
func LeaseRead(id int, start, took time.Duration, lease, userAgent string) string {
	return Entry("I", start+took, fmt.Sprintf(`trace.go:236] Trace[%[1]d]: "Get" accept:*/*,audit-id:00000000-0000-4000-8000-%012[1]d,`+
		"client:192.0.2.1,protocol:HTTP/2.0,resource:leases,scope:resource,url:/apis/coordination.k8s.io/v1/namespaces/ns/leases/%[2]s,"+
		"user-agent:%[3]s,verb:GET (%[4]s) (total time: %[5]dms):\n"+
		"Trace[%[1]d]: ---\"About to write a response\" %[5]dms (%[6]s)\nTrace[%[1]d]: [%[7]s] [%[7]s] END",
		id, lease, userAgent, Noon.Add(start).Format("02-Jan-2006 15:04:05.000"), took.Milliseconds(),
		Noon.Add(start+took).Format("15:04:05.000"), took))
}

// Stalled returns the blocks of that many requests which wait side by side, each for a lease of its own.
func Stalled(firstID, requests int, start, took time.Duration) string {
	var blocks []string
	for i := range requests {
		blocks = append(blocks, LeaseRead(firstID+i, start, took, fmt.Sprint("lease-", i), "elector"))
	}
	return strings.Join(blocks, "\n")
}
