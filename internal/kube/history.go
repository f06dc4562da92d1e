// Package kube says what the words of Kubernetes mean. It turns parsed blocks
// and entries into the model's traces and events, by tables of steps
// (steps.go), wordings (wordings.go) and error texts (errortype.go).
package kube

import (
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/format/klog"
	"github.com/klogtrace/klogtrace/internal/model"
)

// History remembers the little of one log that later lines need: the version,
// and the failures that are logged twice. The zero value has seen nothing.
type History struct {
	// Version is the latest that the log has announced.
	Version  string
	webhooks webhookHistory
	timeouts timeoutHistory
}

// Successor returns the History for the next part of the same log.
func (h *History) Successor() History {
	return History{Version: h.Version, webhooks: webhookHistory{slices.Clone(h.webhooks.failures)}}
}

// Meaning returns what an entry that was logged at that time tells of. isEcho
// is set if it only repeats a webhook's failure. The JSON logger prints warnings
// like info lines, which mayBeWarning allows for.
func (h *History) Meaning(entry *klog.Entry, at time.Time, mayBeWarning bool) (_ model.Meaning, isEcho bool) {
	if version := announcedVersion(entry); version != "" && version != h.Version {
		h.Version = strings.Clone(version)
	}
	found := recognize(entry, mayBeWarning)
	switch found.Kind {
	case model.WebhookFailure:
		if relation := h.webhooks.add(&found, at); relation != newFailure {
			return model.Meaning{}, relation == echo
		}
	case model.RequestTimeout:
		found.IsRepeat = h.timeouts.add(&found, at)
	}
	return found.Meaning, false
}
