package verdict

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/klogtrace/klogtrace/internal/model"
)

func traceOfOneRequest(source model.Source, id byte) *model.Trace {
	return &model.Trace{
		Server: &model.Server{Service: model.APIServer}, Source: source, AuditID: "a", Request: &model.Request{Verb: "get"},
		Items: []model.Item{{ID: model.SpanID{id}, Interval: model.Interval{Start: time.Second, End: 3 * time.Second}}},
	}
}

func TestTheLogsOfOneRequestAreHeldTogetherWithTheBlockFirst(t *testing.T) {
	e := New()
	traces := []*model.Trace{traceOfOneRequest(model.SourceAudit, 1), traceOfOneRequest(model.SourceBlock, 2), traceOfOneRequest(model.SourceRequestLine, 3)}
	held := make([]Undecided, len(traces))
	for i, trace := range traces {
		e.Hold(trace, &held[i])
	}
	assert.Empty(t, held[0].Traces)
	assert.Empty(t, held[2].Traces)
	for i := range held {
		e.Decide(&held[i], time.Time{})
	}
	assert.Equal(t, []*model.Trace{traces[0], traces[2]}, traces[1].Others)
	assert.Nil(t, held[1].Traces[0].request.undecided, "the engine keeps no trace")
}

func TestDiagnoseReturnsOnlyWhatIsNew(t *testing.T) {
	e, first, second := New(), traceOfOneRequest(model.SourceAudit, 1), traceOfOneRequest(model.SourceBlock, 2)
	assert.Equal(t, []*model.Trace{first}, e.Diagnose([]*model.Trace{first}, time.Time{}))
	assert.Equal(t, []*model.Trace{second}, e.Diagnose([]*model.Trace{first, second}, time.Time{}))
}
