package stream

import (
	"cmp"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format"
	"github.com/klogtrace/klogtrace/internal/decode/format/audit"
	"github.com/klogtrace/klogtrace/internal/decode/format/httplog"
	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
	"github.com/klogtrace/klogtrace/internal/decode/kube"
	"github.com/klogtrace/klogtrace/internal/model"
)

// This file decodes audit events and request lines. There is one for every
// request, and nearly all are dropped, so nothing here allocates for those.

// auditLine takes a line of an audit log.
func (d *Decoder) auditLine(s *source, text []byte, place model.Place) {
	switch audit.ShapeOf(text) {
	case audit.OneEvent:
		d.out.Stats.Known++
		d.auditEvent(s, text, place)
	case audit.EventList:
		d.out.Stats.Known++
		for event := range audit.Items(text) {
			d.auditEvent(s, event, place)
		}
	default:
		d.out.Stats.Skip(model.AuditNotRead, 1, place)
	}
}

func (d *Decoder) auditEvent(s *source, text []byte, place model.Place) {
	summary := &d.summary
	if !audit.Peek(text, summary) {
		d.out.Stats.Skip(model.AuditIncomplete, 1, place)
		return
	}
	d.noteTime(s, summary.StageTime)
	served := model.Served{
		Source: model.SourceAudit, Status: summary.Code, IsComplete: kube.IsLastEvent(summary),
		Interval: model.Interval{Start: model.InstantOf(summary.Received), End: model.InstantOf(summary.StageTime)},
	}
	wanted := d.request(s, &served, summary.ID, summary.Verb, summary.URI, summary.User, summary.UserAgent)
	needsSender, needsDescription := d.options.CountRequests && served.Status == http.StatusUnauthorized, d.wantsDescription(&served)
	if !wanted.any() {
		d.out.Stats.Skipped[model.BelowDuration]++
	}
	if !wanted.any() && !needsSender && !needsDescription {
		return
	}
	event := decodeEvent(text, summary)
	if needsSender {
		d.out.Served[len(d.out.Served)-1].Sender = keptName(kube.SenderOf(&event))
	}
	if needsDescription {
		d.describeLatest(kube.AnswerOfEvent(&event))
	}
	if wanted.any() {
		d.emitAnswer(s, kube.AnswerOfEvent(&event).NoteStreaming(&event), wanted, summary.StageTime, place)
	}
}

func decodeEvent(text []byte, summary *audit.Summary) audit.Event {
	if utf8.Valid(text) {
		return summary.Decode(text)
	}
	event, _ := audit.Decode([]byte(validString(text)))
	return event
}

// requestOutput says what a request gives.
type requestOutput struct{ trace, failure bool }

func (o requestOutput) any() bool { return o.trace || o.failure }

// request counts a request, and decides what else it gives.
func (d *Decoder) request(s *source, served *model.Served, id, verb, uri, user, userAgent jsonscan.Value) requestOutput {
	if served.IsComplete {
		d.out.Stats.Requests++
	}
	wanted := requestOutput{
		trace:   served.IsComplete && served.Length() >= d.options.MinDuration,
		failure: served.IsComplete && kube.IsFailure(served.Status),
	}
	if !wanted.trace && !d.options.CountRequests {
		return wanted
	}
	asked := d.names.read(verb, uri)
	wanted.trace = wanted.trace && !asked.isWatch
	if d.options.CountRequests {
		d.names.fill(served, asked, id, user, userAgent)
		served.Server = d.serverOf(s)
		d.out.Served = append(d.out.Served, *served)
	}
	return wanted
}

func (d *Decoder) emitAnswer(s *source, answer *kube.Answer, wanted requestOutput, at time.Time, place model.Place) {
	if wanted.trace {
		d.addTrace(s, answer.Trace(), place)
	}
	if wanted.failure {
		d.addEvent(s, answer.Failure(d.out.Arena), at, place, answer.Identity)
	}
}

// requestLine is request for a request line that was logged at that time.
func (d *Decoder) requestLine(s *source, line *httplog.Line, at time.Time) requestOutput {
	end := model.InstantOf(at)
	served := model.Served{
		Source: model.SourceRequestLine, Status: line.Status, IsComplete: true,
		Interval: model.Interval{Start: end - line.Latency, End: end},
	}
	wanted := d.request(s, &served, line.AuditID, line.Verb, line.URI, nil, line.UserAgent)
	if d.wantsDescription(&served) {
		d.describeLatest(kube.AnswerOfLine(line, at, ""))
	}
	return wanted
}

// beginRequestLine reports whether an entry is a request line, and notes what
// it gives. That comes out with the whole entry, whose last lines hold the error.
func (d *Decoder) beginRequestLine(s *source, line *envelope.Line, class *format.Line) bool {
	var request httplog.Line
	// The kubelet and the scheduler log their own requests alike, and those are not to the API.
	if !httplog.Parse(class.Message, &request) || s.history.Program() != model.APIServer {
		return false
	}
	at := d.timeOfEntry(s, line, class)
	if at.IsZero() {
		return false
	}
	s.held.request = d.requestLine(s, &request, at)
	return true
}

// timeOfEntry returns the time of an entry's header, or else that of its wrapper.
func (d *Decoder) timeOfEntry(s *source, line *envelope.Line, class *format.Line) time.Time {
	if class.Kind == format.KlogText {
		return s.calendar.headerTime(d, line.Time)
	}
	return s.calendar.wrapperTime(d, line.Time)
}

// emitRequestLine emits what the held entry gives as a request. d.entry is that entry, parsed.
func (d *Decoder) emitRequestLine(s *source, message string) {
	var request httplog.Line
	if h := &s.held; httplog.Parse([]byte(message), &request) {
		errorOutput := httplog.ErrorOutput(cmp.Or(d.entry.Value("addedInfo"), message))
		d.emitAnswer(s, kube.AnswerOfLine(&request, h.time, errorOutput), h.request, h.time, h.place)
	}
}

// jsonRequestLine takes an entry of the JSON logger, and reports whether nothing more is to be done with it.
func (d *Decoder) jsonRequestLine(s *source, text []byte, class *format.Line) bool {
	var request httplog.Line
	if string(class.Message) != httplog.Message || !httplog.ParseJSON(text, &request) || s.history.Program() != model.APIServer {
		return false
	}
	at, isEntryWanted := class.JSON.Time, class.JSON.Severity >= d.options.MinSeverity
	if wanted := d.requestLine(s, &request, at); wanted.any() {
		httplog.ParseJSON([]byte(validString(text)), &request)
		class.JSON.Fill(&d.entry)
		errorOutput := httplog.ErrorOutput(validText(d.entry.Value("addedInfo")))
		d.emitAnswer(s, kube.AnswerOfLine(&request, at, errorOutput), wanted, at, d.framer.place)
	} else if !isEntryWanted {
		d.out.Stats.Skipped[model.BelowDuration]++
	}
	return !isEntryWanted
}
