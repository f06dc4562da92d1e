// Package kube says what the words of Kubernetes mean. It turns parsed blocks
// and entries into the model's traces and events, by tables of steps
// (steps.go), wordings (wordings.go) and error texts (errortype.go).
package kube

import (
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/model"
)

// History remembers the little of one log that later lines need: the version,
// the program's latest start, and the failures that are logged twice. The zero
// value has seen nothing.
type History struct {
	// Version is the latest that the log has announced.
	Version string
	writer  writer
	// supervisor is the life of k3s, RKE2 or k0s itself.
	supervisor process
	// Storage is for the lines of etcd or kine, which k3s writes into the same log.
	Storage  StorageHistory
	life     lifecycle
	webhooks webhookHistory
	timeouts timeoutHistory
	// etcdFailed is the time of the latest sure sign that etcd did not answer.
	etcdFailed moment
}

// Successor returns the History for the next part of the same log.
func (h *History) Successor() History {
	next := *h
	next.webhooks, next.timeouts = webhookHistory{slices.Clone(h.webhooks.failures)}, timeoutHistory{}
	return next
}

// Meaning returns what an entry that was logged at that time tells of. isEcho
// is set if it only repeats a webhook's failure. The JSON logger prints warnings
// like info lines, which mayBeWarning allows for.
func (h *History) Meaning(entry *klog.Entry, at time.Time, mayBeWarning bool) (_ model.Meaning, isEcho bool) {
	found := recognize(entry, mayBeWarning)
	if life := h.lifeMeaning(entry, at); life.Kind != "" {
		if !keepsItsName(&found) || entry.Logger != klog.Klog {
			return life, false
		}
		found.IsFailedStart = life.IsFailedStart
	}
	switch found.Kind {
	case model.WebhookFailure:
		if relation := h.webhooks.add(&found, at); relation != newFailure {
			return model.Meaning{}, relation == echo
		}
	case model.RequestTimeout:
		found.IsRepeat = h.timeouts.add(&found, at)
	case model.LeaseFailure:
		if found.LeaseOperation == "renew" {
			h.life.lostLease, h.life.renewalFailed = strings.Clone(found.LeaseName), momentOf(at)
		}
	case model.EtcdFailure:
		if found.form != droppedConnection && found.ErrorType == model.ErrTimeout {
			h.etcdFailed = momentOf(at)
		}
	}
	if (found.form == droppedConnection && !h.gaveUpOnEtcd(at)) || (found.form == unlessEnding && h.life.isEnding(at)) {
		return model.Meaning{}, false
	}
	return found.Meaning, false
}

// gaveUpOnEtcd reports whether a connection that the server dropped at that time
// is one that etcd did not answer. Since 1.34 it also drops spare ones, so there
// it takes a call that has just timed out.
func (h *History) gaveUpOnEtcd(at time.Time) bool {
	minor := model.MinorOf(h.Version)
	return (minor > 0 && minor < 34) || h.etcdFailed.isWithin(time.Minute, at)
}

// keepsItsName reports whether a failure is told as such even by the entry that
// ends the program. Users' alerts count these by their event names.
func keepsItsName(found *reading) bool {
	return found.Kind == model.WebhookFailure || found.Kind == model.LeaseFailure || found.isEtcdsAnswer
}
