package stream

import (
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/kube"
	"github.com/klogtrace/klogtrace/internal/decode/mask"
	"github.com/klogtrace/klogtrace/internal/ids"
	"github.com/klogtrace/klogtrace/internal/model"
)

// Every trace and event leaves the Decoder through this file, and without
// its secrets. IDs are made from the text as it was logged.

func (d *Decoder) addTrace(s *source, t *model.Trace, place model.Place) {
	d.addTraceOf(d.serverOf(s), t, place)
}

func (d *Decoder) addTraceOf(server *model.Server, t *model.Trace, place model.Place) {
	d.out.Stats.Spans += int64(len(t.Items))
	d.out.Stats.Cover(model.TimeOf(t.Root().Start), model.TimeOf(t.Root().End))
	if t.Source == model.SourceStorage {
		t.Message = d.storageEntry.Message
	}
	mask.Trace(t)
	t.Server, t.Position = server, place
	d.out.Traces = append(d.out.Traces, t)
}

// addEvent completes an event. identity is the text from which its ID is made.
func (d *Decoder) addEvent(s *source, e *model.Event, at time.Time, place model.Place, identity string) {
	d.addEventOf(d.serverOf(s), e, at, place, identity)
}

func (d *Decoder) addEventOf(server *model.Server, e *model.Event, at time.Time, place model.Place, identity string) {
	d.out.Stats.Records++
	d.out.Stats.Cover(at, at)
	mask.Event(e)
	e.Server, e.Time, e.UID = server, at, ids.Hash(identity)
	e.LogFile, e.LogLine = place.Path, place.Line
	kube.FindProblem(e)
	d.out.Events = append(d.out.Events, e)
}

// maskEntry masks d.entry before its meaning is read. A piece that is cut from a
// message may lack what shows that it is secret.
func (d *Decoder) maskEntry() {
	d.entry.Message = mask.Text(d.entry.Message)
	for i := range d.entry.Pairs {
		pair := &d.entry.Pairs[i]
		pair.Value = mask.Value(pair.Key, pair.Value)
	}
}

// maskStorageEntry is maskEntry for d.storageEntry.
func (d *Decoder) maskStorageEntry() {
	d.storageEntry.Message = mask.Text(d.storageEntry.Message)
	for i := range d.storageEntry.Pairs {
		pair := &d.storageEntry.Pairs[i]
		pair.Value = mask.Value(pair.Key, pair.Value)
	}
}
