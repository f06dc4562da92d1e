package kube

import (
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/format/etcd"
	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

// StorageHistory remembers the little of the log of etcd or kine that later
// lines need. The zero value has seen nothing.
type StorageHistory struct {
	// Version is the latest that etcd has announced.
	Version string
	life    storageLife
	raft    raftHistory
	// isAlone is set if the member is known to be its cluster's only one.
	isAlone bool
	// defragmenting is when 3.4's text said that a defragmentation began.
	defragmenting time.Time
	// hasInfoLines is set once the log has shown that it keeps info lines, as traces are.
	hasInfoLines bool
	// firstSlowRequest is the time of the first warning about one.
	firstSlowRequest time.Time
}

// StorageReading is what an entry of etcd or kine tells of: a trace, an event, both or neither.
type StorageReading struct {
	// Trace has no IDs yet.
	Trace *model.Trace
	model.Meaning
}

// storageWording is a way in which a message of etcd or kine begins.
type storageWording struct {
	text string
	// read gets the rest of the message.
	read func(h *StorageHistory, e *etcd.Entry, rest string, at time.Time) StorageReading
}

var storageWordings = []storageWording{
	{"slow fdatasync", lasted(model.WorkSync, "")},
	{"sync duration of ", lasted(model.WorkSync, "sync duration of ")},
	{"finished defragmenting directory", lasted(model.WorkDefragmentation, "")},
	{"defragmented", lasted(model.WorkDefragmentation, "")},
	{"starting to defragment the storage backend", (*StorageHistory).beginDefragmentation},
	{"finished defragmenting the storage backend", (*StorageHistory).endDefragmentation},
	{"finished scheduled compaction", lasted(model.WorkCompaction, "(took ")},
	{"COMPACT compacted from ", lasted(model.WorkCompaction, " over ")},

	{"trace", (*StorageHistory).ownTrace},
	{"Slow SQL", (*StorageHistory).slowStatement},
	{"apply request took too long", (*StorageHistory).slowRequest},
	{"apply entries took too long [", lasted(model.WorkRequest, " too long [")},
	{`request "`, (*StorageHistory).slowRequestInText},
	{`read-only `, (*StorageHistory).slowRequestInText},

	{"raft.node: ", (*StorageHistory).leaderChange},
	{"newRaft ", (*StorageHistory).raftStart},

	{"message exceeded backend quota", storageFailure(model.ErrNoSpace, "")},
	{"applying raft message exceeded backend quota", storageFailure(model.ErrNoSpace, "")},
	{"alarm raised", (*StorageHistory).alarm},
	{"alarm NOSPACE raised", storageFailure(model.ErrNoSpace, "")},
	{"alarm CORRUPT raised", storageFailure(model.ErrOther, "")},
	{"failed to apply request", storageFailure(model.ErrNoSpace, "etcdserver: no space")},
	{"peer ", storageFailure(model.ErrUnreachable, "became inactive")},
	{"prober detected unhealthy status", lastingFailure(model.ErrUnreachable, "")},
	{"health check for peer ", lastingFailure(model.ErrUnreachable, "could not connect")},
	{"timed out waiting for read index response", lastingFailure(model.ErrTimeout, "")},
	{"failed to publish local member to cluster", lastingFailure(model.ErrTimeout, "timed out")},
	{"failed to revoke ", lastingFailure(model.ErrTimeout, "timed out")},
	{"publish error: ", lastingFailure(model.ErrTimeout, "timed out")},
	{"serving /health false", (*StorageHistory).failedHealthCheck},
	{"/health error", (*StorageHistory).failedHealthCheck},
	{"Health check error", (*StorageHistory).failedHealthCheck},

	{"error in ", (*StorageHistory).kineFailure},
	{"error while range on ", (*StorageHistory).kineFailure},
	{"Failed to list latest changes", (*StorageHistory).kineFailure},
	{"fail to list latest changes", (*StorageHistory).kineFailure},
	{"fail to get latest events", (*StorageHistory).kineFailure},
	{"Failed to ping database connection", (*StorageHistory).kineFailure},
	{"failed to ping connection", (*StorageHistory).kineFailure},
}

func findStorageWording[T scan.Text](message T) *storageWording {
	for i := range storageWordings {
		if scan.HasPrefix(message, storageWordings[i].text) {
			return &storageWordings[i]
		}
	}
	return nil
}

// Needs is the quick test before Read, which every line must go through. It does not allocate.
func (h *StorageHistory) Needs(line *etcd.Line) bool {
	h.hasInfoLines = h.hasInfoLines || line.Level < etcd.Warning
	return h.life.needs(line) || line.Level >= etcd.Warning || beginsSign(line.Message) ||
		findStorageWording(line.Message) != nil || mayBeElectionSign(line.Message) || mayBeMembership(line.Message)
}

// Read returns what an entry that was logged at that time tells of.
func (h *StorageHistory) Read(e *etcd.Entry, at time.Time) StorageReading {
	if life, isAll := h.readLife(e, at); isAll {
		return StorageReading{Meaning: life}
	}
	found := h.readWording(e, at)
	if found.Kind == "" && h.isMembership(e) {
		found.Kind = model.EtcdMembership
	}
	return found
}

func (h *StorageHistory) readWording(e *etcd.Entry, at time.Time) StorageReading {
	if wording := findStorageWording(e.Message); wording != nil {
		found := wording.read(h, e, e.Message[len(wording.text):], at)
		if found.Trace != nil && found.Trace.Root().End == 0 {
			found.Trace = nil
		}
		return found
	}
	return h.electionSign(e, at)
}

// storageFailure reads a failure of one type, if the message or its error holds the text.
func storageFailure(errorType model.ErrorType, text string) func(*StorageHistory, *etcd.Entry, string, time.Time) StorageReading {
	return func(_ *StorageHistory, e *etcd.Entry, rest string, _ time.Time) StorageReading {
		if !strings.Contains(rest, text) && !strings.Contains(e.Value("error"), text) {
			return StorageReading{}
		}
		return failedStorage(errorType)
	}
}

// lastingFailure is storageFailure for a line that etcd repeats while a fault lasts.
// The first member of a new cluster prints these too, until the others have started.
func lastingFailure(errorType model.ErrorType, text string) func(*StorageHistory, *etcd.Entry, string, time.Time) StorageReading {
	read := storageFailure(errorType, text)
	return func(h *StorageHistory, e *etcd.Entry, rest string, at time.Time) StorageReading {
		if h.waitsForFirstPeers(at) {
			return StorageReading{}
		}
		return read(h, e, rest, at)
	}
}

// failedHealthCheck reads the answer to a probe of /health, /livez or /readyz.
func (h *StorageHistory) failedHealthCheck(e *etcd.Entry, rest string, at time.Time) StorageReading {
	why := strings.Join([]string{rest, e.Value("reason"), e.Value("error"), e.Value("alarm")}, " ")
	switch {
	case h.waitsForFirstPeers(at):
		return StorageReading{}
	case strings.Contains(why, "NOSPACE"):
		return failedStorage(model.ErrNoSpace)
	case containsAny(why, []string{"no leader", "NO LEADER"}):
		return failedStorage(model.ErrNoLeader)
	}
	return failedStorage(classifyError(why))
}

func failedStorage(errorType model.ErrorType) StorageReading {
	return StorageReading{Meaning: model.Meaning{Kind: model.EtcdFailure, ErrorType: errorType}}
}

func (*StorageHistory) alarm(e *etcd.Entry, _ string, _ time.Time) StorageReading {
	if e.Value("alarm") == "NOSPACE" {
		return failedStorage(model.ErrNoSpace)
	}
	return failedStorage(model.ErrOther)
}

func (*StorageHistory) kineFailure(e *etcd.Entry, rest string, _ time.Time) StorageReading {
	errorType := classifyError(rest)
	if e.Program != etcd.Kine || errorType == model.ErrCanceled || strings.Contains(rest, compacted) {
		return StorageReading{}
	}
	return failedStorage(errorType)
}

// StorageSeverity returns the severity of a level of etcd or kine.
func StorageSeverity(level etcd.Level) model.Severity {
	return [...]model.Severity{
		etcd.Debug: model.Info, etcd.Info: model.Info, etcd.Warning: model.Warning, etcd.Error: model.Error, etcd.Fatal: model.Fatal,
	}[level]
}

// StorageEvent is Event for an entry of etcd or kine.
func StorageEvent(e *etcd.Entry, meaning *model.Meaning) *model.Event {
	entry := klog.Entry{Severity: StorageSeverity(e.Level), File: e.File, Line: e.Line, Message: e.Message}
	for _, pair := range e.Pairs {
		entry.Pairs = append(entry.Pairs, klog.Pair(pair))
	}
	event := Event(&entry, meaning, nil)
	if meaning.Kind == model.EtcdMembership {
		event.Severity = entry.Severity
	}
	return event
}

// StorageIdentity returns the text from which an entry's IDs are made. It is
// the same in every encoding and order of keys, since shippers change both,
// and round numbers too.
func StorageIdentity(e *etcd.Entry) string {
	parts := make([]string, 0, len(e.Pairs)+2)
	for _, pair := range e.Pairs {
		if pair.Quoted {
			parts = append(parts, pair.Key+"="+pair.Value)
		}
	}
	slices.Sort(parts)
	return strings.Join(append(parts, e.Time.Wall.Format(time.RFC3339Nano), e.Message), " ")
}
