package kube

import (
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/format/traceblock"
	"github.com/klogtrace/klogtrace/internal/meaning"
	"github.com/klogtrace/klogtrace/internal/model"
)

// stepCause returns what took a step's time, or "" if several things may have.
func stepCause(step, parent *traceblock.Item) model.Cause {
	row, parentName := meaning.OfStep(step.Name), spanName(parent.Name)
	_, hasAuditID := parent.Field("audit-id")
	if row.Cause != "" && (row.CauseIn == "" || row.CauseIn == parentName) && (hasAuditID || !row.NeedsAuditID) {
		return row.Cause
	}
	// A step of a later release is taken for what its trace is. An update calls
	// webhooks from inside its call to etcd, so that call proves nothing for a step.
	trace := meaning.OfTrace(parentName)
	if trace.Cause != model.CauseStorage || (row == meaning.Unknown && !trace.Hints.CallsBack) {
		return trace.Cause
	}
	return ""
}

// spanName removes the object's name that some old traces have in theirs.
func spanName(printed string) string {
	if strings.HasPrefix(printed, "Scheduling ") && strings.Contains(printed, "/") {
		return "Scheduling"
	}
	if strings.Contains(printed, "=") || strings.Contains(printed, "/") {
		printed, _, _ = strings.Cut(printed, ": key=")
		printed, _, _ = strings.Cut(printed, " /")
	}
	return printed
}

// isCount reports whether the values of a field are counts or sizes. Other
// numbers, such as resource versions, are names and stay text.
func isCount(key string) bool {
	return key == "len" || key == "limit" || key == "items" ||
		strings.HasSuffix(key, "count") || strings.HasSuffix(key, "Count") ||
		strings.HasSuffix(key, "size") || strings.HasSuffix(key, "Size")
}

// explain sets the fields of a trace that follow from its names and texts.
func explain(t *model.Trace) {
	meaning.Explain(t)
	for i := range t.Items {
		if failure := t.Items[i].Failure; failure != nil {
			blamed := readWebhookError(failure.Message)
			failure.Webhook, failure.WebhookError = blamed.Webhook, blamed.ErrorType
			failure.IsFromEtcd = strings.Contains(failure.Message, etcdError)
		}
	}
}
