package main

import (
	"context"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/filter"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/otlp"
	"github.com/klogtrace/klogtrace/internal/problem"
)

// sendTraffic tells what only the fast requests show, as the receiver does. A gateway cannot find it in the spans.
func (s *sender) sendTraffic(ctx context.Context, found model.Traffic, by *filter.Filter) error {
	// Each goes by the filters as its incident does.
	fails := func(kind model.ProblemKind, server *model.Server, during model.Interval, client *model.HeavyClient) bool {
		one := &model.Batch{Closed: []*model.Incident{{Problem: model.ProblemID{Kind: kind}, Servers: []*model.Server{server}, Interval: during, Client: client}}}
		by.Apply(one)
		return len(one.Closed) == 0
	}
	found.Pauses = slices.DeleteFunc(found.Pauses, func(p model.Pause) bool { return fails(problem.ServerPaused, p.Server, p.Interval, nil) })
	found.HeavyClients = slices.DeleteFunc(found.HeavyClients, func(c model.HeavyClient) bool { return fails(problem.HeavyClient, c.Server, c.Interval, &c) })
	found.Refusals = slices.DeleteFunc(found.Refusals, func(r model.Refusals) bool { return fails(problem.AuthenticationFailure, r.Server, r.Interval, nil) })
	return s.sendFound(ctx, otlp.TrafficBatches(&found), otlp.RefusalBatches(found.Refusals, time.Time{}))
}
