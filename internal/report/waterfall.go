package report

import (
	"fmt"
	"slices"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/otlp/attr"
)

const (
	// A block may hold 8 MiB, so a waterfall has a budget, in bytes.
	requestBudget = 16 << 10
	callBudget    = 4 << 10
	// spanCost and attributeCost are about what each takes beside its text.
	spanCost      = 160
	attributeCost = 32
	// maxCalls is how many calls wait for the request that links to them.
	maxCalls = 2048
)

// Waterfall is a request's spans, each parent before its children.
type Waterfall struct {
	Spans []Span `json:"spans"`
	// Cut is set if spans or attributes were left out.
	Cut  bool `json:"cut,omitempty"`
	cost int
}

// Span is one bar of a waterfall.
type Span struct {
	Name  string `json:"name"`
	Depth int    `json:"depth"`
	// Offset is the time from the start of the request.
	Offset   Millis `json:"offset_ms"`
	Duration Millis `json:"duration_ms"`
	// Phase is what the time went to, where the span says so.
	Phase model.Cause `json:"phase,omitempty"`
	Error string      `json:"error,omitempty"`
	// Linked marks the root of a block of its own, which the diagnosis took for a call of the request.
	Linked     bool        `json:"linked,omitempty"`
	Attributes [][2]string `json:"attributes,omitempty"`
	start      model.Instant
}

func newWaterfall(t *model.Trace, budget int) (w Waterfall) {
	for i := range t.Items {
		if w.cost >= budget {
			w.Cut = true
			break
		}
		item := &t.Items[i]
		bar := Span{Name: keep(item.Name, maxName), Duration: Millis(item.Length()), Phase: item.Cause, start: item.Start}
		if i > 0 {
			bar.Depth = w.Spans[item.Parent].Depth + 1
		}
		if item.Failure != nil {
			bar.Error = keep(item.Failure.Message, maxMessage)
		}
		w.Spans, w.cost = append(w.Spans, bar), w.cost+spanCost+len(bar.Name)+len(bar.Error)
		attr.OfItem(t, item, barAttributes{&w, budget})
	}
	return w
}

// barAttributes puts attributes on the last bar of a waterfall, while the budget lasts.
type barAttributes struct {
	waterfall *Waterfall
	budget    int
}

func (a barAttributes) PutStr(key, value string) {
	w := a.waterfall
	if w.cost >= a.budget {
		w.Cut = true
	} else if key != attr.Part {
		bar, pair := &w.Spans[len(w.Spans)-1], [2]string{keep(key, maxName), keep(value, maxMessage)}
		bar.Attributes = append(bar.Attributes, pair)
		w.cost += attributeCost + len(pair[0]) + len(pair[1])
	}
}

func (a barAttributes) PutInt(key string, value int64)      { a.PutStr(key, fmt.Sprint(value)) }
func (a barAttributes) PutDouble(key string, value float64) { a.PutStr(key, fmt.Sprint(value)) }
func (a barAttributes) PutBool(key string, value bool)      { a.PutStr(key, fmt.Sprint(value)) }

// waterfallWithCalls adds the blocks that a request links to: its etcd and
// admission calls up to 1.25, and its conversion webhooks in every version.
func (b *Builder) waterfallWithCalls(t *model.Trace) Waterfall {
	w := newWaterfall(t, requestBudget)
	for _, link := range t.Verdict.Calls {
		call, known := b.kept.calls.Peek(link.Span)
		if !known || w.cost+call.cost > requestBudget {
			w.Cut = true
			continue
		}
		w.cost, w.Cut = w.cost+call.cost, w.Cut || call.Cut
		for _, span := range call.Spans {
			span.Linked, span.Depth = span.Depth == 0, span.Depth+1
			w.Spans = append(w.Spans, span)
		}
	}
	for i := range w.Spans {
		w.Spans[i].Offset = Millis(w.Spans[i].start - w.Spans[0].start)
	}
	w.clearStorageAroundWebhooks()
	return w
}

// clearStorageAroundWebhooks takes the phase from a call to storage that mostly waited for
// a webhook inside it, so that its bar does not contradict the request's cause.
func (w *Waterfall) clearStorageAroundWebhooks() {
	for i := range w.Spans {
		call := &w.Spans[i]
		if call.Phase == model.CauseStorage && slices.ContainsFunc(w.Spans, func(other Span) bool {
			overlap := min(call.Offset+call.Duration, other.Offset+other.Duration) - max(call.Offset, other.Offset)
			return other.Phase == model.CauseWebhook && overlap > call.Duration/2
		}) {
			call.Phase = ""
		}
	}
}
