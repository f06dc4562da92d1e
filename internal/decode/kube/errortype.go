package kube

import (
	"strings"

	"github.com/klogtrace/klogtrace/internal/model"
)

// errorTexts is searched in order. Errors that quote someone else's words come
// first, since those words can be anything.
var errorTexts = []struct {
	text string
	// then, if set, must follow text.
	then      string
	errorType model.ErrorType
}{
	{"denied the request", "", model.ErrRejected},
	{"denied request", "", model.ErrRejected},
	{"an error on the server (", "", model.ErrHTTP},
	{"Operation cannot be fulfilled", "", model.ErrConflict},
	{" is invalid: ", "", model.ErrRejected},
	{" is forbidden: ", "", model.ErrRejected},

	{": lookup ", "", model.ErrDNS},
	{"connection refused", "", model.ErrConnectionRefused},
	{"no endpoints available", "", model.ErrNoEndpoints},
	{`service "`, `" not found`, model.ErrServiceNotFound},
	{"x509: ", "", model.ErrTLS},
	{"tls: ", "", model.ErrTLS},
	{"HTTP response to HTTPS client", "", model.ErrTLS},
	{"Client.Timeout exceeded", "", model.ErrTimeout},
	{"context canceled", "", model.ErrCanceled},
	{"request canceled", "", model.ErrCanceled},
	{"code = Canceled", "", model.ErrCanceled},
	{"deadline exceeded", "", model.ErrTimeout},
	{"DeadlineExceeded", "", model.ErrTimeout},
	{"timed out", "", model.ErrTimeout},
	{"Timeout: ", "", model.ErrTimeout},
	{"i/o timeout", "", model.ErrTimeout},
	{"handshake timeout", "", model.ErrTimeout},
	{"Handler timeout", "", model.ErrTimeout},
	{"within timeout", "", model.ErrTimeout},
	{"in the time allotted", "", model.ErrTimeout},
	{": EOF", "", model.ErrConnectionClosed},
	{"unexpected EOF", "", model.ErrConnectionClosed},
	{"connection reset", "", model.ErrConnectionClosed},
	{"broken pipe", "", model.ErrConnectionClosed},
	{"connection lost", "", model.ErrConnectionClosed},
	{"closed network connection", "", model.ErrConnectionClosed},
	{"transport is closing", "", model.ErrConnectionClosed},
	{"http2: stream closed", "", model.ErrConnectionClosed},
	{"client disconnected", "", model.ErrConnectionClosed},
	{"GOAWAY", "", model.ErrConnectionClosed},

	{"json parse error", "", model.ErrBadResponse},
	{"couldn't get version/kind", "", model.ErrBadResponse},
	{"invalid webhook response", "", model.ErrBadResponse},
	{"webhook response was absent", "", model.ErrBadResponse},
	{"expected webhook response", "", model.ErrBadResponse},
	{"expected response.uid", "", model.ErrBadResponse},
	{"returned invalid ", "", model.ErrBadResponse},
	{" objects, expected ", "", model.ErrBadResponse},
	{"the server could not find the requested resource", "", model.ErrHTTP},
	{"the server is currently unable", "", model.ErrHTTP},
	{"the server rejected our request", "", model.ErrHTTP},
	{"the server responded with the status code", "", model.ErrHTTP},
	{"the server does not allow", "", model.ErrHTTP},
	{"the server has ", "", model.ErrHTTP},

	{"operation was canceled", "", model.ErrCanceled},
	{"server preface in time", "", model.ErrTimeout},
	{"no route to host", "", model.ErrUnreachable},
	{"network is unreachable", "", model.ErrUnreachable},
	{"host is down", "", model.ErrUnreachable},
	{"connect: operation not permitted", "", model.ErrUnreachable},
	{"connect: permission denied", "", model.ErrUnreachable},
	{"connect: no such file or directory", "", model.ErrUnreachable},
	// Konnectivity has no tunnel, and EKS allows no address outside the VPC.
	{"No agent available", "", model.ErrUnreachable},
	{"Address is not allowed", "", model.ErrUnreachable},
	{"proxy error from ", ", code 5", model.ErrHTTP},
	{"bad status from ", "", model.ErrHTTP},
	{"http error: ResponseCode: ", "", model.ErrHTTP},
	{"etcdserver: leader changed", "", model.ErrNoLeader},
	{"etcdserver: no leader", "", model.ErrNoLeader},
	{"etcdserver: not leader", "", model.ErrNoLeader},
	{"too many requests", "", model.ErrThrottled},
	{"Too many requests", "", model.ErrThrottled},
	{"database space exceeded", "", model.ErrNoSpace},
	{"etcdserver: no space", "", model.ErrNoSpace},
	{"no space left on device", "", model.ErrNoSpace},
	{"database or disk is full", "", model.ErrNoSpace},
	{"request is too large", "", model.ErrTooLarge},
	{"equest entity too large", "", model.ErrTooLarge},
	{"trying to send message larger than max", "", model.ErrTooLarge},

	{"already exists", "", model.ErrAlreadyExists},
	{"not found", "", model.ErrNotFound},
}

var errorTextTriples = func() (all []triples) {
	for _, known := range errorTexts {
		all = append(all, triplesOf(known.text))
	}
	return all
}()

// maxErrorLen is how much of an error is read. Its class shows early.
const maxErrorLen = 4096

// classifyError returns the class of an error's text.
func classifyError(text string) model.ErrorType {
	if text = searchedPart(text); text == "" {
		return model.ErrOther
	}
	var inText tripleSet
	inText.add(text)
	for i, needed := range errorTextTriples {
		if !inText.hasAll(needed) {
			continue
		}
		known := &errorTexts[i]
		if _, rest, found := strings.Cut(text, known.text); found && strings.Contains(rest, known.then) {
			return known.errorType
		}
	}
	return model.ErrOther
}
