// Package meaning knows what follows from the names in a trace. Spans do not carry
// that, so both decoding and reading spans back ask here.
package meaning

import (
	"strings"

	"github.com/klogtrace/klogtrace/internal/model"
)

// Explain sets the fields of a trace that follow from its names.
func Explain(t *model.Trace) {
	for i := range t.Items {
		// The name of a request's span is ours, so no table has it.
		if i > 0 || t.Request == nil {
			explainName(&t.Items[i])
		}
	}
	root := t.Root()
	if r := t.Request; r != nil {
		printedVerb := root.Fields.Text("verb")
		ExplainRequest(r, t.Source, printedVerb)
		// A block holds its calls from 1.26 on, which also began to print these fields.
		t.IsFlat = t.Source == model.SourceBlock && printedVerb == ""
		t.IsList = r.Verb == "list" || r.Verb == "deletecollection"
		if OfTrace(t.Name).EndsWithList {
			r.IsStream, t.IsList = false, true
		}
		return
	}
	row := OfTrace(t.Name)
	t.IsFlat, t.IsList = root.Fields.Text("resource") == "", row.IsList
	if root.IsEtcdCall || root.Webhook != nil {
		t.Call = callOf(t, row)
	}
}

// ExplainRequest is Explain for a request alone. printedVerb is that of its block, if any.
func ExplainRequest(r *model.Request, source model.Source, printedVerb string) {
	r.IsStream, r.IsStored, r.IsBuiltIn, r.Lease = IsStream(r, printedVerb), IsStored(r), isBuiltIn(r), leaseKind(r)
	// A block is printed by the server that handles the resource, never by one that passes the request on.
	if source != model.SourceBlock {
		r.IsAggregated = isAggregated(r)
		r.IsStored = r.IsStored && !r.IsAggregated && r.Resource != ""
	}
}

func explainName(item *model.Item) {
	if item.Part == model.Step {
		row := OfStep(item.Name)
		item.CoversAdmission, item.PrecedesResponse = row.CoversAdmission, row.PrecedesResponse
	} else {
		row := OfTrace(item.Name)
		item.Cause, item.IsExecution = row.Cause, row.IsExecution
	}
}

func callOf(t *model.Trace, row *Row) *model.Call {
	fields := t.Root().Fields
	call := &model.Call{Operation: fields.Text("operation"), Key: fields.Text("key"), GoType: fields.Text("type"), IsUpdate: row.Hints.CallsBack}
	// The resource is printed as "apps/v1, Resource=deployments".
	_, call.Resource, _ = strings.Cut(fields.Text("resource"), "Resource=")
	// Up to 1.15 the type or the key stood in the name.
	if _, inName, found := strings.Cut(t.Name, ": "); found && call.IsUpdate {
		call.GoType = inName
	} else if found {
		call.Key = strings.TrimPrefix(inName, "key=")
	}
	return call
}
