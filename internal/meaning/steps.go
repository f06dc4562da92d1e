package meaning

import (
	"cmp"
	"strings"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file is the one table of what the printed names of traces and steps
// mean. A new Kubernetes release is a new row.

// Row is what one name means.
type Row struct {
	// Cause is what took the time. In a trace, that holds as far as its steps do not say otherwise.
	Cause model.Cause
	Hints model.Hints

	// Verb and Method are set for the trace of a request's handler.
	Verb, Method string
	Webhook      model.WebhookType
	IsEtcdCall   bool
	IsList       bool
	IsExecution  bool
	// EndsWithList is set for a watch that is timed only until it has sent what exists, and so is no stream.
	EndsWithList bool

	// CoversAdmission and PrecedesResponse are as in model.Item.
	CoversAdmission, PrecedesResponse bool
	// ProvesWrite marks a step after which the request is seen to have succeeded.
	ProvesWrite bool
	// CauseIn gives the step a cause only inside the trace of that name.
	CauseIn string
	// NeedsAuditID gives it a cause only in a trace that prints one, as those from 1.25 on do.
	NeedsAuditID bool
}

// WebhookAnswered is the step that a webhook call records once it has an answer.
const WebhookAnswered = "Request completed"

var traces = map[string]*Row{
	"Get":              {Verb: "get", Method: "GET"},
	"List":             {Verb: "list", Method: "GET", IsList: true},
	"Watch":            {Verb: "watch", Method: "GET"},
	"WatchList":        {Verb: "watch", Method: "GET", IsList: true, EndsWithList: true},
	"Create":           {Verb: "create", Method: "POST"},
	"Update":           {Verb: "update", Method: "PUT"},
	"Patch":            {Verb: "patch", Method: "PATCH"},
	"Delete":           {Verb: "delete", Method: "DELETE"},
	"DeleteCollection": {Verb: "deletecollection", Method: "DELETE"},

	"Call mutating webhook": {
		Cause: model.CauseWebhook, Webhook: model.Mutating,
		Hints: model.Hints{LastSteps: []string{WebhookAnswered}, RunsInCallback: true},
	},
	"Call validating webhook": {
		Cause: model.CauseWebhook, Webhook: model.Validating,
		Hints: model.Hints{LastSteps: []string{WebhookAnswered}, RunsInCallback: true, RunsSideBySide: true},
	},
	"Call conversion webhook": {Cause: model.CauseWebhook, Webhook: model.Conversion, Hints: model.Hints{RunsInCallback: true}},

	"Create etcd3": {
		Cause: model.CauseStorage, IsEtcdCall: true,
		Hints: model.Hints{LastSteps: []string{"Txn call succeeded", "decode succeeded", "Decode succeeded"}},
	},
	"GuaranteedUpdate etcd3": {
		Cause: model.CauseStorage, IsEtcdCall: true,
		Hints: model.Hints{LastSteps: []string{"decode succeeded", "Decode succeeded"}, CallsBack: true},
	},
	// From 1.38 the watch cache runs the update itself.
	"cacher.GuaranteedUpdate": {
		Cause: model.CauseStorage, IsEtcdCall: true,
		Hints: model.Hints{LastSteps: []string{"decode succeeded", "Decode succeeded"}, CallsBack: true},
	},
	"Get etcd3": {
		Cause: model.CauseStorage, IsEtcdCall: true,
		Hints: model.Hints{LastSteps: []string{"Get call succeeded", "Get call failed", "Decode succeeded"}},
	},
	"List etcd3":                  {Cause: model.CauseStorage, IsEtcdCall: true, IsList: true},
	"List(recursive=true) etcd3":  {Cause: model.CauseStorage, IsEtcdCall: true, IsList: true},
	"List(recursive=false) etcd3": {Cause: model.CauseStorage, IsEtcdCall: true, IsList: true},
	"cacher.Get":                  {Cause: model.CauseStorage},

	"SerializeObject":        {Cause: model.CauseResponseWrite, Hints: model.Hints{LastSteps: []string{"Write call succeeded"}}},
	"WatchServer.HandleHTTP": {Cause: model.CauseResponseWrite},

	PartExecution: {IsExecution: true},
}

// The parts of a request that an audit event or a request line measures. Their names are ours.
const (
	PartAuthentication = "Authentication"
	PartImpersonation  = "Impersonation"
	PartQueue          = "Wait in queue"
	PartAuthorization  = "Authorization"
	PartEtcd           = "Read from etcd"
	PartDecode         = "Decode stored objects"
	PartMutating       = "Mutating webhooks"
	PartValidating     = "Validating webhooks"
	PartTransform      = "Transform response"
	PartWrite          = "Write response"
	// PartExecution is all that follows the queue. It holds other parts, and so is no step.
	PartExecution = "Execution"
)

var parts = map[string]*Row{
	PartAuthentication: {Cause: model.CauseAuthentication},
	// Its time goes to asking whether the user may act as another.
	PartImpersonation: {Cause: model.CauseAuthorization},
	PartQueue:         {Cause: model.CauseQueue},
	PartAuthorization: {Cause: model.CauseAuthorization},
	PartEtcd:          {Cause: model.CauseStorage, IsEtcdCall: true},
	PartDecode:        {Cause: model.CauseStorage},
	PartMutating:      {Cause: model.CauseWebhook},
	PartValidating:    {Cause: model.CauseWebhook},
	PartTransform:     {Cause: model.CauseProcessing},
	PartWrite:         {Cause: model.CauseResponseWrite},
}

// These stand for the traces that have no row, by a part of their name.
var (
	otherEtcdCall = &Row{Cause: model.CauseStorage, IsEtcdCall: true}
	transformer   = &Row{Cause: model.CauseEncryption}
)

// Unknown is the row of any other name.
var Unknown = &Row{}

// A step runs from the item before it, so one that is called "About to" do
// something timed whatever came before.
var steps = map[string]*Row{
	"limitedReadBody succeeded": {Cause: model.CauseRequestRead},
	"limitedReadBody done":      {Cause: model.CauseRequestRead},
	"limitedReadBody failed":    {Cause: model.CauseRequestRead},
	// Up to 1.24 these two come first and include the read; later they take no time.
	"About to convert to expected version": {Cause: model.CauseRequestRead},
	"Recorded the audit event":             {Cause: model.CauseRequestRead},

	"Conversion done":                  {Cause: model.CauseProcessing},
	"About to check admission control": {Cause: model.CauseProcessing, Hints: model.Hints{RunsInCallback: true}},
	"Self-link added":                  {Cause: model.CauseProcessing},
	"Encode succeeded":                 {Cause: model.CauseProcessing},
	"Encode failed":                    {Cause: model.CauseProcessing},
	"Listed items from cache":          {Cause: model.CauseProcessing},
	"Filtered items":                   {Cause: model.CauseProcessing},
	"Resized result":                   {Cause: model.CauseProcessing},
	"watchCache locked acquired":       {Cause: model.CauseProcessing},

	// The watch cache's own work, from 1.37 on.
	"ListKeys success":                       {Cause: model.CauseProcessing},
	"GetByKey success":                       {Cause: model.CauseProcessing},
	"GetByKey failed":                        {Cause: model.CauseProcessing},
	"GetByIndexSnapshot success":             {Cause: model.CauseProcessing},
	"GetByIndexSnapshot fail":                {Cause: model.CauseProcessing},
	"GetExactSnapshotLocked success":         {Cause: model.CauseProcessing},
	"GetExactSnapshotLocked failed":          {Cause: model.CauseProcessing},
	"LatestSnapshot success":                 {Cause: model.CauseProcessing},
	"GetLatestSnapshotOrBuildLocked success": {Cause: model.CauseProcessing},
	"GetLatestSnapshotOrBuildLocked failed":  {Cause: model.CauseProcessing},

	"Listing from storage done": {Cause: model.CauseStorage, PrecedesResponse: true},
	"About to write a response": {Cause: model.CauseStorage, CauseIn: "Get", CoversAdmission: true, PrecedesResponse: true},
	"initial value restored":    {Cause: model.CauseStorage},
	"Retry value restored":      {Cause: model.CauseStorage},
	"Transaction committed":     {Cause: model.CauseStorage},
	"Txn call completed":        {Cause: model.CauseStorage},
	"Txn call succeeded":        {Cause: model.CauseStorage},
	"Txn call finished":         {Cause: model.CauseStorage},
	"Txn call failed":           {Cause: model.CauseStorage},
	"watchCache fresh enough":   {Cause: model.CauseStorage},
	"Get call succeeded":        {Cause: model.CauseStorage},
	"Get call failed":           {Cause: model.CauseStorage},
	// A list from the cache first asks etcd for its revision.
	"getCurrentRV success":              {Cause: model.CauseStorage},
	"GetCurrentResourceVersion succeed": {Cause: model.CauseStorage},
	// From 1.25 on, all that is left in it is to get an etcd lease for a TTL.
	"Transaction prepared": {Cause: model.CauseStorage, NeedsAuditID: true},

	"About to apply patch":             {CoversAdmission: true, Hints: model.Hints{RunsInCallback: true}},
	"Object stored in database":        {CoversAdmission: true, ProvesWrite: true},
	"Object deleted from database":     {CoversAdmission: true, ProvesWrite: true},
	"Write to database call succeeded": {CoversAdmission: true, ProvesWrite: true},
	"Write to database call finished":  {CoversAdmission: true},
	"Write to database call failed":    {CoversAdmission: true},

	"TransformToStorage succeeded":   {Cause: model.CauseEncryption},
	"TransformToStorage finished":    {Cause: model.CauseEncryption},
	"TransformToStorage failed":      {Cause: model.CauseEncryption},
	"TransformFromStorage succeeded": {Cause: model.CauseEncryption},
	"TransformFromStorage failed":    {Cause: model.CauseEncryption},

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

	"Writing initial events done": {Cause: model.CauseResponseWrite},
	"Writing http response done":  {Cause: model.CauseResponseWrite},
	"Transformed response object": {Cause: model.CauseResponseWrite},
}

// OfTrace looks up the name of a root or a nested trace.
func OfTrace(name string) *Row {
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
	return Unknown
}

// OfPart looks up a measured part of a request.
func OfPart(name string) *Row { return parts[name] }

// OfStep looks up the name of a step.
func OfStep(name string) *Row {
	if row := steps[name]; row != nil {
		return row
	}
	// Up to 1.15 a count stood in the text: "Writing http response done (5 items)".
	name, _, _ = strings.Cut(name, " (")
	return cmp.Or(steps[name], Unknown)
}

// HintsOf tells the parser of blocks what it needs to place a nested trace or a step.
func HintsOf(name string) *model.Hints {
	if row := steps[name]; row != nil {
		return &row.Hints
	}
	return &OfTrace(name).Hints
}
