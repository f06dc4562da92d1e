// Package report sums up and prints what the Timeline has found, beside tables of
// the requests and records. It parses no log text, and decides no fact and no
// severity. Its memory is bounded whatever it is given, and every string in a
// Report is one line of printable text.
package report

import (
	"encoding/json"
	"io"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/report/census"
	"github.com/klogtrace/klogtrace/internal/report/table"
)

// Report is what a log shows. Its JSON form is part of the public contract.
type Report struct {
	// Verdict is the answer in a few sentences.
	Verdict string `json:"verdict"`
	// Filter is the flags by which the input was narrowed, if any.
	Filter   string    `json:"filter,omitempty"`
	Input    Input     `json:"input"`
	Servers  []Server  `json:"servers"`
	Findings []Finding `json:"findings"`
	// Incidents and Chronology are in order of time.
	Incidents  []Incident `json:"incidents"`
	Chronology []Step     `json:"chronology"`
	// Recurring is the trouble that comes back, the gravest first.
	Recurring []Recurrence `json:"recurring"`
	// Steps is how many the chronology would have without its limit.
	Steps int `json:"-"`

	Causes        table.Table `json:"causes"`
	Webhooks      table.Table `json:"webhooks"`
	SlowWebhooks  table.Table `json:"slow_webhooks"`
	Leases        table.Table `json:"leases"`
	LeaseFailures table.Table `json:"lease_failures"`
	Clients       table.Table `json:"clients"`
	Messages      table.Table `json:"messages"`
	// StorageWarnings are apart from Messages, since a healthy etcd logs many.
	StorageWarnings table.Table `json:"storage_warnings"`
	Slowest         []Request   `json:"slowest_requests"`

	// Traffic counts all requests, the fast ones too. Ways names the tables to show, and AllRequests is their sum.
	Traffic     map[census.By]census.Table `json:"traffic"`
	Ways        []census.By                `json:"-"`
	AllRequests census.Figures             `json:"-"`

	// Zone is the time zone of all times.
	Zone *time.Location `json:"-"`
	// headline is the incident that the verdict tells of, or nil.
	headline *model.Incident
	writer   *writer
}

// Input says how much was read.
type Input struct {
	Files    int       `json:"files"`
	Lines    int64     `json:"lines"`
	Blocks   int64     `json:"blocks"`
	Requests int       `json:"requests"`
	Streams  int       `json:"streams"`
	Stalls   int       `json:"stalls"`
	Records  int64     `json:"records"`
	First    time.Time `json:"first,omitzero"`
	Last     time.Time `json:"last,omitzero"`
	// YearGuessed and ZoneAssumed are set if some log's times rest on that.
	YearGuessed bool `json:"year_guessed,omitempty"`
	ZoneAssumed bool `json:"zone_assumed,omitempty"`
}

// Server is one process that wrote some of the log.
type Server struct {
	// Name is unique within a report. Findings and rows refer to it.
	Name     string `json:"name"`
	Service  string `json:"service,omitempty"`
	Instance string `json:"instance,omitempty"`
	Version  string `json:"version,omitempty"`
	// LogOf is set for an audit log: the server that its requests and failures count for.
	LogOf    string `json:"log_of,omitempty"`
	Blocks   int    `json:"blocks"`
	Requests int    `json:"requests"`
	// First and Last bound the times of its log.
	First time.Time `json:"first,omitzero"`
	Last  time.Time `json:"last,omitzero"`
}

// Trouble is what findings and incidents have in common.
type Trouble struct {
	Kind     model.ProblemKind `json:"kind"`
	Reason   model.Reason      `json:"reason,omitempty"`
	Severity model.Harm        `json:"severity"`
	// Server is set if it is about one server, and Servers unless it is about the input.
	Server   string   `json:"server,omitempty"`
	Servers  []string `json:"servers,omitempty"`
	Title    string   `json:"title"`
	Evidence []string `json:"evidence,omitempty"`
	Next     string   `json:"next,omitempty"`
	Cause    string   `json:"cause,omitempty"`
	table.Tally
	// Names holds the members, webhooks, leases or requests that it is about, weightiest first.
	Names []string `json:"names,omitempty"`
	// Requests is how many slow requests its stalls, pauses or load held up.
	Requests int `json:"requests,omitempty"`
	// Approximate is set where a limit may have bent Requests, or shortened Names.
	Approximate bool `json:"approximate,omitempty"`
	// Ongoing is set if the logs end while it lasts.
	Ongoing bool `json:"ongoing"`
}

// Problem returns the ID of its row in the catalog.
func (t *Trouble) Problem() model.ProblemID { return model.ProblemID{Kind: t.Kind, Reason: t.Reason} }

// Finding sums up the incidents of one problem, or tells of the input.
type Finding struct {
	Trouble
	// isUsual is set for what a healthy control plane shows too.
	isUsual bool
	// worst is its gravest incident, or nil if it tells of the input.
	worst *model.Incident
}

// Incident is one stretch of trouble with one cause.
type Incident struct {
	ID       string `json:"id"`
	CausedBy string `json:"caused_by,omitempty"`
	Trouble
	// Brief is the title without its time.
	Brief string `json:"-"`
	// Source is what the Timeline gave. Members of the incident lead to it.
	Source *model.Incident `json:"-"`
}

// Request is one slow API request.
type Request struct {
	Server    string        `json:"server"`
	TraceID   string        `json:"trace_id"`
	Name      string        `json:"name"`
	Path      string        `json:"path"`
	Client    string        `json:"client"`
	Start     time.Time     `json:"start"`
	Duration  table.Millis  `json:"duration_ms"`
	Cause     string        `json:"cause"`
	Detail    string        `json:"detail,omitempty"`
	ErrorType string        `json:"error_type,omitempty"`
	Webhooks  []WebhookTime `json:"webhooks,omitempty"`
}

// WebhookTime is how often a request called one webhook, and how long that took.
type WebhookTime struct {
	Name  string       `json:"name"`
	Count int          `json:"count"`
	Total table.Millis `json:"total_ms"`
}

// WriteJSON writes the report for scripts.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}
