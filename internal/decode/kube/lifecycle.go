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
	controllerManager      = "kube-controller-manager"
	cloudControllerManager = "cloud-controller-manager"
	scheduler              = "kube-scheduler"
)

// stage is a step in the life of a component.
type stage uint8

const (
	starts stage = iota + 1
	serves
	stops
	// closesPort is part of a clean stop, and also of the exit after a lost election.
	closesPort
	fails
	losesElection
)

// lifeWording is a way in which a message about a stage begins.
type lifeWording struct {
	text  string
	stage stage
	// service is the component that says it, if only one does.
	service string
}

var lifeWordings = []lifeWording{
	{"Version: v", starts, ""},
	{"Starting Kubernetes Scheduler", starts, scheduler},
	{"Kubelet version", starts, "kubelet"},
	{"Version info", starts, "kube-proxy"},
	{"Serving securely on ", serves, ""},
	{"Started kubelet", serves, ""},
	{"Shutting down kubernetes service endpoint reconciler", stops, ""},
	{"Requested to terminate", stops, ""},
	{"Stopped listening on ", closesPort, ""},
	{"command failed", fails, ""},
	{"PostStartHook \"", fails, ""},
	{"leaderelection lost", losesElection, ""},
	{"Leaderelection lost", losesElection, ""},
}

// bareStart is the whole message with which the controller manager starts since 1.27.
var bareStart = lifeWording{"Starting", starts, ""}

func findLifeWording[T scan.Text](message T) *lifeWording {
	if len(message) == 0 || !beginsLifeWording[message[0]] {
		return nil
	}
	for i := range lifeWordings {
		if text := lifeWordings[i].text; message[0] == text[0] && scan.HasPrefix(message, text) {
			return &lifeWordings[i]
		}
	}
	if string(message) == bareStart.text || scan.HasPrefix(message, `Starting" version=`) {
		return &bareStart
	}
	return nil
}

// MayTellOfLife is the quick test for an entry about a start or an end. The
// message may still have its opening quote.
func MayTellOfLife(message []byte) bool {
	if scan.HasPrefix(message, `"`) {
		message = message[1:]
	}
	return findLifeWording(message) != nil
}

var beginsLifeWording = func() (begins [256]bool) {
	for _, wording := range lifeWordings {
		begins[wording.text[0]] = true
	}
	return begins
}()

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
	switch {
	case wording.stage == losesElection, e.Severity >= model.Error && mentionsLostElection(summary(e)):
		return life.loseElection(at)
	case wording.stage == fails, e.Severity == model.Fatal, life.isExitError(e, at):
		return life.fail(summary(e), at)
	case wording.stage == starts:
		return h.start(e, wording, at)
	case wording.stage == serves:
		return life.beginToServe(at)
	case wording.stage == stops, wording.stage == closesPort && !life.renewalFailed.isWithin(exitDelay, at):
		return life.stop(at)
	}
	return model.Meaning{}
}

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

// beginToServe stands in for a start that the log did not announce, as that of 1.22 in JSON does not.
func (l *lifecycle) beginToServe(at time.Time) model.Meaning {
	var found model.Meaning
	if !l.isStarting && (at.Sub(l.launched).Abs() > longestStart || l.isEnding(at)) {
		l.launch(at)
		found.Kind, found.IsToldLate = model.ProcessStart, true
	}
	l.serve()
	return found
}

func (l *lifecycle) loseElection(at time.Time) model.Meaning {
	if l.failed.isWithin(longestExit, at) {
		return model.Meaning{}
	}
	l.failed, l.isStarting = momentOf(at), false
	found := model.Meaning{Kind: model.LeaderElectionLost}
	if l.renewalFailed.isWithin(exitDelay, at) {
		found.LeaseName = l.lostLease
	}
	return found
}

func (h *History) start(e *klog.Entry, wording *lifeWording, at time.Time) model.Meaning {
	version := announcedVersion(e)
	service := cmp.Or(wording.service, serviceOfFile(e.File))
	if version == "" || (wording == &bareStart && service == "") {
		return model.Meaning{}
	}
	// In k3s and MicroK8s one process holds all the components, and each announces itself.
	announcer := codeLine{e.File, e.Line}
	if announcer != h.life.announcer && version == h.Version && at.Sub(h.life.launched).Abs() <= longestStart && !h.life.isEnding(at) {
		return model.Meaning{}
	}
	h.Version, h.Service, h.etcdFailed = strings.Clone(version), service, moment{}
	h.life = lifecycle{announcer: codeLine{strings.Clone(e.File), e.Line}}
	h.life.launch(at)
	return model.Meaning{Kind: model.ProcessStart}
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
	case controllerManager, cloudControllerManager, scheduler:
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
