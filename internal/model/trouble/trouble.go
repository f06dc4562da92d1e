// Package trouble names the kinds of finding and of incident. The names are part of the public contract.
package trouble

// Kind is a kind of trouble.
type Kind string

// The kinds of trouble. ByHarm lists them all.
const (
	StartFailure          Kind = "start_failure"
	FatalError            Kind = "fatal_error"
	StorageFull           Kind = "storage_full"
	StorageStall          Kind = "storage_stall"
	ServerPaused          Kind = "server_paused"
	EtcdFailure           Kind = "etcd_failure"
	EncryptionFailure     Kind = "encryption_failure"
	LeaderElectionLost    Kind = "leader_election_lost"
	WebhookFailedClosed   Kind = "webhook_failed_closed"
	ConversionFailed      Kind = "conversion_failed"
	HeavyClient           Kind = "heavy_client"
	Restart               Kind = "restart"
	SlowStorage           Kind = "slow_storage"
	AuthenticationFailure Kind = "authentication_failure"
	AggregatedAPIFailure  Kind = "aggregated_api_failure"
	WatchCacheFailure     Kind = "watch_cache_failure"
	OtherTrouble          Kind = "other_trouble"
	NoBlocks              Kind = "no_blocks"
	LeaseFailure          Kind = "lease_failure"
	ServerErrors          Kind = "server_errors"
	Throttling            Kind = "throttling"
	RequestTimeout        Kind = "request_timeout"
	WebhookFailedOpen     Kind = "webhook_failed_open"
	SlowRequests          Kind = "slow_requests"
	FailedRequests        Kind = "failed_requests"
	SlowOperations        Kind = "slow_operations"
	WebhookCanceled       Kind = "webhook_canceled"
	WebhookRejected       Kind = "webhook_rejected"
	OtherErrors           Kind = "other_errors"
	PartialInput          Kind = "partial_input"
	FirstStart            Kind = "first_start"
)

// ByHarm ranks trouble of one severity: what does more harm comes first, and a cause before its effects.
var ByHarm = []Kind{
	StartFailure, FatalError, StorageFull, StorageStall, ServerPaused, EtcdFailure, EncryptionFailure, LeaderElectionLost,
	WebhookFailedClosed, ConversionFailed, HeavyClient, Restart, SlowStorage, AuthenticationFailure, AggregatedAPIFailure,
	WatchCacheFailure, OtherTrouble, NoBlocks, LeaseFailure, ServerErrors, Throttling, RequestTimeout, WebhookFailedOpen, SlowRequests,
	FailedRequests, SlowOperations, WebhookCanceled, WebhookRejected, OtherErrors, PartialInput, FirstStart,
}
