package report

import (
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// maxSlowest is how many requests a report lists.
const maxSlowest = 20

// Request is one slow API request.
type Request struct {
	Server    string    `json:"server"`
	TraceID   string    `json:"trace_id"`
	Name      string    `json:"name"`
	Path      string    `json:"path"`
	Client    string    `json:"client"`
	Start     time.Time `json:"start"`
	Duration  Millis    `json:"duration_ms"`
	Cause     string    `json:"cause"`
	Detail    string    `json:"detail,omitempty"`
	ErrorType string    `json:"error_type,omitempty"`
	// Waterfall is set only in a Timeline.
	Waterfall Waterfall `json:"waterfall,omitzero"`
}

// keepRequest takes a request that was counted as one.
func (b *Builder) keepRequest(s *server, t *model.Trace, one *Tally) {
	if !b.kept.requests.admits(one.Longest) {
		return
	}
	root := t.Root()
	request := &Request{
		Server: s.Name, TraceID: one.TraceID, Start: one.First, Duration: one.Longest,
		Name: keep(root.Name, maxName), Path: keep(t.Request.Path, maxMessage), Client: keep(t.WholeRequest().Client(), maxName),
		Cause: string(t.Verdict.Cause), Detail: keep(t.Verdict.Detail, maxName),
	}
	if root.Failure != nil {
		request.ErrorType = string(root.Failure.Type)
	}
	if b.options.Timeline {
		request.Waterfall = b.waterfallWithCalls(t)
	}
	b.kept.requests.add(one.Longest, request)
}
