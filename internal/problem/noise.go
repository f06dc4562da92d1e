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
		Reason: "write_conflict",
		Signs: []Sign{
			{From: Kubernetes, Has: []string{"the object has been modified; please apply your changes"}, When: isNoEvent},
			// A leader tries its cached lease first. A further line follows if the second try fails too.
			{Event: model.LeaseFailure, Errors: []model.ErrorType{model.ErrConflict}, Any: []string{" optimistically", " optimitically"}},
		},
		Meaning: "Two writers changed one object at once. The one that lost reads it again, and retries.",
	}),
	harmless(Problem{
		Reason: "client_went_away",
		Signs: []Sign{{
			From: Kubernetes, When: isNoEvent, Has: []string{"apiserver "},
			Any: []string{`errorString{s:"context canceled"}`, "http2: stream closed", "client disconnected"},
		}, {
			From: Kubernetes, When: isNoEvent,
			Any: []string{"Error proxying data from ", "Error on socket receive", "unable to encode watch object", "error encountered while streaming results via websocket"},
		}, {
			// The same failure is logged once more as "not an metav1.Status", and that line is counted.
			From: Kubernetes, When: isNoEvent, Has: []string{"apiserver was unable to write a ", "http: Handler timeout"},
		}, {
			From: Storage, When: isNoEvent, Any: []string{"context canceled", "WATCH Failed to send ", "failed to send watch ", "failed to receive watch request"},
		}},
		Meaning: "A client closed its request before the answer was sent, as kubectl does at Ctrl-C, or at the end of exec. Or its time was over, which other lines tell.",
	}),
	harmless(Problem{
		Reason: "last_words",
		Signs: []Sign{
			{When: func(e *model.Event) bool { return isNoEvent(e) && e.Severity == model.Fatal }},
			{Begins: "command failed", When: isNoEvent},
			{Begins: `PostStartHook "`, When: isNoEvent},
			{Has: []string{"finished without leader elect"}, When: isNoEvent},
		},
		Meaning: "A program said once more that it ends. Its stop or its fatal error is told by an earlier line.",
	}),
	harmless(Problem{
		Reason: "starts_early",
		Signs: []Sign{
			{From: Kubernetes, When: isNoEvent, Any: []string{
				"Image garbage collection failed once", `configmap "kube-root-ca.crt" not found`, "RemoveStaleState: ", "may not have completed yet",
			}},
			{From: Kubernetes, When: isNoEvent, Has: []string{"a mirror pod", "already exists"}},
			{From: Kubernetes, When: isNoEvent, Has: []string{"while syncing ConfigMap ", `namespaces "kube-system" not found`}},
		},
		Meaning: "A program that has just started asked for something that is made a moment later, or met what its earlier life had left.",
	}),
	harmless(Problem{
		Reason:  "proxy_hint",
		Signs:   []Sign{{From: Kubernetes, Any: []string{"Kube-proxy configuration may be incomplete or incorrect", "Failed to read builtin modules file"}}},
		Meaning: "kube-proxy gives hints about its settings as errors, at each start.",
	}),
	harmless(Problem{
		Reason:  "size_estimate",
		Signs:   []Sign{{Begins: "Error getting keys", Has: []string{"Too large resource version"}}},
		Meaning: "1.34 estimates the size of each resource from its cache, and skips a turn while that is behind.",
	}),
	harmless(Problem{
		Reason: "no_openapi",
		Signs: []Sign{{
			From: Kubernetes, Has: []string{"OpenAPI spec"}, When: isNoEvent, Any: []string{"does not exist", "ResponseCode: 404", "resource not found"},
		}},
		Meaning: "An aggregated API publishes no OpenAPI document. It works without one.",
	}),
	harmless(Problem{
		Reason: "object_gone",
		Signs: []Sign{
			{From: Kubernetes, When: isNoEvent, Any: []string{"because it is being terminated", "no relationship found between node", "unexpected items still remain in namespace"}},
			{From: Kubernetes, When: isNoEvent, Has: []string{"*v1.PartialObjectMetadata", "the server could not find the requested resource"}},
			{From: Kubernetes, When: isNoEvent, Has: []string{"ContainerStatus ", "from runtime service failed"}, Any: []string{"NotFound", "No such container"}},
		},
		Meaning: "A controller or a kubelet still worked on a namespace, a pod or a custom resource that was being deleted.",
	}),
	harmless(Problem{
		Reason:  "scheduled_twice",
		Signs:   []Sign{{From: Kubernetes, When: isNoEvent, Any: []string{"is already assigned to node", "is already present in the active queue"}}},
		Meaning: "The scheduler took up a pod again before it had seen its own work on it.",
	}),
	harmless(Problem{
		Reason: "etcd_closes",
		Signs: []Sign{
			{From: Storage, Begins: "setting up serving from embedded etcd failed", Any: []string{"Server closed", "server closed", "use of closed network connection"}},
			{From: Storage, Has: []string{"grpc server due to error", "use of closed network connection"}},
			// Both ends log a refused stream, and from 3.5 not as an error. The caller's next line says that the peer is inactive.
			{From: Storage, When: isNoEvent, Begins: "failed to find member ", Has: []string{" in cluster "}},
			{From: Storage, When: isNoEvent, Begins: "failed to dial ", Has: []string{"failed to find local node"}},
		},
		Meaning: "etcd reports the closing of its own ports as errors when it stops. While it stops or starts, it does not know the peers that call.",
	}),
	harmless(Problem{
		Reason:  "port_probe",
		Signs:   []Sign{{From: Storage, Begins: "rejected connection", Any: []string{"EOF", "connection reset by peer"}}},
		Meaning: "A client opened a connection to etcd and closed it again. Probes do that, and from 1.34 the API server does with spare ones.",
	}),
	harmless(Problem{
		Reason:  "simple_token",
		Signs:   []Sign{{From: Storage, Begins: "simple token is not cryptographically signed"}},
		Meaning: "etcd says this at each start. Kubernetes uses certificates, and not etcd's tokens.",
	}),
}
