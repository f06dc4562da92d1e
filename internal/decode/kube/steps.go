package kube

import (
	"cmp"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/format/traceblock"
	"github.com/klogtrace/klogtrace/internal/model"
)

// This file is the one table of what the printed names of traces and steps
// mean. A new Kubernetes release is a new row.

// meaning is a row of the table.
type meaning struct {
	// cause is what took the time. In a trace, that holds as far as its steps do not say otherwise.
	cause model.Cause
	hints traceblock.Hints

	// verb and method are set for the trace of a request's handler.
	verb, method string
	webhook      model.WebhookType
	isEtcdCall   bool
	isList       bool
	isExecution  bool
	// endsWithList is set for a watch that is timed only until it has sent what exists, and so is no stream.
	endsWithList bool

	// coversAdmission and precedesResponse are as in model.Item.
	coversAdmission, precedesResponse bool
	// provesWrite marks a step after which the request is seen to have succeeded.
	provesWrite bool
	// causeIn gives the step a cause only inside the trace of that name.
	causeIn string
	// needsAuditID gives it a cause only in a trace that prints one, as those from 1.25 on do.
	needsAuditID bool
}

// webhookAnswered is the step that a webhook call records once it has an answer.
const webhookAnswered = "Request completed"

var traces = map[string]*meaning{
	"Get":              {verb: "get", method: "GET"},
	"List":             {verb: "list", method: "GET", isList: true},
	"Watch":            {verb: "watch", method: "GET"},
	"WatchList":        {verb: "watch", method: "GET", isList: true, endsWithList: true},
	"Create":           {verb: "create", method: "POST"},
	"Update":           {verb: "update", method: "PUT"},
	"Patch":            {verb: "patch", method: "PATCH"},
	"Delete":           {verb: "delete", method: "DELETE"},
	"DeleteCollection": {verb: "deletecollection", method: "DELETE"},

	"Call mutating webhook": {
		cause: model.CauseWebhook, webhook: model.Mutating,
		hints: traceblock.Hints{LastSteps: []string{webhookAnswered}, RunsInCallback: true},
	},
	"Call validating webhook": {
		cause: model.CauseWebhook, webhook: model.Validating,
		hints: traceblock.Hints{LastSteps: []string{webhookAnswered}, RunsInCallback: true, RunsSideBySide: true},
	},
	"Call conversion webhook": {cause: model.CauseWebhook, webhook: model.Conversion, hints: traceblock.Hints{RunsInCallback: true}},

	"Create etcd3": {
		cause: model.CauseStorage, isEtcdCall: true,
		hints: traceblock.Hints{LastSteps: []string{"Txn call succeeded", "decode succeeded", "Decode succeeded"}},
	},
	"GuaranteedUpdate etcd3": {
		cause: model.CauseStorage, isEtcdCall: true,
		hints: traceblock.Hints{LastSteps: []string{"decode succeeded", "Decode succeeded"}, CallsBack: true},
	},
	"Get etcd3": {
		cause: model.CauseStorage, isEtcdCall: true,
		hints: traceblock.Hints{LastSteps: []string{"Get call succeeded", "Get call failed", "Decode succeeded"}},
	},
	"List etcd3":                  {cause: model.CauseStorage, isEtcdCall: true, isList: true},
	"List(recursive=true) etcd3":  {cause: model.CauseStorage, isEtcdCall: true, isList: true},
	"List(recursive=false) etcd3": {cause: model.CauseStorage, isEtcdCall: true, isList: true},
	"cacher.Get":                  {cause: model.CauseStorage},

	"SerializeObject":        {cause: model.CauseResponseWrite, hints: traceblock.Hints{LastSteps: []string{"Write call succeeded"}}},
	"WatchServer.HandleHTTP": {cause: model.CauseResponseWrite},

	partExecution: {isExecution: true},
}

// The parts of a request that an audit event or a request line measures. Their names are ours.
const (
	partAuthentication = "Authentication"
	partImpersonation  = "Impersonation"
	partQueue          = "Wait in queue"
	partAuthorization  = "Authorization"
	partEtcd           = "Read from etcd"
	partDecode         = "Decode stored objects"
	partMutating       = "Mutating webhooks"
	partValidating     = "Validating webhooks"
	partTransform      = "Transform response"
	partWrite          = "Write response"
	// partExecution is all that follows the queue. It holds other parts, and so is no step.
	partExecution = "Execution"
)

var parts = map[string]*meaning{
	partAuthentication: {cause: model.CauseAuthentication},
	// Its time goes to asking whether the user may act as another.
	partImpersonation: {cause: model.CauseAuthorization},
	partQueue:         {cause: model.CauseQueue},
	partAuthorization: {cause: model.CauseAuthorization},
	partEtcd:          {cause: model.CauseStorage, isEtcdCall: true},
	partDecode:        {cause: model.CauseStorage},
	partMutating:      {cause: model.CauseWebhook},
	partValidating:    {cause: model.CauseWebhook},
	partTransform:     {cause: model.CauseProcessing},
	partWrite:         {cause: model.CauseResponseWrite},
}

// These stand for the traces that have no row, by a part of their name.
var (
	otherEtcdCall = &meaning{cause: model.CauseStorage, isEtcdCall: true}
	transformer   = &meaning{cause: model.CauseEncryption}
	unknown       = &meaning{}
)

// A step runs from the item before it, so one that is called "About to" do
// something timed whatever came before.
var steps = map[string]*meaning{
	"limitedReadBody succeeded": {cause: model.CauseRequestRead},
	"limitedReadBody done":      {cause: model.CauseRequestRead},
	"limitedReadBody failed":    {cause: model.CauseRequestRead},
	// Up to 1.24 these two come first and include the read; later they take no time.
	"About to convert to expected version": {cause: model.CauseRequestRead},
	"Recorded the audit event":             {cause: model.CauseRequestRead},

	"Conversion done":                  {cause: model.CauseProcessing},
	"About to check admission control": {cause: model.CauseProcessing, hints: traceblock.Hints{RunsInCallback: true}},
	"Self-link added":                  {cause: model.CauseProcessing},
	"Encode succeeded":                 {cause: model.CauseProcessing},
	"Encode failed":                    {cause: model.CauseProcessing},
	"Listed items from cache":          {cause: model.CauseProcessing},
	"Filtered items":                   {cause: model.CauseProcessing},
	"Resized result":                   {cause: model.CauseProcessing},
	"watchCache locked acquired":       {cause: model.CauseProcessing},

	// The watch cache's own work, from 1.37 on.
	"ListKeys success":                       {cause: model.CauseProcessing},
	"GetByKey success":                       {cause: model.CauseProcessing},
	"GetByKey failed":                        {cause: model.CauseProcessing},
	"GetByIndexSnapshot success":             {cause: model.CauseProcessing},
	"GetByIndexSnapshot fail":                {cause: model.CauseProcessing},
	"GetExactSnapshotLocked success":         {cause: model.CauseProcessing},
	"GetExactSnapshotLocked failed":          {cause: model.CauseProcessing},
	"GetLatestSnapshotOrBuildLocked success": {cause: model.CauseProcessing},
	"GetLatestSnapshotOrBuildLocked failed":  {cause: model.CauseProcessing},

	"Listing from storage done": {cause: model.CauseStorage, precedesResponse: true},
	"About to write a response": {cause: model.CauseStorage, causeIn: "Get", coversAdmission: true, precedesResponse: true},
	"initial value restored":    {cause: model.CauseStorage},
	"Retry value restored":      {cause: model.CauseStorage},
	"Transaction committed":     {cause: model.CauseStorage},
	"Txn call completed":        {cause: model.CauseStorage},
	"Txn call succeeded":        {cause: model.CauseStorage},
	"Txn call finished":         {cause: model.CauseStorage},
	"Txn call failed":           {cause: model.CauseStorage},
	"watchCache fresh enough":   {cause: model.CauseStorage},
	"Get call succeeded":        {cause: model.CauseStorage},
	"Get call failed":           {cause: model.CauseStorage},
	// A list from the cache first asks etcd for its revision.
	"getCurrentRV success":              {cause: model.CauseStorage},
	"GetCurrentResourceVersion succeed": {cause: model.CauseStorage},
	// From 1.25 on, all that is left in it is to get an etcd lease for a TTL.
	"Transaction prepared": {cause: model.CauseStorage, needsAuditID: true},

	"About to apply patch":             {coversAdmission: true, hints: traceblock.Hints{RunsInCallback: true}},
	"Object stored in database":        {coversAdmission: true, provesWrite: true},
	"Object deleted from database":     {coversAdmission: true, provesWrite: true},
	"Write to database call succeeded": {coversAdmission: true, provesWrite: true},
	"Write to database call finished":  {coversAdmission: true},
	"Write to database call failed":    {coversAdmission: true},

	"TransformToStorage succeeded":   {cause: model.CauseEncryption},
	"TransformToStorage finished":    {cause: model.CauseEncryption},
	"TransformToStorage failed":      {cause: model.CauseEncryption},
	"TransformFromStorage succeeded": {cause: model.CauseEncryption},
	"TransformFromStorage failed":    {cause: model.CauseEncryption},

	// These lie inside a call to storage, but do not wait for it. Decoding may include decryption.
	"About to Encode":                                              {},
	"About to fetch object from cache":                             {},
	"About to Get from underlying storage":                         {},
	"About to Get from underlying storage - cache not initialized": {},
	"decode succeeded":                                             {},
	"decode finished":                                              {},
	"decode failed":                                                {},
	"Decode succeeded":                                             {},
	"Decode failed":                                                {},

	"Writing initial events done": {cause: model.CauseResponseWrite},
	"Writing http response done":  {cause: model.CauseResponseWrite},
	"Transformed response object": {cause: model.CauseResponseWrite},
}

// traceMeaning looks up the name of a root or a nested trace.
func traceMeaning(name string) *meaning {
	if row := traces[name]; row != nil {
		return row
	}
	// Up to 1.15 a type or a key stood in the name: "GuaranteedUpdate etcd3: *core.Node".
	name, _, _ = strings.Cut(name, ": ")
	switch {
	case strings.Contains(name, " etcd3"):
		return cmp.Or(traces[name], otherEtcdCall)
	case strings.HasSuffix(name, " with envelopeTransformer"):
		return transformer
	}
	return unknown
}

// stepMeaning looks up the name of a step.
func stepMeaning(name string) *meaning {
	if row := steps[name]; row != nil {
		return row
	}
	// Up to 1.15 a count stood in the text: "Writing http response done (5 items)".
	name, _, _ = strings.Cut(name, " (")
	return cmp.Or(steps[name], unknown)
}

// HintsOf tells the parser of blocks what it needs to place a nested trace or a step.
func HintsOf(name string) *traceblock.Hints {
	if row := steps[name]; row != nil {
		return &row.hints
	}
	return &traceMeaning(name).hints
}

// stepCause returns what took a step's time, or "" if several things may have.
func stepCause(step, parent *traceblock.Item) model.Cause {
	row, parentName := stepMeaning(step.Name), spanName(parent.Name)
	_, hasAuditID := parent.Field("audit-id")
	if row.cause != "" && (row.causeIn == "" || row.causeIn == parentName) && (hasAuditID || !row.needsAuditID) {
		return row.cause
	}
	// A step of a later release is taken for what its trace is. An update calls
	// webhooks from inside its call to etcd, so that call proves nothing for a step.
	trace := traceMeaning(parentName)
	if trace.cause != model.CauseStorage || (row == unknown && !trace.hints.CallsBack) {
		return trace.cause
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
