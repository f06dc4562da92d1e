package model

// ErrorType is the class of an error, for the error.type attribute.
type ErrorType string

// The classes of error.
const (
	ErrTimeout           ErrorType = "timeout"
	ErrCanceled          ErrorType = "canceled"
	ErrConnectionRefused ErrorType = "connection_refused"
	ErrConnectionClosed  ErrorType = "connection_closed"
	ErrDNS               ErrorType = "dns"
	ErrTLS               ErrorType = "tls"
	ErrServiceNotFound   ErrorType = "service_not_found"
	ErrNoEndpoints       ErrorType = "no_endpoints"
	ErrHTTP              ErrorType = "http_error"
	ErrBadResponse       ErrorType = "bad_response"
	ErrRejected          ErrorType = "rejected"
	ErrConflict          ErrorType = "conflict"
	ErrAlreadyExists     ErrorType = "already_exists"
	ErrNotFound          ErrorType = "not_found"
	ErrUnreachable       ErrorType = "unreachable"
	ErrThrottled         ErrorType = "throttled"
	ErrNoLeader          ErrorType = "no_leader"
	ErrNoSpace           ErrorType = "no_space"
	ErrTooLarge          ErrorType = "too_large"
	ErrOther             ErrorType = "_OTHER"
)

// IsClientError reports whether the error is an answer to what the client asked,
// and no fault of the server.
func (t ErrorType) IsClientError() bool {
	return t == ErrRejected || t == ErrConflict || t == ErrAlreadyExists || t == ErrNotFound || t == ErrTooLarge
}
