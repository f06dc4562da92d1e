package sample

import (
	"cmp"
	"encoding/hex"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/report"
	"github.com/klogtrace/klogtrace/internal/words"
)

const (
	// maxError is longer than other messages, because the reason for an error comes last in its text.
	maxError = 2048
	// recordCost is about the bytes that a Record takes beside its message and attributes.
	recordCost   = 300
	recordBudget = 2 << 10
)

// Record is one log entry.
type Record struct {
	Membership
	Server string    `json:"server"`
	Time   time.Time `json:"time,omitzero"`
	// Kind is the finding that it was counted under, if any, and Lane the row of the timeline for that.
	Kind model.ProblemKind `json:"kind,omitempty"`
	Lane string            `json:"lane"`
	// What says what happened, in a few words.
	What string `json:"what"`
	// Name is the webhook, lease, API or request that it is about.
	Name      string `json:"name,omitempty"`
	ErrorType string `json:"error_type,omitempty"`
	Message   string `json:"message"`
	// Client, User and Status are those of the request that it tells of.
	Client string `json:"client,omitempty"`
	User   string `json:"user,omitempty"`
	Status int    `json:"status,omitempty"`
	// Place is the file and the line.
	Place      string      `json:"place,omitempty"`
	TraceID    string      `json:"trace_id,omitempty"`
	Attributes [][2]string `json:"attributes,omitempty"`

	uid string
}

// keepEvent takes every event.
func (k *Sampler) keepEvent(e *model.Event) {
	k.noteServer(e.Server)
	k.servers[k.report.NameOf(e.Server)].sums.AddEvent(e)
	if e.IsRepeat {
		return
	}
	var counted model.ProblemID
	if p := incident.ProblemOf(e); p != nil && p.Kind != problem.Harmless {
		counted = p.ID()
	} else if e.Member != nil {
		counted.Kind = problem.Restart
	}
	record := &Record{
		Server: k.report.NameOf(e.Server), Kind: counted.Kind, Lane: laneOf(counted.Kind), What: whatHappened(e), Name: logtext.Keep(nameIn(e), logtext.MaxName), ErrorType: string(e.ErrorType),
		Message: logtext.Keep(e.Summary, maxError), uid: hex.EncodeToString(e.UID[:6]),
	}
	record.members, record.PartOf = []*model.Member{e.Member}, k.report.RowsOfEvent(e)
	record.Place = report.Place(model.Place{Path: e.LogFile, Line: e.LogLine})
	if r := e.Request; r != nil {
		record.Client, record.User, record.Status = logtext.Keep(r.Client(), logtext.MaxName), logtext.Keep(r.User, logtext.MaxName), r.Status
	}
	if p := problem.Find(counted); p != nil && p.Calm == 0 {
		record.problem = counted
	}
	if e.TraceID != (model.TraceID{}) {
		record.TraceID = e.TraceID.String()
	}
	list := attributeList{budget: recordBudget}
	attr.OfEvent(e, attr.TextSink(list.add))
	record.Attributes = list.pairs

	if e.Time.Unix() > 0 {
		record.Time = k.report.TimeOf(e.At())
		k.marks.add(record.Server, counted.Kind, record.Time, record.Time)
	}
	k.records.add(record, class{record.Server, counted.Kind, record.ErrorType}, e.Member, 0, recordCost+len(record.Message)+len(record.Place)+list.cost)
	if k.records.isFull() {
		k.records.shrink()
	}
}

func nameIn(e *model.Event) string {
	method, path := e.Method, e.Path
	if e.Request != nil {
		method, path = e.Request.Method, e.Request.Path
	}
	return cmp.Or(e.Subject, e.Webhook, e.LeaseName, e.AggregatedAPI, strings.TrimSpace(method+" "+path))
}

// whatHappened makes words of an event's name: "lease failure" of apiserver.lease.failure.
func whatHappened(e *model.Event) string {
	switch {
	case e.Outcome != "":
		return "webhook " + words.Of(string(e.Outcome))
	case e.Kind != "":
		_, name, _ := strings.Cut(string(e.Kind), ".")
		return words.Of(strings.ReplaceAll(name, ".", " "))
	case e.Severity == model.Warning:
		return "warning"
	}
	return cmp.Or(e.Severity.String(), "entry")
}
