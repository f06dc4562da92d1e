package apiserverdiagnosisprocessor

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/otlp"
	"github.com/klogtrace/klogtrace/internal/statefile"
	"github.com/klogtrace/klogtrace/internal/waiting"
)

// This file carries the latest slow requests over a restart. They are stored only at the
// shutdown: an agent shares its disk with etcd, and must not write much while that is slow.

const (
	stateKey    = "recent"
	lostWarning = "Cannot read the slow requests from before the restart, so a stall or a cause may be missing"
)

// state is what is stored.
type state struct {
	// Spans holds the traces and pauses, in OTLP's protobuf.
	Spans []byte      `json:"spans"`
	Sent  []sentStall `json:"sent"`
}

// restore fails only for a wrong setting. Without the state, all else still works.
func (d *diagnoser) restore(ctx context.Context, host component.Host) (err error) {
	if d.config.Storage == nil {
		return nil
	}
	if d.state, err = statefile.NewClient(host, *d.config.Storage, component.KindProcessor, d.id); err != nil {
		return err
	}
	d.stalls.past = &past{}
	if _, err = d.state.SetAsideIfDamaged(d.logger, lostWarning); err != nil {
		d.state, d.stalls.past = nil, nil
	} else {
		err = errors.Join(d.load(ctx), d.state.Close(ctx))
	}
	if err != nil {
		d.logger.Warn(lostWarning, zap.Error(err))
	}
	return nil
}

func (d *diagnoser) load(ctx context.Context) error {
	values, err := d.state.Read(ctx, stateKey)
	if err != nil || values[stateKey] == nil {
		return err
	}
	// If it stays, a crash only makes some stalls come twice.
	_ = d.state.Delete(ctx, stateKey)
	var stored state
	if err = json.Unmarshal(values[stateKey], &stored); err != nil {
		return err
	}
	spans, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(stored.Spans)
	if err != nil {
		return err
	}
	for i := range stored.Sent {
		stored.Sent[i].when = d.stalls.now
	}
	d.stalls.past.sentBefore = stored.Sent
	d.judge(spans, time.Now())
	return nil
}

// save reports whether the next process can send the stalls that are left.
func (d *diagnoser) save(ctx context.Context) bool {
	if d.state == nil {
		return false
	}
	d.mu.Lock()
	value, err := d.stalls.marshal()
	d.mu.Unlock()
	if err == nil {
		err = errors.Join(d.state.Set(ctx, stateKey, value), d.state.Close(ctx))
	}
	if err != nil {
		d.logger.Warn("Cannot store the latest slow requests, so open stalls are sent as they are", zap.Error(err))
	}
	return err == nil
}

func (f *stallFinder) marshal() ([]byte, error) {
	var all []waiting.Item
	for _, j := range f.past.judged {
		all = append(all, j.Item)
	}
	for _, c := range f.clusters {
		for _, o := range c.observed {
			all = append(all, o.Item)
		}
		all = slices.AppendSeq(all, c.waiting.All())
	}
	var traces []*model.Trace
	var found model.Traffic
	for _, it := range all {
		if it.Trace != nil {
			traces = append(traces, it.Trace)
		} else {
			found.Pauses = append(found.Pauses, *it.Pause)
		}
	}
	spans := otlp.Write(traces)
	for _, batch := range otlp.TrafficBatches(&found) {
		batch.Write().ResourceSpans().MoveAndAppendTo(spans.ResourceSpans())
	}
	text, err := new(ptrace.ProtoMarshaler).MarshalTraces(spans)
	if err != nil {
		return nil, err
	}
	return json.Marshal(state{Spans: text, Sent: slices.Concat(f.past.sentBefore, f.past.sent)})
}
