package sample

import (
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/report/table"
)

const (
	// A block may hold 8 MiB, so a waterfall has a budget, in bytes.
	requestBudget = 16 << 10
	callBudget    = 4 << 10
	// spanCost and attributeCost are about what each takes beside its text.
	spanCost      = 160
	attributeCost = 32
)

// Waterfall is a request's spans, each parent before its children. It has a
// root for each log that tells of the request.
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
	// Offset is the time from the start of the earliest root.
	Offset   table.Millis `json:"offset_ms"`
	Duration table.Millis `json:"duration_ms"`
	// Source is set on a root.
	Source model.Source `json:"source,omitempty"`
	// Phase is what the time went to, where the span says so.
	Phase   model.Cause `json:"phase,omitempty"`
	Webhook string      `json:"webhook,omitempty"`
	Error   string      `json:"error,omitempty"`
	// Estimated marks a step whose length was measured, but not its place.
	Estimated bool `json:"estimated,omitempty"`
	// Linked marks the root of a block of its own, which the diagnosis took for a call of the request.
	Linked     bool        `json:"linked,omitempty"`
	Attributes [][2]string `json:"attributes,omitempty"`
	start      model.Instant
}

// waterfallOf returns a request's spans, with those of the blocks that it links to:
// its etcd and admission calls up to 1.25, and its conversion webhooks in every version.
// The spans from other logs follow.
func (k *Sampler) waterfallOf(t *model.Trace) (w Waterfall) {
	w.add(t, requestBudget)
	for _, link := range t.Verdict.Calls {
		call, known := k.calls.Peek(link.Span)
		if !known || w.cost+call.Waterfall.cost > requestBudget {
			w.Cut = true
			continue
		}
		call.hasRequest = true
		w.cost, w.Cut = w.cost+call.Waterfall.cost, w.Cut || call.Waterfall.Cut
		for _, span := range call.Waterfall.Spans {
			span.Linked, span.Depth, span.Source = span.Depth == 0, span.Depth+1, ""
			w.Spans = append(w.Spans, span)
		}
	}
	for _, other := range t.Others {
		w.add(other, callBudget)
	}
	w.place()
	w.clearStorageAroundWebhooks()
	return w
}

// add appends a trace's spans, until they have cost that many bytes.
func (w *Waterfall) add(t *model.Trace, budget int) {
	first, limit := len(w.Spans), w.cost+budget
	for i := range t.Items {
		if w.cost >= limit {
			w.Cut = true
			return
		}
		item := &t.Items[i]
		bar := Span{Name: logtext.Keep(item.Name, logtext.MaxName), Duration: table.Millis(item.Length()), Phase: item.Cause, Estimated: item.IsEstimated, start: item.Start}
		if i == 0 {
			bar.Source = t.Source
		} else {
			bar.Depth = w.Spans[first+item.Parent].Depth + 1
		}
		if item.Webhook != nil {
			bar.Webhook = logtext.Keep(item.Webhook.Name, logtext.MaxName)
		}
		if item.Failure != nil {
			bar.Error = logtext.Keep(item.Failure.Message, maxError)
		}
		w.cost += spanCost + len(bar.Name) + len(bar.Webhook) + len(bar.Error)
		list := attributeList{budget: limit - w.cost}
		attr.OfItem(t, item, attr.TextSink(list.add))
		bar.Attributes = list.pairs
		w.Spans, w.cost, w.Cut = append(w.Spans, bar), w.cost+list.cost, w.Cut || list.isCut
	}
}

// place sets the offsets.
func (w *Waterfall) place() {
	origin := w.Spans[0].start
	for i := range w.Spans {
		if w.Spans[i].Depth == 0 {
			origin = min(origin, w.Spans[i].start)
		}
	}
	for i := range w.Spans {
		w.Spans[i].Offset = table.Millis(w.Spans[i].start - origin)
	}
}

// clearStorageAroundWebhooks takes the phase from a call to storage that mostly waited for
// a webhook inside it, so that its bar does not contradict the request's cause.
func (w *Waterfall) clearStorageAroundWebhooks() {
	for i := range w.Spans {
		call := &w.Spans[i]
		if call.Phase == model.CauseStorage && !call.Estimated && slices.ContainsFunc(w.Spans, func(other Span) bool {
			overlap := min(call.Offset+call.Duration, other.Offset+other.Duration) - max(call.Offset, other.Offset)
			return other.Phase == model.CauseWebhook && !other.Estimated && overlap > call.Duration/2
		}) {
			call.Phase = ""
		}
	}
}

// attributeList takes attributes as text, while its budget lasts.
type attributeList struct {
	pairs        [][2]string
	cost, budget int
	isCut        bool
}

func (l *attributeList) add(key, value string) {
	if l.cost >= l.budget {
		l.isCut = true
	} else if key != attr.Part {
		// Only the key of a field comes from the log. It is a copy, and so keeps no block alive.
		if strings.HasPrefix(key, attr.FieldPrefix) {
			key = logtext.Line(key, logtext.MaxName)
		}
		pair := [2]string{key, logtext.Keep(value, logtext.MaxMessage)}
		l.pairs = append(l.pairs, pair)
		l.cost += attributeCost + len(pair[0]) + len(pair[1])
	}
}
