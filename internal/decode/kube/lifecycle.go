package kube

import (
	"cmp"
	"path"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

// The components that a line can show itself to be from.
const (
	controllerManager = model.ControllerManager
	scheduler         = model.Scheduler
)

// lifecycle follows the starts and ends in the log of a Kubernetes component.
type lifecycle struct {
	process
	// announcer is the line of code that announced the latest start.
	announcer codeLine
	// lostLease is the lease that leader election last failed to renew, at renewalFailed.
	lostLease     string
	renewalFailed moment
}

type codeLine struct {
	file string
	line int
}

// exitDelay is how long after its failed renewal a component has ended.
const exitDelay = 30 * time.Second

// lifeMeaning returns what an entry says of its program's start or end.
func (h *History) lifeMeaning(e *klog.Entry, at time.Time) model.Meaning {
	life, wording := &h.life, cmp.Or(findLifeWording(e.Message), &lifeWording{})
	hasLostLease := life.renewalFailed.isWithin(exitDelay, at)
	switch {
	case e.Message == "leaderelection lost/stopped" && !hasLostLease:
		return life.stop(at, true)
	case wording.stage == losesElection, e.Severity >= model.Error && mentionsLostElection(summary(e)):
		return life.loseElection(at)
	case wording.stage == fails, e.Severity == model.Fatal, life.isExitError(e, at):
		return life.fail(summary(e), at)
	case wording.stage == prepares:
		life.prepare(wording.text, at)
	case wording.stage == starts:
		return h.start(e, wording, at)
	case wording.stage == serves:
		return life.serve(at)
	case wording.stage == hasStarted && life.beginsInStart() && wording.program != "":
		return life.serve(at)
	case wording.stage == stops, wording.stage == isStopping, wording.stage == closesPort && !hasLostLease:
		return life.stop(at, wording.stage == isStopping)
	}
	return model.Meaning{}
}

// TakeImplied returns the event that the latest entry has told of beside its own. Its Kind is "" if there is none.
func (h *History) TakeImplied() (found Implied) {
	for _, p := range [...]*process{&h.life.process, &h.Storage.life.process} {
		if p.implied.Kind != "" {
			found, p.implied = p.implied, Implied{}
		}
	}
	return found
}

// See takes every line of klog, also one that is dropped. Any clock will do that runs with the log's.
func (h *History) See(clock time.Duration, processID int64) { h.life.see(clock, processID) }

// mentionsLostElection recognises the last words of controller-runtime, and those of k3s and RKE2.
func mentionsLostElection(text string) bool {
	return strings.HasSuffix(text, "leader election lost") || strings.Contains(text, ` msg="leaderelection lost for `)
}

// isExitError recognises the "Error: ..." that a component prints without a
// header as it exits. Other programs in a paste print such lines too.
func (l *lifecycle) isExitError(e *klog.Entry, at time.Time) bool {
	err, ok := strings.CutPrefix(e.Message, "Error: ")
	return ok && e.File == "" && (l.isStartingAt(at) || isStartError(err) || err == "context deadline exceeded")
}

func (l *lifecycle) loseElection(at time.Time) model.Meaning {
	if l.hasJustFailed(at) {
		return model.Meaning{}
	}
	l.end(&l.failed, at)
	found := model.Meaning{Kind: model.LeaderElectionLost}
	if l.renewalFailed.isWithin(exitDelay, at) {
		found.LeaseName = l.lostLease
	}
	return found
}

func (h *History) start(e *klog.Entry, wording *lifeWording, at time.Time) model.Meaning {
	version := announcedVersion(e)
	service := cmp.Or(wording.program, serviceOfFile(e.File))
	if version == "" || (wording == &bareStart && service == "") {
		return model.Meaning{}
	}
	// In k3s and MicroK8s one process holds all the components, and each announces itself.
	announcer := codeLine{e.File, e.Line}
	if announcer != h.life.announcer && version == h.Version && h.life.isLaunchedLately(at) {
		h.life.preamble = preamble{}
		return model.Meaning{}
	}
	h.Version, h.Service, h.etcdFailed = strings.Clone(version), service, moment{}
	h.life = lifecycle{process: h.life.process, announcer: codeLine{strings.Clone(e.File), e.Line}}
	return h.life.start(at, false)
}

func announcedVersion(e *klog.Entry) string {
	version, ok := strings.CutPrefix(e.Message, "Version: ")
	if !ok {
		version = cmp.Or(e.Value("version"), e.Value("kubeletVersion"), wordAfter(e.Message, " version "))
	}
	if len(version) < 2 || version[0] != 'v' || !scan.IsDigit(version[1]) || strings.ContainsAny(version, " \n") {
		return ""
	}
	return version
}

func serviceOfFile(file string) string {
	if path.Base(file) == "controllermanager.go" {
		return controllerManager
	}
	return ""
}

// ServiceOf returns the component that an entry with that meaning shows itself
// to be from, or else the one that the log has announced, or "".
func (h *History) ServiceOf(e *klog.Entry, meaning *model.Meaning) string {
	switch meaning.LeaseName {
	case controllerManager, model.CloudControllerManager, scheduler:
		return strings.Clone(meaning.LeaseName)
	}
	if meaning.Kind == model.LeaderElectionLost && h.Service == "" {
		// Other controllers copy the wording, but only the scheduler writes it with a capital.
		if strings.HasPrefix(e.Message, "Leaderelection") {
			return scheduler
		}
		return serviceOfFile(e.File)
	}
	return h.Service
}

// NoBlocksHint is what to tell a user whose logs have no block, and no other word of any request.
const NoBlocksHint = "kube-apiserver 1.31 and later prints Trace blocks only with -v=2 or --vmodule=trace=2, " +
	"but its audit log tells of slow requests too, so have that read as well; otherwise, no request was slow enough to be logged"
