package kube

import (
	"strings"

	"github.com/klogtrace/klogtrace/internal/model"
)

// Explain sets the fields of a trace that follow from its names and texts.
// Spans do not carry those, so it runs both for a trace that was decoded and
// for one that was read back from spans.
func Explain(t *model.Trace) {
	for i := range t.Items {
		// The name of a request's span is ours, so no table has it.
		if i > 0 || t.Request == nil {
			explainName(&t.Items[i])
		}
		explainFailure(t.Items[i].Failure)
	}
	root := t.Root()
	if r := t.Request; r != nil {
		printedVerb := root.Fields.Text("verb")
		explainRequest(r, t.Source, printedVerb)
		// A block holds its calls from 1.26 on, which also began to print these fields.
		t.IsFlat = t.Source == model.SourceBlock && printedVerb == ""
		t.IsList = r.Verb == "list" || r.Verb == "deletecollection"
		if traceMeaning(t.Name).endsWithList {
			r.IsStream, t.IsList = false, true
		}
		return
	}
	row := traceMeaning(t.Name)
	t.IsFlat, t.IsList = root.Fields.Text("resource") == "", row.isList
	if root.IsEtcdCall || root.Webhook != nil {
		t.Call = callOf(t, row)
	}
}

func explainRequest(r *model.Request, source model.Source, printedVerb string) {
	r.IsStream, r.IsStored, r.IsBuiltIn, r.Lease = isStream(r, printedVerb), isStored(r), isBuiltIn(r), leaseKind(r)
	// A block is printed by the server that handles the resource, never by one that passes the request on.
	if source != model.SourceBlock {
		r.IsAggregated = isAggregated(r)
		r.IsStored = r.IsStored && !r.IsAggregated && r.Resource != ""
	}
}

func explainName(item *model.Item) {
	if item.Part == model.Step {
		row := stepMeaning(item.Name)
		item.CoversAdmission, item.PrecedesResponse = row.coversAdmission, row.precedesResponse
	} else {
		row := traceMeaning(item.Name)
		item.Cause, item.IsExecution = row.cause, row.isExecution
	}
}

func explainFailure(failure *model.Failure) {
	if failure != nil {
		blamed := readWebhookError(failure.Message)
		failure.Webhook, failure.WebhookError = blamed.Webhook, blamed.ErrorType
		failure.IsFromEtcd = strings.Contains(failure.Message, etcdError)
	}
}

func callOf(t *model.Trace, row *meaning) *model.Call {
	fields := t.Root().Fields
	call := &model.Call{Operation: fields.Text("operation"), Key: fields.Text("key"), GoType: fields.Text("type"), IsUpdate: row.hints.CallsBack}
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
