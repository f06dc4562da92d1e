package otlp

import (
	"iter"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/internal/model"
)

// maxPartSpans bounds memory: one block can have over 200,000 steps.
const maxPartSpans = 10_000

// WriteInParts is Write for an output without a size limit, where no text is cut.
// The spans of one trace are parted only if no part can hold them all.
func WriteInParts(traces []*model.Trace) iter.Seq[ptrace.Traces] {
	return func(yield func(ptrace.Traces) bool) {
		groups, count := newSpanGroups(), 0
		for _, t := range traces {
			for i := range t.Items {
				if count == maxPartSpans || (i == 0 && count > 0 && count+len(t.Items) > maxPartSpans) {
					if !yield(groups.all) {
						return
					}
					groups, count = newSpanGroups(), 0
				}
				writeItem(t, &t.Items[i], groups.of(t.Server).AppendEmpty())
				count++
			}
		}
		if count > 0 {
			yield(groups.all)
		}
	}
}
