package main

import (
	"context"
	"time"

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
	if s.signal != "logs" {
		if err := sendEach(ctx, s, otlp.IncidentTraceBatches(updates), s.sink.Traces); err != nil {
			return err
		}
	}
	if s.signal == "traces" {
		return nil
	}
	return sendEach(ctx, s, otlp.IncidentRecordBatches(updates, time.Time{}), s.sink.Logs)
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
