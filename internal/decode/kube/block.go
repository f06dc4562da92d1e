package kube

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/format/traceblock"
	"github.com/klogtrace/klogtrace/internal/ids"
	"github.com/klogtrace/klogtrace/internal/meaning"
	"github.com/klogtrace/klogtrace/internal/model"
)

// printTolerance is how far a span may differ from the print without saying so.
const printTolerance = 2 * time.Millisecond

// Trace returns the trace of a block that began at start. Its webhook calls take
// their failures from the lines that the History has seen.
func (h *History) Trace(block *traceblock.Block, start time.Time, arena *model.Arena) *model.Trace {
	failedCalls := h.failedCalls(block, start)
	root := &block.Items[0]
	auditID, _ := root.Field("audit-id")
	t := arena.NewTrace(len(block.Items))
	t.Source, t.ID, t.AuditID = model.SourceBlock, ids.OfTrace(auditID, block.FirstLine), auditID
	t.Name, t.Number, t.Incomplete, t.Request = root.Name, block.Number, block.Incomplete, requestOfBlock(root, arena)
	spans, from, isStored := ids.SpansOf(block.FirstLine), model.InstantOf(start), t.Request == nil || meaning.IsStored(t.Request)
	fields := arena.NewFields(countFields(block, t.Request != nil))
	for i := range block.Items {
		printed, item := &block.Items[i], &t.Items[i]
		item.ID, item.Parent = spans.At(i), printed.Parent
		item.Interval = model.Interval{Start: from + printed.Start, End: from + printed.End}
		switch {
		case printed.Kind == traceblock.Step:
			item.Part, item.Name = model.Step, printed.Name
			if cause := stepCause(printed, &block.Items[printed.Parent]); isStored || cause != model.CauseStorage {
				item.Cause = cause
			}
		case printed.Kind == traceblock.Nested:
			item.Part = model.Nested
			describeTrace(item, printed)
		case t.Request != nil:
			handler, _, _ := strings.Cut(root.Name, " ")
			item.Name = requestName(handler, t.Request)
		default:
			describeTrace(item, printed)
		}
		if i > 0 && (item.Length()-printed.Printed).Abs() > printTolerance {
			item.DiffersFromPrint, item.Printed = true, printed.Printed.Truncate(time.Millisecond)
		}
		first := len(fields)
		for _, f := range printed.Fields {
			if !hasOwnPlace(t, item, f.Key) {
				fields = appendField(fields, f)
			}
		}
		if len(fields) > first {
			item.Fields = slices.Clip(fields[first:])
		}
	}
	markFailures(t, block, failedCalls)
	explain(t)
	return t
}

// countFields returns about how many fields a trace keeps. Most of a request's have a place of their own.
func countFields(block *traceblock.Block, isRequest bool) (count int) {
	for i := range block.Items {
		count += len(block.Items[i].Fields)
	}
	if isRequest {
		const acceptAndVerb = 2
		count += acceptAndVerb - len(block.Items[0].Fields)
	}
	return count
}

// describeTrace describes a nested trace, or a root that is no request.
func describeTrace(item *model.Item, printed *traceblock.Item) {
	row := meaning.OfTrace(printed.Name)
	item.Name, item.IsEtcdCall = spanName(printed.Name), row.IsEtcdCall
	if row.Webhook == "" {
		return
	}
	name, _ := printed.Field("webhook")
	// A conversion webhook has no name but that of its definition.
	definition, _ := printed.Field("custom-resource-definition")
	configuration, _ := printed.Field("configuration")
	item.Webhook = &model.Webhook{Name: cmp.Or(definition, name), Configuration: configuration, Type: row.Webhook}
}

// hasOwnPlace reports whether the model holds an item's field in a place of its own.
func hasOwnPlace(t *model.Trace, item *model.Item, key string) bool {
	switch key {
	case "audit-id":
		return item.Part == model.Root
	case "webhook", "configuration":
		return item.Webhook != nil
	case "url", "api-group", "api-version", "resource", "subresource", "namespace", "name", "scope", "client", "protocol", "user-agent":
		return item.Part == model.Root && t.Request != nil
	}
	return false
}

func appendField(fields model.Fields, f traceblock.Field) model.Fields {
	if f.Value == "" || (f.IsError() && f.Value == "<nil>") {
		return fields
	}
	if isCount(f.Key) {
		if count, err := strconv.ParseInt(f.Value, 10, 64); err == nil {
			return append(fields, model.Field{Key: f.Key, Number: count})
		}
	}
	return append(fields, model.Field{Key: f.Key, Text: f.Value})
}
