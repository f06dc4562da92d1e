package report

import (
	"cmp"
	"encoding/hex"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

const (
	// maxError is longer than maxMessage, because the reason for an error comes last in its text.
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
	Kind trouble.Kind `json:"kind,omitempty"`
	Lane string       `json:"lane"`
	// What says what happened, in a few words.
	What string `json:"what"`
	// Name is the webhook, lease, API or request that it is about.
	Name       string      `json:"name,omitempty"`
	ErrorType  string      `json:"error_type,omitempty"`
	Message    string      `json:"message"`
	TraceID    string      `json:"trace_id,omitempty"`
	Attributes [][2]string `json:"attributes,omitempty"`

	uid string
}

// keepEvent takes every event.
func (b *Builder) keepEvent(s *server, e *model.Event) {
	if !b.options.Timeline || e.IsRepeat {
		return
	}
	record := &Record{
		Server: s.Name, Kind: e.Trouble, Lane: laneOf(e.Trouble), What: whatHappened(e), Name: keep(nameIn(e), maxName), ErrorType: string(e.ErrorType),
		Message: keep(e.Summary, maxError), uid: hex.EncodeToString(e.UID[:6]),
	}
	record.member = memberOfEvent(s.Name, e)
	if e.TraceID != (model.TraceID{}) {
		record.TraceID = e.TraceID.String()
	}
	list := attributeList{budget: recordBudget}
	attr.OfEvent(e, attr.TextSink(list.add))
	record.Attributes = list.pairs

	k := &b.kept
	if e.Time.Unix() > 0 {
		record.Time = e.Time.In(b.options.Zone)
		k.marks.add(s.Name, e.Trouble, record.Time, record.Time)
	}
	k.records.add(record, class{s.Name, e.Trouble, record.ErrorType}, model.Interval{Start: e.At(), End: e.At()}, recordCost+len(record.Message)+list.cost)
	if k.records.isFull() {
		k.records.shrink()
	}
}

func nameIn(e *model.Event) string {
	method, path := e.Method, e.Path
	if e.Request != nil {
		method, path = e.Request.Method, e.Request.Path
	}
	return cmp.Or(e.Webhook, e.LeaseName, e.AggregatedAPI, strings.TrimSpace(method+" "+path))
}

// whatHappened makes words of an event's name: "lease failure" of apiserver.lease.failure.
func whatHappened(e *model.Event) string {
	switch {
	case e.Outcome != "":
		return "webhook " + words(string(e.Outcome))
	case e.Kind != "":
		_, name, _ := strings.Cut(string(e.Kind), ".")
		return words(strings.ReplaceAll(name, ".", " "))
	case e.Severity == model.Warning:
		return "warning"
	}
	return cmp.Or(e.Severity.String(), "entry")
}
