package kube

import (
	"bytes"
	"cmp"
	"path"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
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
	// hasLed is set once the program has won an election.
	hasLed bool
	// hasWaited is set once minikube has found its API server away.
	hasWaited bool
}

type codeLine struct {
	file string
	line int
}

// exitDelay is how long after its failed renewal a component has ended.
const exitDelay = 30 * time.Second

// lifeMeaning returns what an entry says of its program's start or end.
func (h *History) lifeMeaning(e *klog.Entry, at time.Time) model.Meaning {
	switch e.Logger {
	case klog.Logrus:
		return h.supervisorMeaning(e, at)
	case klog.Systemd:
		return h.unitMeaning(e, at)
	case klog.Klog:
	}
	life, wording := &h.life, cmp.Or(findLifeWording(e.Message), &lifeWording{})
	hasLostLease := life.renewalFailed.isWithin(exitDelay, at)
	switch {
	case strings.HasSuffix(e.Message, "leaderelection lost/stopped") && !hasLostLease:
		return life.stop(at, true)
	case wording.stage == losesElection, e.Severity >= model.Error && mentionsLostElection(summary(e)):
		return h.loseElection(at)
	case isFailure(e), h.isExitError(e, at):
		return h.ownerOf(e).fail(summary(e), at)
	case wording.stage == prepares && (!h.writer.holdsAll() || !life.isLaunchedLately(at)):
		life.prepare(wording.text, at)
	case h.writer.named == model.Minikube:
		return life.ofMinikube(e, wording)
	case wording.stage == starts:
		return h.start(e, wording, at)
	case wording.stage == serves, wording.stage == hasStarted && (life.isStarting || life.beginsInStart()) && h.isSaidOnlyAtStart(e, wording):
		return life.serve(at)
	case wording.stage == leads:
		life.hasLed = true
	case wording.stage == stops, wording.stage == isStopping, wording.stage == closesPort && !hasLostLease:
		return life.stop(at, wording.stage == isStopping)
	}
	return model.Meaning{}
}

// ofMinikube tells only of the end of a wait. minikube's clock is the laptop's, and it quotes the starts of other programs.
func (l *lifecycle) ofMinikube(e *klog.Entry, wording *lifeWording) model.Meaning {
	l.hasWaited = l.hasWaited || strings.HasPrefix(e.Message, problem.MinikubeWaits)
	if l.hasWaited && wording.program == model.Minikube {
		return model.Meaning{Kind: model.ProcessServing}
	}
	return model.Meaning{}
}

// isSaidOnlyAtStart decides for the wordings that many programs share.
func (h *History) isSaidOnlyAtStart(e *klog.Entry, wording *lifeWording) bool {
	switch program := h.Program(); {
	case wording.program != "":
		return wording.program == program
	case program == model.ControllerManager:
		// Its controllers start when it takes the lead, and these two start anew whenever an API is added.
		return !h.life.hasLed && !containsAny(e.Message+e.Value("controller"), []string{"garbage collector", "resource quota"}) &&
			(e.Message != "Caches are synced" || e.Value("controller") != "")
	default:
		return program == model.Scheduler && !h.life.hasLed
	}
}

// TakeImplied returns the event that the latest entry has told of beside its own. Its Kind is "" if there is none.
func (h *History) TakeImplied() (found Implied) {
	for _, p := range [...]*process{&h.life.process, &h.supervisor, &h.Storage.life.process} {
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
	return strings.HasSuffix(text, "leader election lost") || strings.Contains(text, lostLeaseOfK3s)
}

const lostLeaseOfK3s = ` msg="leaderelection lost for `

func isFailure(e *klog.Entry) bool {
	wording := findLifeWording(e.Message)
	return e.Severity == model.Fatal || (wording != nil && wording.stage == fails)
}

// isLastWords reports whether an entry without a header is one that a program prints as it ends.
func isLastWords(e *klog.Entry) bool {
	return e.Severity == model.Fatal || isExitText(e.Message) || mentionsLostElection(e.Message)
}

// isExitText also knows the small letter of releases before 1.14.
func isExitText(message string) bool {
	return klog.IsExitError(message) || strings.HasPrefix(message, "error: ")
}

// isExitError recognises the error that a component prints without a header as
// it exits. Other programs in a paste print such lines too.
func (h *History) isExitError(e *klog.Entry, at time.Time) bool {
	if e.File != "" || !isExitText(e.Message) {
		return false
	}
	life := h.ownerOf(e)
	return model.RoleOf(h.writer.named) != model.RoleOther || life.isStartingAt(at) || life.isPreparing(at) ||
		isStartError(e.Message) || e.Message == "Error: context deadline exceeded"
}

// MayEndStart reports whether a line that stands alone can only be the error of a program that did not start, or the last words of k3s.
func MayEndStart(line []byte) bool {
	return isStartError(string(line)) || bytes.Contains(line, []byte(lostLeaseOfK3s))
}

func (h *History) loseElection(at time.Time) model.Meaning {
	l := &h.life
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
		h.life.preamble, h.writer.hasAPIServer = preamble{}, h.Program() == model.APIServer
		return model.Meaning{}
	}
	if h.writer.announce(service, version) {
		h.life.past = past{}
	}
	h.Version, h.etcdFailed, h.writer.isAlone = strings.Clone(version), moment{}, false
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

// NoBlocksHint is what to tell a user whose logs have no block, and no other word of any request.
const NoBlocksHint = "kube-apiserver 1.31 and later prints Trace blocks only with -v=2 or --vmodule=trace=2, " +
	"but its audit log tells of slow requests too, so have that read as well; otherwise, no request was slow enough to be logged"
