package kube

import (
	"strconv"

	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/ids"
	"github.com/klogtrace/klogtrace/internal/meaning"
	"github.com/klogtrace/klogtrace/internal/model"
)

// Event returns the event of an entry, without what says where and when it was read.
func Event(entry *klog.Entry, meaning *model.Meaning, arena *model.Arena) *model.Event {
	e := arena.NewEvent()
	*e = model.Event{
		Severity: entry.Severity, Message: entry.Message, Summary: summary(entry),
		CodeFile: entry.File, CodeLine: entry.Line, AuditID: auditIDOf(entry), Meaning: *meaning,
	}
	e.TraceID = ids.OfAuditID(e.AuditID)
	if isRoutine := e.Kind == model.ProcessStart || e.Kind == model.ProcessServing || (e.Kind == model.ProcessStop && e.ErrorType == ""); e.Kind != "" && !isRoutine {
		e.Severity = max(e.Severity, model.Warning)
	}
	e.Fields = arena.NewFields(len(entry.Pairs))
	for i := range entry.Pairs {
		e.Fields = appendPair(e.Fields, &entry.Pairs[i])
	}
	return e
}

func appendPair(fields model.Fields, pair *klog.Pair) model.Fields {
	if pair.Value == "" {
		return fields
	}
	if !pair.Quoted && scan.Digits(pair.Value) == len(pair.Value) {
		if number, err := strconv.ParseInt(pair.Value, 10, 64); err == nil {
			return append(fields, model.Field{Key: pair.Key, Number: number})
		}
	}
	return append(fields, model.Field{Key: pair.Key, Text: pair.Value})
}

func summary(entry *klog.Entry) string { return meaning.SummaryOf(entry.Message, entry.Value) }

// auditIDOf returns the audit ID that an entry carries, or "".
func auditIDOf(e *klog.Entry) string {
	for i := range e.Pairs {
		if key := e.Pairs[i].Key; key == "auditID" || key == "audit-ID" || key == "audit-id" {
			return e.Pairs[i].Value
		}
	}
	if !scan.HasSuffix(e.Message, `"`) {
		return ""
	}
	return quotedAfter(e.Message, " audit-ID=")
}
