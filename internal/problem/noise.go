package problem

import "github.com/klogtrace/klogtrace/internal/model"

func isNoEvent(e *model.Event) bool { return e.Kind == "" }

// harmless makes the row of an error that a healthy control plane logs too.
func harmless(p Problem) *Problem {
	p.Kind, p.Title, p.Advice, p.Sample = Harmless, "{count harmless error}", "Nothing.", "problems/harmless.log"
	return &p
}

var noise = []*Problem{
	harmless(Problem{
		Reason: "old_endpoints",
		Signs: []Sign{{From: Kubernetes, Any: []string{
			"removing old endpoints from kubernetes service", "Unable to remove old endpoints from kubernetes service",
			"Unable to remove endpoints from kubernetes service", "Found stale data, removed previous endpoints",
		}}},
		Meaning: "At its start and its stop, an API server takes its address off the Service kubernetes, and will not take off the last one.",
	}),
	harmless(Problem{
		Reason:  "no_cloud_provider",
		Signs:   []Sign{{From: Kubernetes, Has: []string{"no cloud provider provided"}}},
		Meaning: "The controller manager says at each start that it runs no controllers for a cloud.",
	}),
	harmless(Problem{
		Reason:  "duplicate_metric",
		Signs:   []Sign{{From: Kubernetes, Has: []string{"duplicate metrics collector registration attempted"}}},
		Meaning: "Old releases register some metrics twice at each start.",
	}),
	harmless(Problem{
		Reason:  "watch_compacted",
		Signs:   []Sign{{From: Kubernetes, Has: []string{"required revision has been compacted"}}},
		Meaning: "A watch asked for a revision that storage no longer keeps. It lists again, and goes on.",
	}),
	harmless(Problem{
		Reason:  "write_conflict",
		Signs:   []Sign{{From: Kubernetes, Has: []string{"the object has been modified; please apply your changes"}, When: isNoEvent}},
		Meaning: "Two writers changed one object at once. The one that lost reads it again, and retries.",
	}),
	harmless(Problem{
		Reason: "client_went_away",
		Signs: []Sign{{
			From: Kubernetes, When: isNoEvent, Has: []string{"apiserver "},
			Any: []string{`errorString{s:"context canceled"}`, "http2: stream closed", "client disconnected"},
		}},
		Meaning: "A client closed its request before the answer was sent, as kubectl does at Ctrl-C.",
	}),
	harmless(Problem{
		Reason: "etcd_closes",
		Signs: []Sign{
			{From: Storage, Begins: "setting up serving from embedded etcd failed", Any: []string{"Server closed", "server closed", "use of closed network connection"}},
			{From: Storage, Has: []string{"grpc server due to error", "use of closed network connection"}},
		},
		Meaning: "etcd reports the closing of its own ports as errors when it stops.",
	}),
	harmless(Problem{
		Reason:  "port_probe",
		Signs:   []Sign{{From: Storage, Begins: "rejected connection", Has: []string{"EOF"}}},
		Meaning: "A client opened a connection to etcd and closed it again. Probes do that, and from 1.34 the API server does with spare ones.",
	}),
	harmless(Problem{
		Reason:  "simple_token",
		Signs:   []Sign{{From: Storage, Begins: "simple token is not cryptographically signed"}},
		Meaning: "etcd says this at each start. Kubernetes uses certificates, and not etcd's tokens.",
	}),
}
