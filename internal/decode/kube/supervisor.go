package kube

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

// supervisorWordings are those of k3s, RKE2 and k0s themselves.
var supervisorWordings = []lifeWording{
	{"Starting k3s v", starts, model.K3s},
	{"Starting rke2 v", starts, model.RKE2},
	{"Starting k3s agent v", starts, model.K3sAgent},
	{"Starting rke2 agent v", starts, model.RKE2Agent},
	{"using api address: ", starts, model.K0s},
	{"k3s is up and running", serves, model.K3s},
	{"rke2 is up and running", serves, model.RKE2},
	{"k3s agent is up and running", serves, ""},
	{"rke2 agent is up and running", serves, ""},
	{"Creating network reconcilers", serves, ""}, // k0s says so once its API server is ready.
	{"Controller has started", serves, ""},
	{"Shutting down k0s: ", stops, ""},
	{"Shutting down k0s controller", stops, model.K0s},
	{"Shutting down k0s worker", stops, model.K0sWorker},
	{"Shutdown request received", stops, ""},
	{"Starting temporary etcd", prepares, ""},
}

// supervisorMarks show whose a line of logrus is, in a log that has no name. containerd
// and many others use the same logger, and mention only the supervisor's folders.
var supervisorMarks = []struct{ text, program string }{
	{"for rke2", model.RKE2},
	{"/v1-rke2/", model.RKE2},
	{"rancher/rke2/server/", model.RKE2},
	{":9345", model.RKE2},
	{"Pod for etcd not synced ", model.RKE2},
	{"Pod for kube-apiserver not synced ", model.RKE2},
	{"for k3s", model.K3s},
	{"/v1-k3s/", model.K3s},
	{"rancher/k3s/server/", model.K3s},
	{"starting kubernetes: ", model.K3s},
	{"Running kube-apiserver --", model.K3s},
	// RKE2 is built on k3s, and says these too. An excerpt may have nothing else.
	{"Failed to test data store connection: ", model.K3s},
	{"Failed to test etcd connection: ", model.K3s},
	{"Waiting to retrieve agent configuration; ", model.K3s},
	{"failed to get CA certs: ", model.K3s},
	{"bootstrap data already found", model.K3s},
	{"Failed to connect to proxy", model.K3s},
	{"failed to find Session for client ", model.K3s},
	{"/cacerts is not trusted", model.K3s},
	{"Waiting to retrieve kube-proxy configuration; ", model.K3s},
	{"Waiting for etcd server to become available", model.K3s},
	{"Waiting for API server to become available", model.K3s},
	{"newer than datastore", model.K3s},
	{"Waiting for control-plane node ", model.K3s},
	{"Waiting for master node ", model.K3s},
	{"Waiting for other members to finish joining etcd cluster", model.K3s},
	{"CA cert validation failed", model.K3s},
	{"runtime core not ready", model.K3s},
	{": apiserver not ready", model.K3s},
	{"/var/lib/k0s/pki/", model.K0s},
}

// IsSupervisors reports whether a line of logrus is from k3s, RKE2 or k0s. It does not allocate.
func (h *History) IsSupervisors(message []byte) bool {
	w := &h.writer
	if wording := findWording(supervisorWordings, message); wording != nil && wording.program != "" && (w.supervisor != "" || !w.isSettled()) {
		w.supervisor = wording.program
	}
	for i := 0; i < len(supervisorMarks) && w.supervisor == "" && w.named == ""; i++ {
		if bytes.Contains(message, []byte(supervisorMarks[i].text)) {
			w.supervisor = supervisorMarks[i].program
		}
	}
	return w.supervisor != ""
}

// MayTellOfSupervisor is MayTellOfLife for a line of k3s, RKE2 or k0s.
func MayTellOfSupervisor(message []byte) bool { return findWording(supervisorWordings, message) != nil }

// SeeSupervisor takes every line of k3s, RKE2 or k0s that has a time.
func (h *History) SeeSupervisor(at time.Time) { h.supervisor.see(time.Duration(at.UnixNano()), 0) }

func (h *History) supervisorMeaning(e *klog.Entry, at time.Time) model.Meaning {
	life, wording := &h.supervisor, cmp.Or(findWording(supervisorWordings, e.Message), &lifeWording{})
	// A signal cancels the context, and older releases end with that as their error.
	isSignal := strings.HasSuffix(strings.TrimSuffix(e.Message, `"`), "context canceled")
	switch isGrave := e.Severity == model.Fatal || (wording.stage == stops && e.Severity == model.Error); {
	case isGrave && strings.HasPrefix(e.Message, "leaderelection lost"):
		return h.loseElection(at)
	case isGrave && life.isEnding(at) && !life.preamble.isSet:
	case isGrave && !isSignal:
		if wording.stage == stops {
			life.stopped = momentOf(at) // It takes its time to end, and then logs a fatal line.
		}
		return life.fail(summary(e), at)
	case isGrave, wording.stage == stops:
		return life.stop(at, false)
	case wording.stage == starts:
		h.life.isReplaced, h.Storage.life.isReplaced, h.writer.isAlone = h.life.hasLines, h.Storage.life.hasRun, true
		return life.start(at, false)
	case wording.stage == serves:
		return life.serve(at)
	case wording.stage == prepares:
		h.Storage.life.isTemporary = true
	}
	return model.Meaning{}
}

// What systemd says of a unit, after the unit's name or before its description.
const (
	unitExited   = "ain process exited, code="
	unitTimedOut = "start operation timed out"
	unitFailed   = "Failed with result '"
	unitRestarts = "Scheduled restart job"
)

// MayTellOfUnit is the quick test for a line of systemd, or of another program that says how one has ended.
func MayTellOfUnit(text []byte) bool {
	for _, part := range [...]string{unitExited, unitTimedOut, unitFailed, unitRestarts} {
		if bytes.Contains(text, []byte(part)) {
			return true
		}
	}
	return envelope.IsExitNotice(text) || scan.HasPrefix(text, "Start") || scan.HasPrefix(text, "Stopping ")
}

// unitMeaning returns what systemd adds to the program's own words.
func (h *History) unitMeaning(e *klog.Entry, at time.Time) model.Meaning {
	for agent, names := range agentUnits {
		if containsAny(e.Message, names) {
			h.writer.supervisor = agent
		}
	}
	life, text := h.ownerOf(e), e.Message
	hasEnded := life.stopped.isSet || life.failed.isSet
	switch {
	case strings.Contains(text, unitRestarts):
		life.hasRun = true
	case strings.HasPrefix(text, "Start"):
		// Some units count as started only once they serve.
		if hasEnded || strings.HasPrefix(text, "Starting ") || !life.hasLines {
			life.preamble, life.isStarting = preamble{momentOf(at), life.clock, strings.Clone(text)}, false
		}
	case strings.HasPrefix(text, "Stopping "), containsAny(text, cleanExits):
		return life.stop(at, false)
	case hasEnded && !life.preamble.isSet:
	case h.life.failed.isWithin(exitDelay, at) && life != &h.life.process && !h.life.failed.at.Before(life.launched):
		life.end(&life.failed, at) // A component has ended the process, and has said why.
	default:
		found := life.fail(text, at)
		if found.Kind != "" {
			e.Severity = model.Error
		}
		if strings.Contains(text, unitTimedOut) {
			found.ErrorType, found.IsFailedStart = model.ErrTimeout, true
		}
		return found
	}
	return model.Meaning{}
}

// cleanExits are how systemd, k0s and Docker Compose say that a program has ended without an error, or at a signal to stop.
var cleanExits = []string{
	"code=exited, status=0/", "code=killed, status=15/", "exit status 0", "signal: terminated", "exited with code: 0", "exited with code 0", "exited with code 143",
}

// agentUnits tells an agent from a server, whose lines have the same tag.
var agentUnits = map[string][]string{
	model.K3sAgent:  {"k3s-agent.service", "k3s-node.service"},
	model.RKE2Agent: {"rke2-agent.service", "v2 (agent)"},
	model.K0sWorker: {"k0sworker.service"},
}
