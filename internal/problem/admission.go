package problem

import (
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// podStart is how long the pods of a host may take to serve after its API server does.
const podStart = 3 * time.Minute

// moreThanAnInstall leaves out the few calls that fail while a new webhook's pods start.
var moreThanAnInstall = []Bar{{Count: 10}, {Count: runOfFailures, Lasting: time.Minute}, {Count: runOfFailures, IsOngoing: true}}

// webhookFaults holds the ways in which a call to a webhook fails. The last stands for the rest.
var webhookFaults = []struct {
	reason          model.Reason
	sign            Sign
	meaning, advice string
}{
	{
		"no_tunnel", Sign{Has: []string{"No agent available"}}, "The way to it is through konnectivity, which had no agent.", konnectivityAdvice,
	},
	{
		"unreachable",
		Sign{Errors: noConnection},
		"The API server could not connect to it.",
		"Check that the webhook's Service exists, that its pods are ready, and the network path from the control plane to them.",
	},
	{
		"timeout",
		Sign{Errors: []model.ErrorType{model.ErrTimeout}},
		"It did not answer in time.",
		"Check the load on the webhook's pods, and the network path from the control plane.",
	},
	{
		"certificate",
		Sign{Errors: []model.ErrorType{model.ErrTLS}},
		"The API server did not accept its certificate.",
		"Check the webhook's certificate, its dates and its names, against the caBundle in its configuration.",
	},
	{"", Sign{}, "It broke the connection, or its answer was of no use.", "Check the webhook's own log for that time, and whether its pods restarted."},
}

func forEachWebhookFault(outcome model.Outcome, pattern Problem) (rows []*Problem) {
	for _, fault := range webhookFaults {
		row := pattern
		row.Reason, row.Meaning, row.Advice = fault.reason, row.Meaning+" "+fault.meaning, fault.advice
		row.Signs = []Sign{{Outcome: outcome, Has: fault.sign.Has, Errors: fault.sign.Errors}}
		if fault.reason == "no_tunnel" {
			row.Title = strings.Replace(row.Title, "{error type}", "konnectivity has no agent", 1)
		}
		row.Calm, row.Apart, row.Shows, row.UsualAt, row.WarmUp = retryCalm, BySubject, Tunnel, startOrStop, podStart
		row.Sample = "problems/webhooks.log"
		rows = append(rows, &row)
	}
	return rows
}

var admission = slices.Concat(
	[]*Problem{{
		Kind: WebhookFailedClosed, Reason: "match_conditions",
		Signs: []Sign{{Begins: "Failed evaluating match conditions, failing closed ", Subject: []Capture{{After: "failing closed ", Until: ": "}}}},
		Calm:  retryCalm, Apart: BySubject, Warning: always, Critical: aRun,
		Title:   "the match conditions of the webhook {subject} could not be evaluated, so {count request} got 403",
		Meaning: "An expression in the webhook's matchConditions fails on some objects. The webhook itself is never called for them.",
		Advice:  "Correct the expression in the webhook's configuration. Guard a field that may be missing with has().",
		Sample:  "problems/webhook_failed_closed-match_conditions.log",
	}},
	forEachWebhookFault(model.FailedClosed, Problem{
		Kind: WebhookFailedClosed, Breaks: Objects, Warning: always, Critical: moreThanAnInstall,
		Title:   "the webhook {subject} failed closed {times}[ ({error type})], and those requests were refused",
		Meaning: "An admission webhook with the failurePolicy Fail failed, so writes were refused.",
	}),
	forEachWebhookFault(model.ConversionFailed, Problem{
		Kind: ConversionFailed, Breaks: Objects, Warning: always, Critical: aRun,
		Title:   "the conversion webhook of {subject} failed {times}[ ({error type})]",
		Meaning: "A conversion webhook failed, so its objects cannot be read or written.",
	}),
	forEachWebhookFault(model.FailedOpen, Problem{
		Kind: WebhookFailedOpen, Warning: []Bar{{Count: 2}, {IsOngoing: true}},
		Title:   "the webhook {subject} failed open {times}[ ({error type})]",
		Meaning: "An admission webhook with the failurePolicy Ignore failed, so requests went on without it.",
	}),
	[]*Problem{
		{
			Kind: WebhookCanceled, Signs: []Sign{{Outcome: model.Canceled}}, Calm: briefCalm, Apart: BySubject,
			Title:   "the webhook {subject} had {count call} canceled",
			Meaning: "The request ended before the webhook answered.",
			Advice:  "If it happens often, check whether the webhook is slow.",
			Sample:  "problems/webhooks.log",
		},
		{
			Kind: WebhookRejected, Signs: []Sign{{Outcome: model.Rejected}},
			Title:   "the webhook {subject} denied {count request}",
			Meaning: "A validating webhook denied a request. That is policy at work, not an outage.",
			Advice:  "Nothing, unless the policy is wrong.",
			Sample:  "problems/webhooks.log",
		},
	},
)

var encryption = []*Problem{
	{
		Kind: EncryptionFailure, Reason: "key_missing",
		Signs: []Sign{{Event: model.EncryptionFailure, Any: []string{
			"no matching prefix found", "no matching key was found", "identity transformer tried to read encrypted data", "invalid padding on input", "message authentication failed",
		}}},
		Calm: retryCalm, Critical: always, Breaks: Objects,
		Title:   "the API server cannot decrypt stored objects: it lacks the key that they were encrypted with",
		Meaning: "The encryption configuration no longer has the key or the provider with which some objects were stored.",
		Advice:  "Put the old key or provider back into the encryption configuration, on every API server. Remove it only after all objects have been written again.",
		Sample:  "problems/encryption_failure-key_missing.log",
	},
	{
		Kind: EncryptionFailure, Reason: "kms",
		Signs: []Sign{
			{Event: model.EncryptionFailure, Any: []string{"kms", "KMS", "DEK", "rpc error: ", "unix socket"}, Subject: []Capture{{After: "dial unix ", Until: ": "}}},
			{Begins: "kms-provider", Has: []string{" check failed: "}},
		},
		Calm: retryCalm, Critical: always, Breaks: Objects, UsualAt: model.APIServerStarts,
		Title:   "the KMS plugin[ at {subject}] failed {times}, so objects could not be encrypted or decrypted",
		Meaning: "The API server asks a KMS plugin for the keys of the resources that it encrypts, and got no answer or an error.",
		Advice:  "Check that the KMS plugin runs, that its socket is the one in the encryption configuration, and that it reaches its key service.",
		Sample:  "cases/kms-blamed-on-storage.log",
	},
	{
		Kind: EncryptionFailure, Signs: []Sign{{Event: model.EncryptionFailure}},
		Calm: retryCalm, Critical: always, Breaks: Objects,
		Title:   "the API server could not encrypt or decrypt stored objects {times}",
		Meaning: "Encryption at rest failed, so the resources that it covers cannot be read or written.",
		Advice:  "Compare the encryption configuration with the one under which the objects were stored.",
		Sample:  "problems/encryption_failure.log",
	},
}
