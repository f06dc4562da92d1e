package model

// Cause is what a request's time went to.
type Cause string

// The causes.
const (
	CauseStorage        Cause = "storage"
	CauseWebhook        Cause = "webhook"
	CauseEncryption     Cause = "encryption"
	CauseRequestRead    Cause = "request_read"
	CauseResponseWrite  Cause = "response_write"
	CauseProcessing     Cause = "processing"
	CauseQueue          Cause = "queue"
	CauseAuthentication Cause = "authentication"
	CauseAuthorization  Cause = "authorization"
	CauseAggregatedAPI  Cause = "aggregated_api"
	CauseUnknown        Cause = "unknown"
)

// Causes lists them all, with CauseUnknown last.
var Causes = [...]Cause{
	CauseStorage, CauseWebhook, CauseEncryption, CauseRequestRead, CauseResponseWrite, CauseProcessing,
	CauseQueue, CauseAuthentication, CauseAuthorization, CauseAggregatedAPI, CauseUnknown,
}
