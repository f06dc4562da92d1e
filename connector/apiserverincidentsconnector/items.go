package apiserverincidentsconnector

import (
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/otlp"
)

// trafficSize is about how much memory a pause, a heavy client or a run of refusals takes with its server.
const trafficSize = 1024

// item is one thing for a Timeline.
type item struct {
	server *model.Server
	// at is the log's time at which the command would learn of it. It is 0 if the log shows none.
	at   model.Instant
	size int
	// order names the sequence that it is part of, if that matters.
	order sequence
	give  func(*cluster)

	// These are set when it begins to wait. due is by the wall clock.
	due    time.Time
	number uint64
}

// sequence is what a log gave of one signal.
type sequence uint8

const (
	ofTraces sequence = iota + 1
	ofEvents
)

func itemsOfTraces(batch ptrace.Traces) (items []item) {
	for _, t := range otlp.ReadTraces(batch) {
		items = append(items, item{server: t.Server, at: t.Root().End, size: t.Size(), order: ofTraces, give: func(c *cluster) { c.addTrace(t) }})
	}
	found := otlp.ReadTraffic(batch)
	for _, pause := range found.Pauses {
		items = append(items, item{server: pause.Server, at: foundAt(pause.Interval), size: trafficSize, give: func(c *cluster) { c.timeline.AddPause(pause) }})
	}
	for _, client := range found.HeavyClients {
		items = append(items, item{server: client.Server, at: foundAt(client.Interval), size: trafficSize, give: func(c *cluster) { c.addHeavyClient(client) }})
	}
	return items
}

// foundAt returns the log's time at which a pause or a heavy client is known: when all
// requests of its time have ended. A report also stands for the growth since the one before.
func foundAt(during model.Interval) model.Instant {
	return min(during.End+model.LongestRequest-model.GrowthInterval, max(during.End, model.InstantOf(time.Now())))
}

func itemsOfLogs(batch plog.Logs) (items []item) {
	for _, e := range otlp.ReadEvents(batch) {
		items = append(items, item{server: e.Server, at: e.At(), size: e.Size(), order: ofEvents, give: func(c *cluster) { c.addEvent(e) }})
	}
	for _, run := range otlp.ReadRefusals(batch) {
		items = append(items, item{server: run.Server, at: run.End, size: trafficSize, give: func(c *cluster) { c.addRefusals(run) }})
	}
	return items
}
