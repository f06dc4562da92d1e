package problem

import (
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// Any client on the network can fail to authenticate, so it takes more of that to mean anything.
var manyRejections = []Bar{{Count: 20}}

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

var access = slices.Concat(
	[]*Problem{{
		Kind: AuthenticationFailure, Reason: "oidc",
		Signs: []Sign{
			{Has: []string{"oidc authenticator: initializing plugin"}, Subject: calledHost},
			{Event: model.AuthenticationFailure, Any: []string{"oidc: authenticator not initialized", "oidc: verify token: failed to verify signature: fetching keys"}, Subject: calledHost},
		},
		Calm: retryCalm, Warning: aRun, UsualAt: model.APIServerStarts,
		Title:   "the API server cannot use its OIDC issuer[ {subject}], so nobody can log in with it",
		Meaning: "The API server could not fetch the issuer's discovery document or its keys. Tokens of that issuer are refused meanwhile.",
		Advice:  "Check the issuer's URL, its certificate against --oidc-ca-file, and that the control plane's hosts can reach it.",
		Sample:  "problems/authentication_failure-oidc.log",
	}},
	forEachCertificateFault(*rejection(Problem{
		Signs:   []Sign{{Event: model.AuthenticationFailure, Has: []string{"remote error: "}}},
		Reason:  "serving_",
		Title:   "clients refused the API server's certificate {times}: it {fault}",
		Meaning: "A client broke off the handshake, and said that the API server's serving certificate {fault}.",
	})),
	forEachCertificateFault(*rejection(Problem{
		Signs:   []Sign{{Event: model.AuthenticationFailure}},
		Title:   "{count request}[ of {subject}] failed to authenticate: a client's certificate {fault}",
		Meaning: "A client's certificate {fault}, so the API server answers it with 401.",
		Advice:  "A kubelet whose certificate ran out while its node was off must join again.",
	})),
	[]*Problem{
		rejection(Problem{
			Reason: "token_expired", Signs: []Sign{{Event: model.AuthenticationFailure, Any: []string{"token has expired", "token is expired"}}},
			// The kubelet looks at its pods' tokens only every minute or two, and clients read them late.
			WarmUp:  10 * time.Minute,
			Title:   "{count request}[ of {subject}] failed to authenticate: a token has expired",
			Meaning: "A client sent a token that has run out. The kubelet renews a pod's token on disk, but the client must read it again.",
			Advice:  "Find the client in the audit log, and restart or update it. Check the clocks too.",
			Sample:  "problems/authentication_failure-token_expired.log",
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
			Signs: []Sign{{Has: []string{"Failed to make webhook authorizer request"}, Subject: calledHost}},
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
				Any: []string{"Failed to watch", "ailed to list", "resource lock", "lease lock", "leases.coordination.k8s.io", "leader election record"},
			}},
			Calm: retryCalm, Apart: ByServer, Warning: persisting, Critical: []Bar{{Count: 100, Lasting: 15 * time.Minute}}, UsualAt: startOrStop,
			Title:   "{program} is forbidden to read what it needs[, as {subject}], and got 403 {times}",
			Meaning: "A component may not list its objects or take its lease, so it does no work. For a few seconds after the API server starts that is usual.",
			Advice:  "Give that user the RBAC role with the rights that the message names, or correct the kubeconfig that the component uses.",
			Sample:  "problems/authorization_failure-forbidden.log",
		},
		{
			Kind: AuthenticationFailure, Reason: "component_refused", IsSeenFromNodes: true,
			Signs: []Sign{{
				From: Kubernetes, Has: []string{": Unauthorized"},
				Any: []string{"Failed to watch", "ailed to list", "resource lock", "lease", "register node"},
			}},
			Calm: retryCalm, Apart: ByServer, Warning: persisting, UsualAt: startOrStop | model.HostWakes, WarmUp: bootTime,
			Title:   "the API server does not accept the credentials of {program}, which got 401 {times}",
			Meaning: "A component's certificate or token is refused, so it does no work.",
			Advice:  "Check the dates and the issuer of the certificate in its kubeconfig. The API server's log says what is wrong with it.",
			Sample:  "problems/authentication_failure-component_refused.log",
		},
		MostRequestsRefused,
	},
)
