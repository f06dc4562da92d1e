package stream

import (
	"time"

	"github.com/klogtrace/klogtrace/internal/ids"
	"github.com/klogtrace/klogtrace/internal/model"
)

// Every trace and event leaves the Decoder through this file.

func (d *Decoder) addTrace(s *source, t *model.Trace) { d.addTraceOf(d.serverOf(s), t) }

func (d *Decoder) addTraceOf(server *model.Server, t *model.Trace) {
	d.out.Stats.Spans += int64(len(t.Items))
	d.out.Stats.Cover(model.TimeOf(t.Root().Start), model.TimeOf(t.Root().End))
	t.Server = server
	d.out.Traces = append(d.out.Traces, t)
}

// addEvent completes an event. identity is the text from which its ID is made.
func (d *Decoder) addEvent(s *source, e *model.Event, at time.Time, path, identity string) {
	d.addEventOf(d.serverOf(s), e, at, path, identity)
}

func (d *Decoder) addEventOf(server *model.Server, e *model.Event, at time.Time, path, identity string) {
	d.out.Stats.Records++
	d.out.Stats.Cover(at, at)
	e.Server, e.Time, e.LogFile, e.UID = server, at, path, ids.Hash(identity)
	d.out.Events = append(d.out.Events, e)
}
