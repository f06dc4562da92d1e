package e2e

import (
	"fmt"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

// verdict says how a run with faults differs from a clean one.
type verdict struct {
	missing, invented                []string
	duplicateSpans, duplicateRecords int
	// marked counts the cut blocks that came out as an incomplete block and a fragment.
	marked int
}

// compare excuses one thing only: a block in cut may be marked instead of whole.
func compare(clean, got logtest.Result, cut map[int64]bool) (v verdict) {
	fragments := v.compareRecords(clean, got, cut)
	v.compareSpans(clean, withoutStalls(got), cut, fragments)
	return v
}

func (v *verdict) compareRecords(clean, got logtest.Result, cut map[int64]bool) (fragments map[int64]bool) {
	want, seen := map[string]bool{}, map[string]bool{}
	for _, record := range clean.Records {
		want[record.UID()] = true
	}
	fragments = map[int64]bool{}
	for _, record := range got.Records {
		number, _ := record.Attributes["klog.trace.id"].(int64)
		switch {
		case seen[record.UID()]:
			v.duplicateRecords++
		case want[record.UID()]:
		case record.Event == "klog.trace.fragment" && cut[number]:
			fragments[number] = true
		default:
			v.invented = append(v.invented, "record "+record.Body)
		}
		seen[record.UID()] = true
	}
	for _, record := range clean.Records {
		if !seen[record.UID()] {
			v.missing = append(v.missing, "record "+record.Body)
		}
	}
	return fragments
}

func (v *verdict) compareSpans(clean, got logtest.Result, cut, fragments map[int64]bool) {
	want, blockOf := map[string]*logtest.Span{}, map[string]int64{}
	for i := range clean.Spans {
		span := &clean.Spans[i]
		want[span.ID] = span
		if number, ok := span.Attributes["klog.trace.id"].(int64); ok {
			blockOf[span.TraceID] = number
		}
	}
	describe := func(span *logtest.Span) string {
		return fmt.Sprintf("%q of block %d", span.Name, blockOf[span.TraceID])
	}
	seen, marked := map[string]bool{}, map[int64]bool{}
	for i := range got.Spans {
		span := &got.Spans[i]
		original, number := want[span.ID], blockOf[span.TraceID]
		switch {
		case original == nil || original.TraceID != span.TraceID || original.Parent != span.Parent || original.Name != span.Name:
			v.invented = append(v.invented, describe(span))
		case cut[number]:
			if span.Attributes["klog.trace.incomplete"] == true && fragments[number] {
				marked[number] = true
			}
		case !original.Start.Equal(span.Start) || !original.End.Equal(span.End) || span.Attributes["klog.trace.incomplete"] != nil:
			v.invented = append(v.invented, "changed: "+describe(span))
		}
		if seen[span.ID] {
			v.duplicateSpans++
		}
		seen[span.ID] = true
	}
	for i := range clean.Spans {
		if span := &clean.Spans[i]; !seen[span.ID] && !marked[blockOf[span.TraceID]] {
			v.missing = append(v.missing, describe(span))
		}
	}
	v.marked = len(marked)
}
