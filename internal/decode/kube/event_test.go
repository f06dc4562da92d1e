package kube

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/model"
)

func read(severity model.Severity, text string) reading {
	entry := klog.Entry{Severity: severity}
	entry.SetText(text)
	return recognize(&entry, false)
}

const (
	hookURL   = "https://h.svc:443/m?timeout=10s"
	callError = `failed calling webhook "h": failed to call webhook: Post "` + hookURL + `": `
	refused   = callError + "dial tcp 192.0.2.1:443: connect: connection refused"
	failOpen  = "Failed calling webhook, failing open h: " + refused
)

func TestRecognize(t *testing.T) {
	hook := func(outcome model.Outcome, errorType model.ErrorType, url string) model.Meaning {
		return model.Meaning{Kind: model.WebhookFailure, Webhook: "h", Outcome: outcome, ErrorType: errorType, URL: url}
	}
	lease := func(operation, name string, errorType model.ErrorType) model.Meaning {
		return model.Meaning{Kind: model.LeaseFailure, LeaseOperation: operation, LeaseName: name, ErrorType: errorType}
	}
	conversion := model.Meaning{Kind: model.WebhookFailure, Webhook: "Gadget.example.com", Outcome: model.ConversionFailed, ErrorType: model.ErrConnectionClosed, URL: "https://c/x"}
	for text, want := range map[string]model.Meaning{
		failOpen: hook(model.FailedOpen, model.ErrConnectionRefused, hookURL),
		"Failed calling webhook, failing closed h: " + callError + "context canceled":     hook(model.FailedClosed, model.ErrCanceled, hookURL),
		`failed calling admission webhook "h": Post https://h/m: x509: unknown authority`: hook(model.FailedOpen, model.ErrTLS, "https://h/m"),
		`Context canceled when calling webhook h`:                                         hook(model.Canceled, model.ErrCanceled, ""),
		callError + "context canceled":                                                    hook(model.Canceled, model.ErrCanceled, hookURL),
		"Internal error occurred: " + refused:                                             hook(model.FailedClosed, model.ErrConnectionRefused, hookURL),
		"unable to sync: Internal error occurred: " + refused:                             hook(model.FailedClosed, model.ErrConnectionRefused, hookURL),
		`rejected by webhook "h": &errors.StatusError{}`:                                  hook(model.Rejected, model.ErrRejected, ""),
		`"Unhandled Error" err="admission webhook \"h\" denied the request: timed out"`:   hook(model.Rejected, model.ErrRejected, ""),

		`failed to prepare objects: conversion webhook for example.com/v1, Kind=Gadget failed: Post "https://c/x": EOF`:                   conversion,
		`not an metav1.Status: &errors.errorString{s:"conversion webhook for example.com/v1, Kind=Gadget failed: Post https://c/x: EOF"}`: conversion,

		`"Failed to ensure lease exists, will retry" err="namespaces \"kube-system\" not found"`:                            {Kind: model.LeaseFailure, LeaseOperation: "ensure", ErrorType: model.ErrNotFound, IsFirstStart: true},
		`failed to ensure node lease exists, will retry in 7s, error: Get https://a/leases/n1?timeout=10s: i/o timeout`:     lease("ensure", "n1", model.ErrTimeout),
		`failed to update lease, error: Operation cannot be fulfilled on leases.coordination.k8s.io "l": modified`:          lease("update", "l", model.ErrConflict),
		`"Failed to update lease" err="Internal error occurred: failed calling webhook \"h\": connect: connection refused"`: {Kind: model.LeaseFailure, LeaseOperation: "update", ErrorType: model.ErrConnectionRefused, LeaseWebhook: "h"},
		`failed to renew lease kube-system/kube-scheduler: timed out waiting for the condition`:                             lease("renew", "kube-scheduler", model.ErrTimeout),
		`"Error retrieving lease lock" err="etcdserver: leader changed" lock="kube-system/kcm"`:                             lease("get", "kcm", model.ErrNoLeader),

		`apiserver received an error: rpctypes.EtcdError{code:0xe, desc:"etcdserver: request timed out"}`:        {Kind: model.EtcdFailure, ErrorType: model.ErrTimeout},
		`grpc: addrConn.createTransport failed to connect to {127.0.0.1:2379}. Err: connect: connection refused`: {Kind: model.EtcdFailure, ErrorType: model.ErrConnectionRefused},

		`timeout or abort while handling: method=GET URI="/api/odd%20name?x=y" audit-ID="a"`: {Kind: model.RequestTimeout, Method: "GET", Path: "/api/odd name"},
		`timeout or abort while handling: PUT "/api/a"`:                                      {Kind: model.RequestTimeout, Method: "PUT", Path: "/api/a"},
		`post-timeout activity - time-elapsed: 5ms, POST "/api/a" result: <nil>`:             {Kind: model.RequestTimeout, Method: "POST", Path: "/api/a"},
		`"Timeout or abort while handling" method="GET" URI="/api?x" auditID="a"`:            {Kind: model.RequestTimeout, Method: "GET", Path: "/api"},

		`Resetting endpoints for master service "kubernetes" to [192.0.2.1]`:                   {},
		`watch chan error: etcdserver: mvcc: required revision has been compacted`:             {},
		`grpc: addrConn.createTransport failed to connect to {a:2379}: operation was canceled`: {},
	} {
		got := read(model.Error, text)
		assert.Equal(t, want, got.Meaning, text)
	}
}

func TestInfoLinesThatQuoteErrorsAreNoEvents(t *testing.T) {
	assert.Zero(t, read(model.Info, `"HTTP" resp=500 addedInfo="etcdserver: request timed out"`).Kind)
	assert.Equal(t, model.LeaseFailure, read(model.Info, `"failed to update lease using latest lease, fallback to ensure lease"`).Kind)
	assert.True(t, MayBeEvent([]byte(`"failed to update lease using`), false))
	assert.False(t, MayBeEvent([]byte(`Adding GroupVersion apps v1`), true))
}

func TestClassifyError(t *testing.T) {
	for text, want := range map[string]model.ErrorType{
		`dial tcp: lookup h.svc on 192.0.2.1:53: no such host`:                          model.ErrDNS,
		`dial tcp: lookup h.svc on 192.0.2.1:53: read: connection refused`:              model.ErrDNS,
		`no endpoints available for service "h"`:                                        model.ErrNoEndpoints,
		`service "h" not found`:                                                         model.ErrServiceNotFound,
		`net/http: request canceled (Client.Timeout exceeded while awaiting headers)`:   model.ErrTimeout,
		`net/http: TLS handshake timeout`:                                               model.ErrTimeout,
		`an error on the server ("connection refused") has prevented the request`:       model.ErrHTTP,
		`couldn't get version/kind; json parse error`:                                   model.ErrBadResponse,
		`configmaps "a" already exists`:                                                 model.ErrAlreadyExists,
		`Timeout: request did not complete within requested timeout - context canceled`: model.ErrCanceled,
		`something new`: model.ErrOther,
	} {
		assert.Equal(t, want, classifyError(text), text)
	}
}

var epoch = time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)

func at(ms int) time.Time { return epoch.Add(time.Duration(ms) * time.Millisecond) }

func add(h *webhookHistory, ms int, text string) relation {
	ev := read(model.Error, text)
	return h.add(&ev, at(ms))
}

func TestEchoes(t *testing.T) {
	var h webhookHistory
	require.Equal(t, newFailure, add(&h, 0, refused), "an echo never comes first")
	require.Equal(t, newFailure, add(&h, 1, failOpen))
	require.Equal(t, newFailure, add(&h, 2, failOpen))
	require.Equal(t, newFailure, add(&h, 3, callError+"EOF"), "another error")
	require.Equal(t, echo, add(&h, 4, refused))
	require.Equal(t, echo, add(&h, 5, refused))
	require.Equal(t, newFailure, add(&h, 6, refused), "each warning has one echo")

	require.Equal(t, newFailure, add(&h, 10_000, failOpen))
	require.Equal(t, newFailure, add(&h, 20_000, refused), "too late")

	require.Equal(t, newFailure, add(&h, 60_000, "Failed calling webhook, failing closed h: "+refused))
	require.Equal(t, quotation, add(&h, 60_001, "FinishRequest: err: Internal error occurred: "+refused+", panic-reason: <nil>"))
	require.Equal(t, echo, add(&h, 69_000, "Internal error occurred: "+refused), "it waited for a slower webhook beside it")

	require.Equal(t, newFailure, add(&h, 120_000, "Context canceled when calling webhook h"))
	require.Equal(t, echo, add(&h, 120_000, callError+"context canceled"))

	for i := range 10 * maxHistory {
		add(&h, 200_000+i, failOpen)
	}
	assert.Len(t, h.failures, maxHistory)
}

func TestCallsTakeTheirFailures(t *testing.T) {
	const timedOut = "Failed calling webhook, failing closed h: " + callError + "context deadline exceeded"
	slow := webhookCall{webhook: "h", start: at(0), end: at(2030)}
	claim := func(calls []webhookCall, lines map[int]string) []webhookCall {
		var h webhookHistory
		for ms := range 3000 {
			if line, ok := lines[ms]; ok {
				add(&h, ms, line)
			}
		}
		h.match(calls, 1)
		return calls
	}
	got := claim([]webhookCall{slow}, map[int]string{500: failOpen, 2001: timedOut})[0]
	assert.Equal(t, model.FailedClosed, got.outcome, "the line at the end wins over another request's")
	assert.Equal(t, 2001*time.Millisecond, got.failedAfter)

	assert.Empty(t, claim([]webhookCall{slow}, map[int]string{2000: failOpen, 2001: timedOut})[0].outcome, "two lines disagree")
	assert.Empty(t, claim([]webhookCall{slow}, map[int]string{2900: timedOut})[0].outcome, "after the call")
	assert.Empty(t, claim([]webhookCall{slow, slow}, map[int]string{2001: timedOut})[0].outcome, "two calls fit")

	slow.answered = at(2000)
	assert.Empty(t, claim([]webhookCall{slow}, map[int]string{2001: timedOut})[0].outcome, "the call got its answer")
	assert.Equal(t, model.Rejected, claim([]webhookCall{slow}, map[int]string{2001: `rejected by webhook "h": x`})[0].outcome)
}

func FuzzRecognize(f *testing.F) {
	f.Add(failOpen)
	f.Add(`timeout or abort while handling: method=GET URI="/a%ff" audit-ID="a"`)
	f.Add(`x errorString{s:"conversion webhook for a/v1, Kind=B failed: Post http://c: EOF"}`)
	f.Add(`failed to renew lease a/b: Get "https://a/leases/b": EOF`)
	f.Fuzz(func(t *testing.T, text string) {
		if ev := read(model.Error, text); ev.Kind == model.WebhookFailure {
			require.NotEmpty(t, ev.Outcome)
			require.NotEmpty(t, ev.ErrorType)
		}
	})
}

func TestVersion(t *testing.T) {
	for text, want := range map[string]string{
		`Version: v1.31.4+k3s1`:                      "v1.31.4+k3s1",
		`"Kubelet version" kubeletVersion="v1.30.2"`: "v1.30.2",
		`Version: very odd`:                          "",
		`"Adding" version="v1"`:                      "",
	} {
		var e klog.Entry
		e.SetText(text)
		var h History
		h.Meaning(&e, time.Time{}, false)
		assert.Equal(t, want, h.Version, text)
	}
}
