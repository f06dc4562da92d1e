package otlp

import (
	"encoding/hex"
	"iter"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/meaning"
	"github.com/klogtrace/klogtrace/internal/model"
)

// ReadEvents returns the events among a batch's records, and passes over the
// records of other programs, of incidents and of traffic. They are valid as long as the traces of Read.
func (r *Reader) ReadEvents(batch plog.Logs) []*model.Event {
	r.Reset()
	for server, record := range ownRecords(batch) {
		if name := record.EventName(); name != IncidentEvent && name != string(model.RequestsRefused) {
			r.events = append(r.events, r.readEvent(server, record))
		}
	}
	return r.events
}

func ownRecords(batch plog.Logs) iter.Seq2[*model.Server, plog.LogRecord] {
	return func(yield func(*model.Server, plog.LogRecord) bool) {
		for _, group := range batch.ResourceLogs().All() {
			for _, scope := range group.ScopeLogs().All() {
				if scope.Scope().Name() != ScopeName {
					continue
				}
				server := readServer(group.Resource())
				for _, record := range scope.LogRecords().All() {
					if !yield(server, record) {
						return
					}
				}
			}
		}
	}
}

func (r *Reader) readEvent(server *model.Server, record plog.LogRecord) *model.Event {
	e := r.arena.NewEvent()
	*e = model.Event{
		Server: server, Severity: model.ParseSeverity(record.SeverityText()), Message: record.Body().Str(), TraceID: model.TraceID(record.TraceID()),
		Meaning: model.Meaning{Kind: model.EventKind(record.EventName())},
	}
	if record.Timestamp() != 0 {
		e.Time = record.Timestamp().AsTime()
	}
	if e.Kind == model.RequestFailure {
		e.Request = r.arena.NewRequest()
	}
	for key, value := range record.Attributes().All() {
		setOnEvent(e, key, value)
	}
	if e.Request != nil {
		meaning.ExplainRequest(e.Request, e.Source, "")
	}
	e.Summary = meaning.SummaryOf(e.Message, e.Fields.Text)
	return e
}

func setOnEvent(e *model.Event, key string, value pcommon.Value) {
	switch name, isField := strings.CutPrefix(key, attr.FieldPrefix); {
	case isField:
		e.Fields = append(e.Fields, model.Field{Key: name, Text: value.Str(), Number: value.Int()})
	case key == attr.RecordUID:
		uid, _ := hex.DecodeString(value.Str()) // What is no UID gives none.
		copy(e.UID[:], uid)
	case key == attr.LogFile:
		e.LogFile = value.Str()
	case key == attr.CodeFile:
		e.CodeFile = value.Str()
	case key == attr.CodeLine:
		e.CodeLine = int(value.Int())
	case key == attr.AuditID:
		e.AuditID = value.Str()
	case key == attr.TraceNumber:
		e.BlockNumber = value.Int()
	case e.Request != nil && setOnRequest(e.Request, key, value):
	case !attr.SetMethod(&e.Method, key, value):
		attr.Set(attr.MeaningFacts, &e.Meaning, key, value)
	}
}
