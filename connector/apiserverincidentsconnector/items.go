package apiserverincidentsconnector

import (
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/otlp"
	"github.com/klogtrace/klogtrace/internal/waiting"
)

// itemReader gives each item of a batch the log's time at which the command would learn of it,
// or 0 if the log shows none. The items are valid until release.
type itemReader struct {
	reader otlp.Reader
	items  []waiting.Item
}

var itemReaders = sync.Pool{New: func() any { return new(itemReader) }}

func newItemReader() *itemReader { return itemReaders.Get().(*itemReader) }

func (r *itemReader) release() {
	r.reader.Reset()
	clear(r.items)
	r.items = r.items[:0]
	itemReaders.Put(r)
}

func (r *itemReader) ofTraces(batch ptrace.Traces) []waiting.Item {
	for _, t := range r.reader.Read(batch) {
		r.items = append(r.items, waiting.Item{Trace: t, At: t.Root().End})
	}
	found := otlp.ReadTraffic(batch)
	for _, pause := range found.Pauses {
		r.items = append(r.items, waiting.Item{Pause: &pause, At: foundAt(pause.Interval)})
	}
	for _, client := range found.HeavyClients {
		r.items = append(r.items, waiting.Item{Client: &client, At: foundAt(client.Interval)})
	}
	return r.items
}

// foundAt returns the log's time at which a pause or a heavy client is known: when all
// requests of its time have ended. A report also stands for the growth since the one before.
func foundAt(during model.Interval) model.Instant {
	return min(during.End+model.LongestRequest-model.GrowthInterval, max(during.End, model.InstantOf(time.Now())))
}

func (r *itemReader) ofLogs(batch plog.Logs) []waiting.Item {
	for _, e := range r.reader.ReadEvents(batch) {
		r.items = append(r.items, waiting.Item{Event: e, At: e.At()})
	}
	for _, run := range otlp.ReadRefusals(batch) {
		r.items = append(r.items, waiting.Item{Refusals: &run, At: run.End})
	}
	return r.items
}
