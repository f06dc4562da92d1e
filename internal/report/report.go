// Package report sums up diagnosed traces and events as findings and tables.
// It parses no log text and judges no cause: it counts what the decoder and the
// diagnosis have said. Its memory is bounded whatever it is given, and every
// string in a Report is one line of printable text. docs/report.md has the rules.
package report

import (
	"encoding/json"
	"io"
	"strconv"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

// Report is what a log shows. Its JSON form is part of the public contract.
type Report struct {
	// Verdict is the answer in one sentence.
	Verdict string `json:"verdict"`
	// Filter is the flags by which the input was narrowed, if any.
	Filter   string    `json:"filter,omitempty"`
	Input    Input     `json:"input"`
	Servers  []Server  `json:"servers"`
	Findings []Finding `json:"findings"`
	// Incidents and Chronology are in order of time.
	Incidents  []Incident `json:"incidents"`
	Chronology []Step     `json:"chronology"`
	// Steps is how many the chronology would have without its limit.
	Steps int `json:"-"`

	Causes        Table `json:"causes"`
	Webhooks      Table `json:"webhooks"`
	Leases        Table `json:"leases"`
	LeaseFailures Table `json:"lease_failures"`
	Clients       Table `json:"clients"`
	Messages      Table `json:"messages"`
	// StorageWarnings are apart from Messages, since a healthy etcd logs many.
	StorageWarnings Table `json:"storage_warnings"`

	Slowest []Request `json:"slowest_requests"`

	// Zone is the time zone of all times.
	Zone *time.Location `json:"-"`
	// Timeline is empty unless Options.Timeline asked for it.
	Timeline Timeline `json:"-"`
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

// Finding sums up one kind of trouble over the whole input.
type Finding struct {
	Kind     trouble.Kind `json:"kind"`
	Severity Severity     `json:"severity"`
	// Server is set if it is about one server. Servers is set if it may be about several.
	Server   string   `json:"server,omitempty"`
	Servers  []string `json:"servers,omitempty"`
	Title    string   `json:"title"`
	Evidence []string `json:"evidence,omitempty"`
	Next     string   `json:"next,omitempty"`
	Cause    string   `json:"cause,omitempty"`
	// Reason is set on an incident of stalls.
	Reason model.Reason `json:"reason,omitempty"`
	Tally
	// Names holds the webhooks, leases or requests that it is about, weightiest first.
	Names []string `json:"names,omitempty"`
	// Requests is how many slow requests its stalls, pauses or load held up.
	Requests int `json:"requests,omitempty"`
	// Approximate is set where a limit may have bent Requests, or shortened Names.
	Approximate bool `json:"approximate,omitempty"`

	// stretches holds the times of the incidents that it sums up, if it does.
	stretches []Tally
	// reasonClause says why it happened, where that is known.
	reasonClause string
	// isUsual is set for what a healthy server shows too.
	isUsual bool
}

// Severity says how grave a finding is.
type Severity string

// The severities, gravest first.
const (
	Critical Severity = "critical"
	Warning  Severity = "warning"
	Note     Severity = "note"
)

// Millis is a duration that JSON shows in milliseconds.
type Millis time.Duration

// MarshalJSON keeps microseconds.
func (m Millis) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(time.Duration(m).Microseconds())/1000, 'f', -1, 64), nil
}

// WriteJSON writes the report for scripts.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}
