package otlp

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/klogtrace/klogtrace/internal/model"
)

func TestOnlyATraceThatFillsAPartIsParted(t *testing.T) {
	var traces []*model.Trace
	server := &model.Server{}
	for _, spans := range []int{3, 4, maxPartSpans - 1, 2*maxPartSpans + 5, 2} {
		t := &model.Trace{Server: server, Items: make([]model.Item, spans)}
		for i := range t.Items {
			t.Items[i].Part = model.Step
		}
		traces = append(traces, t)
	}
	var counts []int
	for part := range WriteInParts(traces) {
		counts = append(counts, part.SpanCount())
	}
	assert.Equal(t, []int{7, maxPartSpans - 1, maxPartSpans, maxPartSpans, 7}, counts)
}
