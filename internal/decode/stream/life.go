package stream

import (
	"cmp"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format"
	"github.com/klogtrace/klogtrace/internal/model"
)

// observe shows the history the first line of an entry, kept or not.
func (d *Decoder) observe(s *source, line *envelope.Line, class *format.Line) {
	switch class.Kind {
	case format.KlogText:
		s.journal.note(line, time.Time{})
		s.history.See(class.Header.Stamp.SinceNewYear(), class.Header.Process)
		s.history.SeeWriter(class.Header.File, class.Message)
	case format.KlogJSON:
		s.journal.note(line, class.JSON.Time)
		s.history.See(time.Duration(class.JSON.Time.UnixNano()), 0)
		s.history.SeeWriter(class.JSON.File(), line.Text)
	case format.EtcdClient:
		s.history.SeeWriter(class.JSON.File(), nil)
	default:
		s.history.SeeWriter(cmp.Or(line.Caller, &envelope.Caller{}).File, line.Text)
	}
	d.followProgram(s)
}

// addEntryOf is addEventOf for an entry that the history has read. One line can tell of two steps in a life.
func (d *Decoder) addEntryOf(s *source, server *model.Server, e *model.Event, at time.Time, place model.Place, identity string) {
	implied := s.history.TakeImplied()
	if implied.Message != "" {
		start := &model.Event{Severity: model.Info, Message: implied.Message, Summary: implied.Message, Meaning: implied.Meaning}
		d.addEventOf(server, start, implied.Time, place, string(implied.Kind)+identity)
	}
	d.addEventOf(server, e, at, place, identity)
	if implied.Message == "" && implied.Kind != "" {
		second := *e
		second.Meaning = implied.Meaning
		d.addEventOf(server, &second, at, place, string(implied.Kind)+identity)
	}
}
