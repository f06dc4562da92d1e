// Package attr knows the attributes of each part of the model. It does without
// pdata, so that the report can show the same names that a backend does.
package attr

// Attribute names. They are part of the public contract: each component's metadata.yaml declares them.
const (
	Part            = "klog.trace.part"
	TraceName       = "klog.trace.name"
	TraceNumber     = "klog.trace.id"
	Incomplete      = "klog.trace.incomplete"
	PrintedDuration = "klog.trace.printed_duration_ms"
	Truncated       = "klog.truncated"
	// FieldPrefix comes before the key of every printed field that has no name of its own.
	FieldPrefix = "klog.field."

	AuditID       = "apiserver.audit_id"
	Source        = "apiserver.request.source"
	Verb          = "apiserver.request.verb"
	Group         = "apiserver.request.group"
	Version       = "apiserver.request.version"
	Resource      = "apiserver.request.resource"
	Subresource   = "apiserver.request.subresource"
	Namespace     = "apiserver.request.namespace"
	Name          = "apiserver.request.name"
	Scope         = "apiserver.request.scope"
	Phase         = "apiserver.step.phase"
	Estimated     = "apiserver.step.estimated"
	Measured      = "apiserver.request.measured"
	PriorityLevel = "apiserver.flow_control.priority_level"
	FlowSchema    = "apiserver.flow_control.flow_schema"
	StorageWork   = "apiserver.storage.work"

	ProblemKind    = "apiserver.problem.kind"
	ProblemReason  = "apiserver.problem.reason"
	ProblemSubject = "apiserver.problem.subject"

	WebhookName          = "apiserver.webhook.name"
	WebhookConfiguration = "apiserver.webhook.configuration"
	WebhookType          = "apiserver.webhook.type"
	WebhookOutcome       = "apiserver.webhook.outcome"
	LeaseOperation       = "apiserver.lease.operation"
	LeaseName            = "apiserver.lease.name"
	LeaseWebhook         = "apiserver.lease.webhook"
	LeaseFirstStart      = "apiserver.lease.first_start"
	TimeoutRepeat        = "apiserver.request.timeout.repeat"
	AggregatedAPI        = "apiserver.aggregated_api.name"
	Restart              = "apiserver.process.restart"
	ToldLate             = "apiserver.process.told_late"
	Program              = "apiserver.process.program"
	FailedStart          = "apiserver.process.failed_start"

	Cause         = "apiserver.latency.cause"
	Share         = "apiserver.latency.share"
	Detail        = "apiserver.latency.detail"
	LeaseKind     = "apiserver.lease.kind"
	StallRequests = "apiserver.stall.requests"
	StallReason   = "apiserver.stall.reason"
	CallSpanIDs   = "apiserver.request.call_span_ids"
	StallLeases   = "apiserver.stall.leases"
)

// Attribute names from the semantic conventions. They are spelled out so that a
// new release of the conventions cannot rename what users have stored.
const (
	Method          = "http.request.method"
	Path            = "url.path"
	URL             = "url.full"
	ClientAddress   = "client.address"
	ProtocolVersion = "network.protocol.version"
	UserAgent       = "user_agent.original"
	UserAgentName   = "user_agent.name"
	User            = "user.name"
	Status          = "http.response.status_code"
	PeerService     = "peer.service"
	DBSystem        = "db.system.name"
	ErrorType       = "error.type"
	CodeFile        = "code.file.path"
	CodeLine        = "code.line.number"
	RecordUID       = "log.record.uid"
	LogFile         = "log.file.path"
)
