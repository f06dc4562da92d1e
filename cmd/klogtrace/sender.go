package main

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/internal/describe"
	"github.com/klogtrace/klogtrace/internal/export"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/otlp"
)

// sender gives what was decoded to a sink.
type sender struct {
	sink export.Sink
	// signal is traces, logs or all.
	signal string
	// hasSizeLimit is set for an endpoint. A file gets every text whole.
	hasSizeLimit bool
	warn         func(string)
	hasWarned    bool
	words        describe.Updates
	found        foundCounts
}

func (s *sender) send(ctx context.Context, decoded *model.Batch) error {
	out := *decoded
	switch s.signal {
	case "traces":
		out.Events = nil
	case "logs":
		out.Traces, out.Stalls = nil, nil
	}
	send := s.sendWhole
	if s.hasSizeLimit {
		send = s.sendInBatches
	}
	if err := send(ctx, &out); err != nil {
		return err
	}
	return s.sendIncidents(ctx, out.Closed)
}

// sendIncidents tells only of their ends, since a saved log has nobody to warn early.
func (s *sender) sendIncidents(ctx context.Context, closed []*model.Incident) error {
	var updates []*model.IncidentUpdate
	for _, i := range closed {
		if update := s.words.Closed(i); i.MergedInto == nil {
			updates = append(updates, update)
		}
	}
	return s.sendFound(ctx, otlp.IncidentTraceBatches(updates), otlp.IncidentRecordBatches(updates, time.Time{}))
}

// sendFound sends and counts what tells of incidents.
func (s *sender) sendFound(ctx context.Context, spans []otlp.Batch[ptrace.Traces], records []otlp.Batch[plog.Logs]) error {
	switch s.signal {
	case "traces":
		records = nil
	case "logs":
		spans = nil
	}
	for _, batch := range spans {
		s.found.spans += batch.Items
	}
	for _, batch := range records {
		s.found.records += batch.Items
	}
	if err := sendEach(ctx, s, spans, s.sink.Traces); err != nil {
		return err
	}
	return sendEach(ctx, s, records, s.sink.Logs)
}

func (s *sender) sendWhole(ctx context.Context, out *model.Batch) (err error) {
	for part := range otlp.WriteInParts(out.Traces) {
		if err = s.sink.Traces(ctx, part); err != nil {
			return err
		}
	}
	if len(out.Events) > 0 {
		err = s.sink.Logs(ctx, otlp.WriteEvents(out.Events, time.Time{}))
	}
	if len(out.Stalls) > 0 && err == nil {
		err = s.sink.Traces(ctx, otlp.WriteStalls(out.Stalls))
	}
	return err
}

func (s *sender) sendInBatches(ctx context.Context, out *model.Batch) error {
	if err := sendEach(ctx, s, otlp.TraceBatches(out.Traces), s.sink.Traces); err != nil {
		return err
	}
	if err := sendEach(ctx, s, otlp.EventBatches(out.Events, time.Time{}), s.sink.Logs); err != nil {
		return err
	}
	return sendEach(ctx, s, otlp.StallBatches(out.Stalls), s.sink.Traces)
}

func sendEach[T any](ctx context.Context, s *sender, batches []otlp.Batch[T], send func(context.Context, T) error) error {
	for _, batch := range batches {
		if batch.IsCut && !s.hasWarned {
			s.hasWarned = true
			s.warn("a span or record was too large for one request of 3 MiB; its longest texts were cut")
		}
		if err := send(ctx, batch.Write()); err != nil {
			return err
		}
	}
	return nil
}
