package stream

import (
	"bytes"
	"strconv"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format/etcd"
	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/decode/kube"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

// foreign takes a whole line of another logger than klog. Those of systemd, k3s, RKE2 and k0s are read.
func (d *Decoder) foreign(s *source, line *envelope.Line) {
	logged, isLogrus := etcd.ScanLogrus(line.Text)
	switch {
	case line.IsAboutProcess:
		d.unitLine(s, line)
	case isLogrus && s.named == model.Kine:
		d.out.Stats.Known++
		d.storageLine(s, line, &logged)
	case isLogrus && s.history.IsSupervisors(logged.Message):
		d.supervisorLine(s, line, &logged)
	case s.isEtcdInJournal(line.Text):
		d.out.Stats.Known++
		d.timeOfWrapper(s, line)
		line.Clock = nil // It has become the source's own clock.
		d.storageLine(s, line, &etcd.Line{Program: etcd.Etcd, Level: etcd.Info, Message: line.Text})
	default:
		d.out.Stats.Skipped[s.reasonToSkip(line.Text)]++
		s.history.SeeUsage(line.Text)
		d.followProgram(s)
	}
}

// isEtcdInJournal reports whether a text is a message of etcd before 3.5, which gives the journal neither time nor level.
func (s *source) isEtcdInJournal(text []byte) bool {
	return s.named == model.Etcd && s.key.Origin.Host != "" && s.key.Origin.Container == "" && s.kind == noEntry && text[0] != '{'
}

func (d *Decoder) unitLine(s *source, line *envelope.Line) {
	if !kube.MayTellOfUnit(line.Text) {
		d.out.Stats.Skipped[model.OtherText]++
		return
	}
	d.out.Stats.Known++
	d.entry = klog.Entry{Severity: model.Info, Message: validString(scan.TrimRight(line.Text)), Pairs: d.entry.Pairs[:0]}
	d.emitForeign(s, klog.Systemd, d.timeOfWrapper(s, line))
}

func (d *Decoder) supervisorLine(s *source, line *envelope.Line, logged *etcd.Line) {
	d.out.Stats.Known++
	var at time.Time
	if logged.Time.Wall.IsZero() {
		at = d.timeOfWrapper(s, line)
	} else {
		at = d.storageTime(s, line, logged)
		d.noteTime(s, at)
		s.journal.note(line, at)
		s.history.SeeSupervisor(at)
	}
	severity := kube.StorageSeverity(logged.Level)
	s.history.SeeWriter(nil, nil)
	if !kube.MayTellOfSupervisor(logged.Message) && !d.wants(severity, severity == model.Warning, logged.Message) {
		d.cachedServer(s, s.history.ProgramOf(&klog.Entry{Logger: klog.Logrus}, &model.Meaning{}))
		d.out.Stats.Skipped[model.BelowSeverity]++
		return
	}
	logged.Fill(&d.storageEntry)
	d.entry = klog.Entry{Severity: severity, Message: d.storageEntry.Message, Pairs: d.entry.Pairs[:0]}
	for _, pair := range d.storageEntry.Pairs {
		d.entry.Pairs = append(d.entry.Pairs, klog.Pair(pair))
	}
	d.emitForeign(s, klog.Logrus, at)
}

func (d *Decoder) emitForeign(s *source, logger klog.Logger, at time.Time) {
	d.entry.Logger = logger
	d.emitEntry(s, &heldEntry{lines: 1, place: d.framer.place, time: at}, strconv.FormatInt(at.UnixMicro(), 10)+" "+d.entry.Message)
	d.entry.Logger = klog.Klog
}

// dumpStarts begin a text that is no log, and that lasts until the next line of a log.
var dumpStarts = []string{
	"apiVersion: ", "kind: ", "items:", `"apiVersion": `, `"kind": `, // Objects
	"Name:  ", "NAME  ", "NAMESPACE  ", "CONTAINER  ", "CONTAINER ID  ", "LAST SEEN  ", // kubectl, crictl and docker
	"● ", "× ", "○ ", "+ ", "Usage:", "Command env: ", // systemctl, a traced script, a program's help and go-runner
}

// asides are single lines of that kind.
var asides = []string{"-- ", "Flag --", "Log file created at: ", "Running on machine: ", "Binary: ", "Log line format: "}

// isInPreamble counts a line in no known format, and reports whether a script may have printed it before it ran the container's program.
func (s *source) isInPreamble() bool {
	const longestPreamble = 100
	s.unknownLines++
	return s.key.Origin.Container != "" && s.unknownLines <= longestPreamble && !s.coverage.hasKnownLine && len(s.servers) == 0
}

// reasonToSkip tells text that belongs beside a log from text that may be a log in an unknown format.
func (s *source) reasonToSkip(text []byte) model.SkipReason {
	if s.isBeside || s.isInDump || s.isInPreamble() {
		return model.OtherText
	}
	text = bytes.TrimLeft(text, " \t")
	for _, start := range dumpStarts {
		if s.isInDump = scan.HasPrefix(text, start); s.isInDump {
			return model.OtherText
		}
	}
	for _, start := range asides {
		if scan.HasPrefix(text, start) {
			return model.OtherText
		}
	}
	return model.NotKlog
}
