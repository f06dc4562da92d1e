package logtest

import "strings"

// BodyMark stands in the bodies of audit events. No output may hold it.
const BodyMark = "BODY-OF-A-REQUEST"

// AuditEvent returns the line of a create that took 2 s, most of it in a webhook. body is JSON.
func AuditEvent(body string) string {
	return `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Request","auditID":"00000000-0000-4000-8000-000000000001",` +
		`"stage":"ResponseComplete","requestURI":"/api/v1/namespaces/shop/configmaps","verb":"create","user":{"username":"alice@example.com"},` +
		`"sourceIPs":["198.51.100.7"],"userAgent":"deployer/v2.1.0","objectRef":{"name":"prices"},"responseStatus":{"metadata":{},"code":201},` +
		`"requestObject":` + body + `,"requestReceivedTimestamp":"2025-04-10T17:09:01.000000Z","stageTimestamp":"2025-04-10T17:09:03.000000Z",` +
		`"annotations":{"apiserver.latency.k8s.io/total":"2s","apiserver.latency.k8s.io/validating-webhook":"1.5s"}}` + "\n"
}

// LargeAuditEvent returns the same event with a body of about that size, which quotes a log.
func LargeAuditEvent(size int) string {
	const item = `{"note":"` + BodyMark + ` E0310 11:12:16.000000       1 a.go:1] ` + BodyMark + `"},`
	return AuditEvent(`{"items":[` + strings.Repeat(item, size/len(item)) + `{}]}`)
}

// AKSAuditRow returns the same event as a row of the table AKSAudit, from the pod kube-apiserver-a of that cluster.
func AKSAuditRow(resourceID string) string {
	return `{"TimeGenerated":"2025-04-10T17:09:04Z","Level":"Request","AuditId":"00000000-0000-4000-8000-000000000001",` +
		`"Stage":"ResponseComplete","RequestUri":"/api/v1/namespaces/shop/configmaps","Verb":"create","User":{"username":"alice@example.com"},` +
		`"SourceIps":["198.51.100.7"],"UserAgent":"deployer/v2.1.0","ObjectRef":{"name":"prices"},"ResponseStatus":{"code":201},` +
		`"RequestObject":{"note":"` + BodyMark + `"},"RequestReceivedTime":"2025-04-10T17:09:01Z","StageReceivedTime":"2025-04-10T17:09:03Z",` +
		`"Annotations":{"apiserver.latency.k8s.io/total":"2s","apiserver.latency.k8s.io/validating-webhook":"1.5s"},` +
		`"PodName":"kube-apiserver-a","Type":"AKSAudit","_ResourceId":"` + resourceID + `"}` + "\n"
}
