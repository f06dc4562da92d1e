package kube

import (
	"path"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/model"
)

// webhookWarning reads `NAME: ERROR`, `"NAME": ERROR` or `NAME`.
func webhookWarning(outcome model.Outcome) func(*klog.Entry, string, string) reading {
	return func(_ *klog.Entry, _, rest string) reading {
		name, err, _ := strings.Cut(rest, ": ")
		found := reading{Meaning: model.Meaning{Kind: model.WebhookFailure, Webhook: strings.Trim(name, `"`), Outcome: outcome}}
		switch outcome {
		case model.Rejected:
			found.ErrorType = model.ErrRejected
		case model.Canceled:
			found.ErrorType = model.ErrCanceled
		default:
			if _, cause, ok := cutCallError(err); ok {
				err = cause
			}
			found.setCause(err)
		}
		return found
	}
}

// webhookError reads an entry that is nothing but a webhook's error.
func webhookError(_ *klog.Entry, text, _ string) reading {
	found := readWebhookError(text)
	found.form = bareError
	return found
}

// readWebhookError finds the error of an admission webhook within text.
func readWebhookError(text string) reading {
	if _, rest, ok := strings.Cut(text, `admission webhook "`); ok {
		if name, rest, _ := strings.Cut(rest, `"`); strings.HasPrefix(rest, " denied the request") {
			return reading{Meaning: model.Meaning{Kind: model.WebhookFailure, Webhook: name, Outcome: model.Rejected, ErrorType: model.ErrRejected}}
		}
	}
	name, cause, ok := cutCallError(text)
	if !ok {
		return reading{}
	}
	found := reading{Meaning: model.Meaning{Kind: model.WebhookFailure, Webhook: name, Outcome: model.FailedOpen}}
	found.setCause(cause)
	if strings.Contains(text[:len(text)-len(cause)], "Internal error occurred: ") {
		found.Outcome = model.FailedClosed
	} else if found.ErrorType == model.ErrCanceled {
		found.Outcome = model.Canceled
	}
	return found
}

// cutCallError reads `failed calling webhook "NAME": CAUSE`, wherever it begins.
func cutCallError(text string) (name, cause string, ok bool) {
	_, rest, ok := strings.Cut(text, "ailed calling ")
	if !ok {
		return "", "", false
	}
	// Up to 1.13 it was "failed calling admission webhook".
	if rest, ok = strings.CutPrefix(strings.TrimPrefix(rest, "admission "), `webhook "`); !ok {
		return "", "", false
	}
	return strings.Cut(rest, `": `)
}

func (found *reading) setCause(cause string) {
	// Only the first line: later ones may reach a connector too late to be joined.
	found.cause, _, _ = strings.Cut(cause, "\n")
	found.ErrorType = classifyError(cause)
	if _, rest, ok := strings.Cut(found.cause, "Post "); ok {
		// Go quotes the URL since 1.14, which is Kubernetes 1.19.
		if url, _, quoted := klog.Unquote(rest); quoted {
			found.URL = url
		} else if strings.HasPrefix(rest, "http") {
			found.URL, _, _ = strings.Cut(rest, ": ")
		}
	}
}

const conversionError = "conversion webhook for "

// mentionedWebhook finds a webhook's error inside some other message.
func mentionedWebhook(e *klog.Entry, text string) reading {
	if !strings.Contains(text, " webhook ") {
		return reading{}
	}
	// The response writer prints an error twice, first as escaped Go syntax.
	if i := strings.LastIndex(text, `"}: `+conversionError); i >= 0 {
		text = text[i:]
	} else if quoted := quotedAfter(text, "errorString{s:"); quoted != "" {
		text = quoted
	}
	if _, rest, ok := strings.Cut(text, conversionError); ok {
		return conversionFailure(e, rest)
	}
	if e.Severity < model.Error {
		return reading{}
	}
	found := readWebhookError(text)
	found.form = mention
	return found
}

// conversionFailure reads `GROUP/VERSION, Kind=KIND failed: CAUSE`. The error
// does not name the definition, so the webhook is called KIND.GROUP.
func conversionFailure(e *klog.Entry, rest string) reading {
	groupVersion, rest, ok := strings.Cut(rest, ", Kind=")
	if !ok {
		return reading{}
	}
	kind, cause, _ := strings.Cut(rest, " ")
	group, _, _ := strings.Cut(groupVersion, "/")
	found := reading{Meaning: model.Meaning{Kind: model.WebhookFailure, Webhook: kind + "." + group, Outcome: model.ConversionFailed}}
	found.setCause(strings.TrimPrefix(cause, "failed: "))
	// The watch cache passes the watcher's error on, and each layer logs it again.
	if file := path.Base(e.File); file == "reflector.go" || file == "cacher.go" {
		found.form = mention
	}
	return found
}
