package terminal

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/report"
	"github.com/klogtrace/klogtrace/internal/report/table"
	"github.com/klogtrace/klogtrace/internal/words"
)

const (
	// maxText bounds one text from the log, in bytes, and maxListed a list of records or requests.
	maxText   = 1000
	maxListed = 20

	momentLayout = "2006-01-02 15:04:05.000"
	clockLayout  = "15:04:05.000"
)

// Detail is all that the logs tell of one request, stall or other trace.
// It has a Stall, or Traces, or only Events, as a request that failed at once has.
type Detail struct {
	ID    model.TraceID
	Stall *model.Stall
	// Traces holds the main trace first, and then those of other logs and of its calls.
	Traces []*model.Trace
	Events []*model.Event
	// Incidents are those that it was part of.
	Incidents []*report.Incident
}

// Members returns what ties its parts to their incidents.
func (d *Detail) Members() (members []*model.Member) {
	if d.Stall != nil {
		members = append(members, d.Stall.Member)
	}
	if len(d.Traces) > 0 {
		members = append(members, d.Traces[0].Member, d.Traces[0].Answer)
	}
	for _, e := range d.Events {
		members = append(members, e.Member)
	}
	return members
}

// Server returns the program that it happened in.
func (d *Detail) Server() *model.Server {
	switch {
	case d.Stall != nil:
		return d.Stall.Server
	case len(d.Traces) > 0:
		return d.Traces[0].Owner()
	}
	return d.Events[0].Server
}

// During returns when it happened.
func (d *Detail) During() model.Interval {
	switch {
	case d.Stall != nil:
		return d.Stall.Interval
	case len(d.Traces) > 0:
		return d.Traces[0].Whole()
	case d.Events[0].Time.IsZero():
		return model.Interval{}
	}
	at := model.InstantOf(d.Events[0].Time)
	return model.Interval{Start: at, End: at}
}

func (d *Detail) request() *model.Request {
	if len(d.Traces) > 0 {
		return d.Traces[0].WholeRequest()
	}
	for _, e := range d.Events {
		if e.Request != nil {
			return e.Request
		}
	}
	return nil
}

func (d *Detail) name() string {
	switch r := d.request(); {
	case d.Stall != nil:
		return "Storage stall"
	case len(d.Traces) > 0:
		return d.Traces[0].Root().Name
	case r != nil:
		return r.Verb + " " + cmp.Or(r.Resource, r.Path)
	}
	return cmp.Or(string(d.Events[0].Kind), "Log record")
}

// took is "" if only records tell of it.
func (d *Detail) took() string {
	if d.Stall == nil && len(d.Traces) == 0 {
		return ""
	}
	return table.Millis(d.During().Length()).String()
}

func printable(text string) string { return logtext.Printable(logtext.Shorten(text, maxText)) }

// WriteDetail writes what it was and why it was slow, its waterfall, its errors,
// its incidents and its attributes. r is the report of the same logs.
func WriteDetail(w io.Writer, d *Detail, r *report.Report, screen Screen) error {
	// No tag of a server is used, since the servers are not listed.
	p := newPrinter(&report.Report{Zone: r.Zone}, screen)
	p.identity(d)
	if len(d.Traces) > 0 {
		p.cause(d.Traces[0])
		p.waterfall(d.Traces, d.Traces[0].Verdict.Cause)
		p.errors(d.Traces)
	}
	if d.Stall != nil {
		p.heldUp(d.Stall)
	}
	p.records(d.Events)
	if len(d.Incidents) > 0 {
		p.section("Part of")
	}
	for i, incident := range first(d.Incidents, maxListed) {
		p.finding(&incident.Trouble, i == 0)
	}
	p.attributes(d)
	_, err := io.WriteString(w, p.String())
	return err
}

// WriteMatches lists several things that one ID may mean.
func WriteMatches(w io.Writer, matches []*Detail, r *report.Report, screen Screen) error {
	p := newPrinter(r, screen)
	g := report.Grid{Columns: []report.Column{{Title: "Matches"}, {Title: "start", Figure: true}, {Title: "took", Figure: true}, {Title: "trace ID", Figure: true}}}
	for _, d := range matches {
		g.Cells = append(g.Cells, []string{printable(d.name()), p.format(d.During().Start, time.DateTime), d.took(), d.ID.String()})
	}
	p.grid(&g)
	_, err := io.WriteString(w, p.String())
	return err
}

func (p *printer) format(at model.Instant, layout string) string {
	return model.TimeOf(at).In(p.report.Zone).Format(layout)
}

// field writes a text after its label, unless it is empty.
func (p *printer) field(label, text string) {
	p.paragraph(p.paint(faint, label)+labelIndent[len(label):], labelIndent, plain, printable(text))
}

func (p *printer) identity(d *Detail) {
	title := d.name()
	if took := d.took(); took != "" {
		title += " took " + took
	}
	r := d.request()
	if r != nil && r.Status != 0 {
		title += ", status " + strconv.Itoa(r.Status)
	}
	p.paragraph("", "", bold, printable(title))
	if r != nil {
		p.field("Request", r.Method+" "+r.Path)
		p.field("Client", joinSet(", ", r.User, r.Program, r.ClientAddress))
	}
	server := d.Server()
	p.field("Server", joinSet(", ", cmp.Or(server.Pod, server.Instance), server.Service+" "+server.Version))
	if start := d.During().Start; start != 0 {
		p.field("Start", p.format(start, momentLayout)+" "+p.report.Zone.String())
	}
	if d.ID != (model.TraceID{}) {
		p.field("Trace ID", d.ID.String())
	}
	if len(d.Traces) > 0 {
		p.field("Line", report.Place(d.Traces[0].Position))
	}
}

func joinSet(separator string, texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), separator)
}

func (p *printer) cause(t *model.Trace) {
	verdict := t.Verdict
	if verdict.Cause == "" {
		return
	}
	text := fmt.Sprintf("%s: it %s", verdict.Cause, problem.Did(verdict.Cause))
	if verdict.Cause != model.CauseUnknown {
		text += fmt.Sprintf(" (%.0f%% of its time)", 100*verdict.Share)
	}
	p.line("")
	p.paragraph(p.paint(faint, "Cause")+labelIndent[len("Cause"):], labelIndent, bold, text)
	evidence := verdict.Detail
	if webhooks := report.WebhookTimes(t); verdict.Cause == model.CauseWebhook && len(webhooks) > 1 {
		var each []string
		for _, webhook := range webhooks {
			each = append(each, webhook.Name+" "+webhook.Total.String())
		}
		evidence = strings.Join(each, ", ")
	}
	p.field("Evidence", evidence)
}

// errors writes each error once, at the innermost span that has it.
func (p *printer) errors(traces []*model.Trace) {
	var messages, lines []string
	for _, t := range traces {
		for _, item := range slices.Backward(t.Items) {
			if f := item.Failure; f != nil && len(messages) < maxListed && !slices.Contains(messages, f.Message) {
				messages, lines = append(messages, f.Message), append(lines, item.Name+": "+f.Message)
			}
		}
	}
	if len(lines) > 0 {
		p.section("Errors")
	}
	for _, line := range lines {
		p.paragraph(rowIndent+p.paint(red, "✗ "), rowIndent+"  ", plain, printable(line))
	}
}

func (p *printer) heldUp(stall *model.Stall) {
	p.field("Reason", string(stall.Reason))
	p.field("Leases", strings.Join(stall.Leases, ", "))
	p.section("It held up " + words.Count(stall.Requests, "request"))
	var ids []string
	for _, link := range first(stall.Links, maxListed) {
		ids = append(ids, link.Trace.String())
	}
	if more := stall.Requests - len(ids); more > 0 {
		ids = append(ids, fmt.Sprintf("and %d more", more))
	}
	for _, line := range fill(ids, gutter, p.width-len(rowIndent)) {
		p.line(rowIndent + line)
	}
}

func (p *printer) records(events []*model.Event) {
	// Two logs may tell of one answer in the same words.
	events = slices.CompactFunc(slices.Clone(events), func(a, b *model.Event) bool {
		return a.Kind == model.RequestFailure && b.Kind == a.Kind && a.Summary == b.Summary && a.Server != b.Server
	})
	if len(events) > 0 {
		p.section("Log records")
	}
	for _, e := range first(events, maxListed) {
		lead := rowIndent + e.Time.In(p.report.Zone).Format(clockLayout) + gutter
		p.paragraph(p.paint(faint, lead), strings.Repeat(" ", len(lead)), plain, printable(cmp.Or(e.Summary, e.Message, string(e.Kind))))
	}
	if more := len(events) - maxListed; more > 0 {
		p.paragraph(rowIndent, rowIndent, faint, fmt.Sprintf("and %d more", more))
	}
}

// attributes writes those of the roots, in the form that --where takes.
func (p *printer) attributes(d *Detail) {
	list := map[string]string{}
	keepFirst := attr.TextSink(func(key, value string) {
		if _, isSet := list[key]; !isSet {
			list[key] = value
		}
	})
	if len(d.Traces) > 0 {
		for _, t := range append([]*model.Trace{d.Traces[0]}, d.Traces[0].Others...) {
			attr.OfItem(t, t.Root(), keepFirst)
		}
	} else if len(d.Events) > 0 {
		attr.OfEvent(d.Events[0], keepFirst)
	}
	// These describe one span or record, and not the request.
	for _, key := range []string{attr.Part, attr.Source, attr.TraceName, attr.RecordUID} {
		delete(list, key)
	}
	var pairs []string
	for key, value := range list {
		pairs = append(pairs, printable(key+"="+value))
	}
	slices.Sort(pairs)
	if len(pairs) > 0 {
		p.section("Attributes")
	}
	for _, line := range inTwoColumns(pairs, p.width-len(rowIndent)) {
		p.line(rowIndent + line)
	}
}
