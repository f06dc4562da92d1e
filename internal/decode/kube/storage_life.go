package kube

import (
	"cmp"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/format/etcd"
	"github.com/klogtrace/klogtrace/internal/model"
)

// storageLife follows the starts and ends of etcd or kine.
type storageLife struct {
	process
	// program is the one whose line came last.
	program etcd.Program
	// isTemporary is set while k3s runs an etcd on a copy of the data, as it does at each start.
	isTemporary bool
}

var storageLifeWordings = []lifeWording{
	{"Running: ", prepares, ""},
	{"recognized and used environment variable", prepares, ""},
	{"server has been already initialized", prepares, ""},
	{"configuring peer listeners", prepares, ""},
	{"starting an etcd server", starts, ""},
	{"etcd Version: ", starts, ""},
	{"ready to serve client requests", serves, ""},
	{"Kine available at ", serves, ""},
	{"Kine listening on ", serves, ""},
	{"k8s-dqlite listening on ", serves, ""},
	{"serving client traffic ", hasStarted, ""},
	{"serving client requests on ", hasStarted, ""},
	{"received signal; shutting down", stops, ""},
	{"received terminated signal", stops, ""},
	{"received interrupt signal", stops, ""},
	{"closing etcd server", closesPort, ""},
	{"closed etcd server", closesPort, ""},
	{"data-dir used by this member must be removed", fails, ""},
	{"the data-dir used by this member must be removed", fails, ""},
}

// needs is the quick test before readLife. Every line goes through it.
func (l *storageLife) needs(line *etcd.Line) bool {
	l.program = line.Program
	if !line.Time.Wall.IsZero() && line.Program == etcd.Etcd {
		l.see(time.Duration(line.Time.Instant().UnixNano()), 0)
	}
	return line.Level >= etcd.Fatal || findWording(storageLifeWordings, line.Message) != nil
}

// readLife returns what an entry says of a start or an end. isAll is set if it means nothing else.
func (h *StorageHistory) readLife(e *etcd.Entry, at time.Time) (_ model.Meaning, isAll bool) {
	life, wording := &h.life, cmp.Or(findWording(storageLifeWordings, e.Message), &lifeWording{})
	if wording.stage == starts {
		h.Version = strings.Clone(cmp.Or(e.Value("etcd-version"), e.Message[len(wording.text):]))
		h.raft, h.defragmenting = raftHistory{isJoining: true}, time.Time{}
		life.isTemporary = strings.HasSuffix(e.Value("data-dir"), "etcd-tmp") || (life.isTemporary && e.Value("data-dir") == "")
	}
	switch {
	case e.Level == etcd.Fatal:
		return life.fail(e.Message+": "+e.Value("error"), at), true
	case life.isTemporary || strings.HasSuffix(e.Value("data-dir"), "etcd-tmp"):
		life.isTemporary, life.hasLines = wording.text != "closed etcd server", false
		return model.Meaning{}, wording.stage != 0 || strings.HasPrefix(e.Message, "raft.node: ") || mayBeElectionSign([]byte(e.Message))
	}
	switch wording.stage {
	case prepares:
		life.prepare(wording.text, at)
	case starts:
		return life.start(at, false), true
	case serves:
		return life.serve(at), true
	case hasStarted:
		if life.beginsInStart() {
			return life.serve(at), true
		}
	case stops:
		return life.stop(at, false), true
	case closesPort:
		// etcd closes after a start that failed too, and says why only then.
		if !life.isStarting && !life.preamble.isSet && !life.failed.isSet {
			return life.stop(at, true), true
		}
	case fails:
		return life.fail(e.Message, at), true
	default:
	}
	// A member that closes loses its peers and its leader, and fails its probes.
	return model.Meaning{}, life.stopped.isWithin(longestClosing, at) && !life.preamble.isSet && isAboutClosing(e)
}

// longestClosing is how long etcd takes to close: it waits 7 s for its clients, and as long for a new leader.
const longestClosing = 30 * time.Second

func isAboutClosing(e *etcd.Entry) bool {
	return containsAny(e.Message, []string{"became inactive", "prober detected", "health", "Health", "read index", "publish"}) ||
		containsAny(e.Value("error"), errorsOfClosing)
}
