package kube

import (
	"fmt"
	"net"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/format/httplog"
	"github.com/klogtrace/klogtrace/internal/meaning"
	"github.com/klogtrace/klogtrace/internal/model"
)

// AnswerOfLine reads a request line that was logged at that time. errorOutput
// is what the client was told after a 5xx, or "".
func AnswerOfLine(line *httplog.Line, at time.Time, errorOutput string) *Answer {
	uri, address, auditID := line.URI.Text(), line.Address.Text(), line.AuditID.Text()
	r := requestOfURI(line.Verb.Text(), uri, line.UserAgent.Text(), line.Status)
	r.PriorityLevel, r.FlowSchema = line.PriorityLevel.Text(), line.FlowSchema.Text()
	r.ClientAddress, _, _ = net.SplitHostPort(address)
	end := model.InstantOf(at)
	a := &Answer{
		// The time is left out, since it depends on the settings for year and zone.
		Identity: fmt.Sprint(model.SourceRequestLine, " ", auditID, " ", line.Latency, " ", address, " ", uri),
		source:   model.SourceRequestLine, auditID: auditID, request: r,
		during:  model.Interval{Start: end - line.Latency, End: end},
		message: errorOutput, wasAdmitted: line.Execution > 0,
		first: []part{
			{name: meaning.PartAuthentication, length: line.Authentication},
			{name: meaning.PartImpersonation, length: line.Impersonation},
			{name: meaning.PartQueue, length: line.Queue},
		},
	}
	authorization := part{name: meaning.PartAuthorization, length: line.Authorization}
	if line.Execution > 0 {
		a.last = []part{{name: meaning.PartExecution, length: line.Execution, inner: &authorization}}
	} else {
		a.first = append(a.first, authorization)
	}
	return a
}
