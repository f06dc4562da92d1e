package logtest

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

// TroubledAuditLog returns an audit log of two minutes. Its server is frozen from
// 20 s to 26 s, and answers every request with 401 from 40 s on.
func TroubledAuditLog() string {
	var log strings.Builder
	add := func(start, end, status int) {
		fmt.Fprintf(&log, `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"00000000-0000-4000-8000-%012d","stage":"ResponseComplete",`+
			`"requestURI":"/api/v1/namespaces/n/configmaps/a","verb":"get","user":{"username":"node-%d"},"responseStatus":{"code":%d},`+
			`"requestReceivedTimestamp":%q,"stageTimestamp":%q,"annotations":{"apiserver.latency.k8s.io/etcd":"%[6]dms","apiserver.latency.k8s.io/total":"%[6]dms"}}`+"\n",
			start, start/50%10, status, At(start).Format(time.RFC3339Nano), At(end).Format(time.RFC3339Nano), end-start)
	}
	for start := 0; start < 130_000; start += 50 {
		switch {
		case start >= 40_000:
			add(start, start+5, http.StatusUnauthorized)
		case start < 19_800 || start > 26_000:
			add(start, start+5, http.StatusOK)
		case start < 20_000:
			add(start, 26_001, http.StatusOK)
		}
	}
	return log.String()
}
