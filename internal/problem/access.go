package problem

import (
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

var issuer = []Capture{{After: `issuer: "https://`, Until: `"`}, calledHost[0]}

// unending is persisting, or somewhat less of it at the end of the logs, as in an excerpt.
var unending = append([]Bar{{Count: 8, Lasting: 30 * time.Second, IsOngoing: true}}, persisting...)

// Any client on the network can fail to authenticate, so it takes more of that to mean anything.
var manyRejections = []Bar{{Count: 20, Gap: 30 * time.Second}}

// MostRequestsRefused is found in the statuses of all requests.
var MostRequestsRefused = &Problem{
	Kind: OtherTrouble, Reason: "most_requests_refused", Calm: retryCalm, Warning: always, UsualAt: model.APIServerStarts,
	Title:   "the server refused most requests with 401 or 403 ({times})",
	Meaning: "Such answers are quick and leave no error, and any cluster has a few. If most requests get one, nothing works.",
	Advice:  "Look in the audit log at whom it refuses. Check the server's certificate authority, its keys for tokens, and its authorizers.",
	Sample:  "problems/other_trouble-most_requests_refused.log",
}

func rejection(p Problem) *Problem {
	p.Kind, p.Calm, p.Warning, p.UsualAt = AuthenticationFailure, retryCalm, manyRejections, startOrStop|model.HostWakes
	return &p
}

// isOfOwnWebhook leaves out the other components, which ask the API server with the same code, and a client that left.
func isOfOwnWebhook(e *model.Event) bool {
	return e.Server.Program() == model.APIServer && !strings.Contains(e.Summary, "subjectaccessreviews") &&
		!strings.Contains(e.Summary, "tokenreviews") && wasNotCanceled(e)
}

// refusedCertificate makes the pattern for a fault that, unlike a stray token, does not pass by itself.
func refusedCertificate(p Problem) Problem {
	p = *rejection(p)
	p.Warning = append([]Bar{{Count: runOfFailures, IsOngoing: true}}, manyRejections...)
	return p
}

// ownWork are the texts of a component that cannot fill its caches, take its lease, or register its node.
var ownWork = []string{
	"Failed to watch", "ailed to list", "resource lock", "lease lock", "leases.coordination.k8s.io", "leader election record",
	"ensure lease", "update lease", "update lock", "register node",
}

var access = slices.Concat(
	[]*Problem{{
		Kind: AuthenticationFailure, Reason: "oidc",
		Signs: []Sign{
			{Begins: "oidc authenticator: ", Any: []string{"initializing plugin", "async token verifier", "error getting JWKS URL"}, Subject: issuer},
			{Event: model.AuthenticationFailure, Any: []string{"oidc: authenticator not initialized", "oidc: verify token: failed to verify signature: fetching keys"}, Subject: issuer},
		},
		Calm: retryCalm, Warning: aRun, UsualAt: model.APIServerStarts,
		Title:   "the API server cannot use its OIDC issuer[ {subject}], so nobody can log in with it",
		Meaning: "The API server could not fetch the issuer's discovery document or its keys. Tokens of that issuer are refused meanwhile.",
		Advice:  "Check the issuer's URL, its certificate against --oidc-ca-file, and that the control plane's hosts can reach it.",
		Sample:  "problems/authentication_failure-oidc.log",
	}, {
		Kind: AuthenticationFailure, Reason: "webhook",
		Signs: []Sign{{
			// A webhook that only turns a token down gives this line too.
			Has: []string{"Failed to make webhook authenticator request"}, When: isOfOwnWebhook, Subject: calledHost,
			Any: []string{"dial tcp", "deadline exceeded", "Timeout exceeded", "x509: ", "tls: ", ": EOF", "an error on the server", "currently unable"},
		}},
		Calm: retryCalm, Warning: aRun, UsualAt: startOrStop, WarmUp: podStart,
		Title:   "the authentication webhook[ at {subject}] failed {times}, so its users cannot log in",
		Meaning: "The API server could not ask the webhook that checks tokens. Certificates and service accounts still work.",
		Advice:  "Check that the webhook runs, and the address and certificates in --authentication-token-webhook-config-file.",
		Sample:  "problems/authentication_failure-webhook.log",
	}},
	forEachCertificateFault(faultsInAlerts, *rejection(Problem{
		Signs:   []Sign{{Event: model.AuthenticationFailure, Has: []string{"remote error: "}}},
		Reason:  "serving_",
		Title:   "clients broke off {count handshake}: the API server's certificate {fault}",
		Meaning: "A client broke off the handshake, and said that the API server's serving certificate {fault}.",
		Advice:  "If it is not just one client, look at the certificate in the API server's --tls-cert-file.",
	})),
	forEachCertificateFault(faultsOfClient, refusedCertificate(Problem{
		Signs:   []Sign{{Event: model.AuthenticationFailure}},
		Title:   "{count request}[ of {subject}] failed to authenticate: a client's certificate {fault}",
		Meaning: "A client's certificate {fault}, so the API server answers it with 401.",
		Advice:  "Find the client that gets 401, and look at the certificate in its kubeconfig.",
	})),
	[]*Problem{
		rejection(Problem{
			Reason: "token_expired", Signs: []Sign{{Event: model.AuthenticationFailure, Any: []string{"oken has expired", "token is expired"}}},
			// The kubelet looks at its pods' tokens only every minute or two, and clients read them late.
			WarmUp:  10 * time.Minute,
			Title:   "{count request}[ of {subject}] failed to authenticate: a token has expired",
			Meaning: "A client sent a token that has run out. The kubelet renews a pod's token on disk, but the client must read it again.",
			Advice:  "Find the client in the audit log, and restart or update it. Check the clocks too.",
			Sample:  "problems/authentication_failure-token_expired.log",
		}),
		rejection(Problem{
			Reason: "token_not_yet_valid", Signs: []Sign{{Event: model.AuthenticationFailure, Any: []string{"token is not valid yet", "token not valid yet", "issued in the future"}}},
			Title:   "{count request} failed to authenticate: a token is not valid yet, so a clock is wrong",
			Meaning: "A token was issued at a time that this API server has not reached.",
			Advice:  "Check the time service on all hosts of the control plane.",
			Sample:  "problems/authentication_failure-token_not_yet_valid.log",
		}),
		rejection(Problem{
			Reason: "token_signature", Signs: []Sign{{Event: model.AuthenticationFailure, Any: []string{"error in cryptographic primitive", "no keys found", "invalid signature"}}},
			Title:   "{count request} failed to authenticate: a token was signed with a key that the API server does not have",
			Meaning: "The key for the tokens of service accounts was replaced, or differs between the API servers.",
			Advice:  "Give all API servers the same --service-account-key-file. Then restart the pods that hold old tokens.",
			Sample:  "problems/authentication_failure-token_signature.log",
		}),
		{
			Kind: AuthenticationFailure, Reason: "token_revoked",
			Signs: []Sign{{Event: model.AuthenticationFailure, Any: []string{"oken has been invalidated", `" not found`, "does not match claim"}}},
			Calm:  retryCalm, Warning: []Bar{{Count: 100, Lasting: 5 * time.Minute}}, UsualAt: startOrStop | model.HostWakes,
			Title:   "{count request} came with the token of a pod or a service account that was deleted",
			Meaning: "A pod that is being deleted goes on for a moment with a token that no longer counts. Any cluster has these.",
			Advice:  "If it goes on, find the client in the audit log, and restart it.",
			Sample:  "problems/authentication_failure-token_revoked.log",
		},
		rejection(Problem{
			Reason: "oidc_token", Signs: []Sign{{Event: model.AuthenticationFailure, Has: []string{"oidc: "}}},
			Title:   "{count request}[ of {subject}] failed to authenticate: an OIDC token does not fit the API server's settings",
			Meaning: "The issuer is reached, but a token has another audience, or lacks a claim that the API server asks for.",
			Advice:  "Compare the token's claims with --oidc-client-id and --oidc-username-claim.",
			Sample:  "problems/authentication_failure-oidc_token.log",
		}),
		rejection(Problem{
			Signs:   []Sign{{Event: model.AuthenticationFailure}},
			Title:   "{count request}[ of {subject}] failed to authenticate",
			Meaning: "A client's token or certificate was not accepted, or it did not accept the server's. A few such failures are normal.",
			Advice:  "Find the clients that send these credentials: the audit log has their addresses and user agents.",
			Sample:  "problems/authentication_failure.log",
		}),
		{
			Kind: AuthorizationFailure, Reason: "webhook",
			Signs: []Sign{{Has: []string{"Failed to make webhook authorizer request"}, When: isOfOwnWebhook, Subject: calledHost}},
			Calm:  retryCalm, Warning: always, Critical: persisting, Breaks: API, UsualAt: startOrStop,
			Title:   "the authorization webhook[ at {subject}] failed {times}",
			Meaning: "The API server could not ask its authorization webhook. Each request that no other authorizer allows fails with 500.",
			Advice:  "Check that the webhook runs, and the address and certificates in its kubeconfig on the control plane's hosts.",
			Sample:  "problems/authorization_failure-webhook.log",
		},
		{
			Kind: AuthorizationFailure, Reason: "forbidden",
			Signs: []Sign{{
				From: Kubernetes, Has: []string{`is forbidden: User "`}, Subject: []Capture{{After: `is forbidden: User "`, Until: `"`}},
				Any: ownWork, When: func(e *model.Event) bool { return e.Server.Role() != model.RoleNode },
			}},
			Calm: retryCalm, Apart: ByServer, Warning: unending, Critical: []Bar{{Count: 100, Lasting: 15 * time.Minute}}, UsualAt: startOrStop,
			Title:   "{program} is forbidden to read what it needs: it got 403 {times}[, as {subject}]",
			Meaning: "A component may not list its objects or take its lease, so it does no work. For a few seconds after the API server starts that is usual.",
			Advice:  "Give that user the RBAC role with the rights that the message names, or correct the kubeconfig that the component uses.",
			Sample:  "problems/authorization_failure-forbidden.log",
		},
		{
			Kind: AuthenticationFailure, Reason: "component_refused", IsSeenFromNodes: true,
			Signs: []Sign{
				{From: Kubernetes, Has: []string{": Unauthorized"}, Any: ownWork},
				{From: Kubernetes, Has: []string{"the server has asked for the client to provide credentials"}, Any: ownWork},
				// A kubelet without a certificate that is valid sends none.
				{From: Kubernetes, Has: []string{`is forbidden: User "system:anonymous"`}, Any: ownWork},
			},
			Calm: retryCalm, Apart: ByServer, UsualAt: startOrStop | model.HostWakes, WarmUp: bootTime,
			Warning: append([]Bar{{Count: 5, IsOngoing: true}}, unending...),
			Title:   "the API server does not accept the credentials of {program}, and refused it {times}",
			Meaning: "A component's certificate or token is refused, so it does no work.",
			Advice:  "Check the dates and the issuer of the certificate in its kubeconfig. The API server's log says what is wrong with it.",
			Sample:  "problems/authentication_failure-component_refused.log",
		},
		{
			Kind: AuthorizationFailure, Reason: "node_forbidden", IsSeenFromNodes: true,
			// A kubelet is refused other objects as a matter of course, such as those of a pod that has just gone.
			Signs: []Sign{{
				From: Kubernetes, Has: []string{`is forbidden: User "`}, Subject: []Capture{{After: `is forbidden: User "`, Until: `"`}},
				Any: []string{"leases.coordination.k8s.io", "register node"},
			}},
			Calm: retryCalm, Apart: ByServer, Warning: unending, UsualAt: startOrStop, WarmUp: bootTime,
			Title:   "{program} is forbidden to register its node or hold its lease: it got 403 {times}[, as {subject}]",
			Meaning: "The node does not become ready. The control plane itself works.",
			Advice:  "The kubelet's user must be system:node:NAME, in the group system:nodes, with the node's own name.",
			Sample:  "problems/authorization_failure-node_forbidden.log",
		},
		MostRequestsRefused,
	},
)
