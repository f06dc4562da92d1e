package stream

import (
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format/etcd"
	"github.com/klogtrace/klogtrace/internal/decode/kube"
	"github.com/klogtrace/klogtrace/internal/model"
)

// storageLine takes a line of etcd or kine.
func (d *Decoder) storageLine(s *source, wrapper *envelope.Line, line *etcd.Line) {
	history, at := &s.history.Storage, d.storageTime(s, wrapper, line)
	if !at.IsZero() {
		d.noteTime(s, at)
		s.journal.note(wrapper, at)
	}
	// etcd logs its failures as warnings, so they count as errors.
	severity := kube.StorageSeverity(line.Level)
	isSevere := severity >= d.options.MinSeverity || (severity == model.Warning && d.options.MinSeverity == model.Error)
	if !history.Needs(line) && !isSevere {
		d.storageOf(s, line.Program)
		d.out.Stats.Skipped[model.BelowSeverity]++
		return
	}
	line.Fill(&d.storageEntry)
	identity := kube.StorageIdentity(&d.storageEntry)
	d.maskStorageEntry()
	found := history.Read(&d.storageEntry, at)
	server := d.storageOf(s, line.Program)
	if found.Trace != nil {
		kube.FinishStorageTrace(found.Trace, identity)
		d.addTraceOf(server, found.Trace, d.framer.place)
		if found.Kind == "" {
			return
		}
	}
	if event := kube.StorageEvent(&d.storageEntry, &found.Meaning); isSevere || kube.ShowsTrouble(server, event) {
		d.addEntryOf(s, server, event, at, d.framer.place, identity)
	} else {
		d.out.Stats.Skipped[model.BelowSeverity]++
	}
}

// storageTime returns the moment of a line. The text of etcd 3.4 has no zone,
// and some lines of kine have no time at all.
func (d *Decoder) storageTime(s *source, wrapper *envelope.Line, line *etcd.Line) time.Time {
	if line.Time.Zoned {
		return line.Time.Instant()
	}
	printed := printedAt(wrapper)
	if line.Time.Wall.IsZero() {
		return s.calendar.wrapperTime(d, wrapper.Time)
	}
	s.coverage.hasLocalTime = true
	if !printed.IsZero() {
		s.calendar.learnOffset(line.Time.Wall, printed)
	}
	return s.calendar.instant(d.options.Zone, line.Time.Wall, printed)
}
