package refusal

import (
	"errors"
	"regexp"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// refusesData matches the answers that have no status code of their own, but are about the
// data: gRPC's limit on size, HTTP's 413, 415 and 422, and a collector that has refused it for good.
var refusesData = regexp.MustCompile(`larger than max|too large|(?i:status code)[^,\d]*(413|415|422)\b|unmarshal|Permanent error`)

// faultOfBackend returns an error that is not permanent, if a permanent one says nothing
// against the data. An OTLP exporter gives up at an expired token or a rate limit, as the
// protocol tells it to. But we can wait until somebody has renewed the token.
func faultOfBackend(err error, isOfLogs bool) error {
	var answered interface {
		error
		GRPCStatus() *status.Status
	}
	if !errors.As(err, &answered) {
		return nil
	}
	answer := answered.GRPCStatus()
	var mayPass bool
	switch text := answer.Message(); answer.Code() {
	case codes.Unauthenticated, codes.PermissionDenied, codes.NotFound:
		mayPass = true
	case codes.ResourceExhausted, codes.Internal, codes.Unknown:
		mayPass = !refusesData.MatchString(text)
	case codes.Unimplemented:
		// A proxy answers so while its route is missing. A backend without logs does so for ever.
		hasNoLogs := strings.Contains(text, "/v1/logs") || strings.Contains(text, "LogsService")
		isOfProxy := strings.Contains(text, " 404") || strings.Contains(text, "grpc-encoding")
		mayPass = !hasNoLogs && (isOfProxy || !isOfLogs)
	default:
	}
	if !mayPass {
		return nil
	}
	// Without its status, which an OTLP receiver would pass on to its client.
	return errors.New(answered.Error())
}
