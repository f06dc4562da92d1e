package problem

import (
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// causes has what is said of each cause of a slow request. did completes "3 slow requests".
var causes = map[model.Cause]struct{ did, advice, sample string }{
	model.CauseStorage: {
		"waited on storage",
		"A list can be slow for its size alone. For other requests, check etcd's log and metrics for that time, and the CPU and network of both hosts.",
		"cases/v1.37-get-one.log",
	},
	model.CauseWebhook:        {"waited on webhooks", "Check the load on the webhook's pods, and whether its rules match too much.", labRun},
	model.CauseEncryption:     {"waited on encryption at rest", "Check the KMS plugin and the key service behind it.", "problems/slow_requests.log"},
	model.CauseRequestRead:    {"took long to arrive", "Check the size of these requests, and the client's network.", "problems/slow_requests.log"},
	model.CauseResponseWrite:  {"took long to send the response", "Check for large lists without a limit, and for clients that read slowly.", "problems/slow_requests.log"},
	model.CauseProcessing:     {"spent the time inside the server", "Check the server's CPU, and the size of the objects.", "problems/slow_requests.log"},
	model.CauseAuthentication: {"waited on authentication", "Check the token webhook or the OIDC provider, and the network path to it.", "incidents/v1.34-v3/logs"},
	model.CauseAuthorization:  {"waited on authorization", "Check the authorization webhook, and how long its answers are cached.", labRun},
	model.CauseAggregatedAPI:  {"waited on an aggregated API", "Check the pods behind that APIService, and the network path from the control plane.", labRun},
	model.CauseQueue: {
		"waited in a queue of API Priority and Fairness",
		"Check which clients filled the priority level, and whether slow storage kept its seats taken.",
		"problems/slow_requests.log",
	},
	model.CauseUnknown: {
		"did not show where the time went",
		"Check the server's CPU for that time. At -v=3 it logs the time in its queues and in authentication, and at -v=4 a block prints every step.",
		"cases/v1.37-create-then-write.log",
	},
}

// Did completes "a slow request" for one with that cause.
func Did(cause model.Cause) string { return causes[cause].did }

// SlowRequest returns the problem of slow requests with that cause, which is also its reason.
func SlowRequest(cause model.Cause) *Problem {
	return Find(model.ProblemID{Kind: SlowRequests, Reason: model.Reason(cause)})
}

var slowRequests = func() (rows []*Problem) {
	for _, cause := range model.Causes {
		said := causes[cause]
		row := &Problem{
			Kind: SlowRequests, Reason: model.Reason(cause), Calm: briefCalm,
			// A chart's install makes some requests slow, but within the latency objective of a second.
			Warning: []Bar{{Longest: feltRequest}, {Count: runOfFailures, Longest: time.Second}, {Count: runOfFailures, Lasting: time.Minute}}, UsualAt: model.APIServerStops | model.HostWakes,
			Title:   "{count slow request} " + said.did + "[ ({subject})], for {up to}",
			Meaning: "Requests took over half a second, and " + said.did + ". No stall, pause or heavy client explains them.",
			Advice:  said.advice, Sample: said.sample,
		}
		switch cause {
		case model.CauseUnknown:
			// The first request for a large document, such as the OpenAPI specification, is slow on any server.
			row.Warning = []Bar{{Longest: halfADeadline}, {Count: runOfFailures, Longest: feltRequest}}
			row.Shows, row.UsualAt = Calls|Objects, anyOccasion
		case model.CauseStorage, model.CauseQueue:
			// A new server fills its caches, and its first requests wait for that.
			row.Shows, row.UsualAt = Calls, anyOccasion
		default:
		}
		rows = append(rows, row)
	}
	return rows
}()
