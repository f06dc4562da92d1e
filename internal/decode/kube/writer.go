package kube

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/model"
)

// writer is what is known of the program that writes a log's klog lines.
type writer struct {
	// named is the program that the path or the wrapper names, or "".
	named string
	// supervisor is k3s or one of its kind, if the log is that of one.
	supervisor string
	// isAlone is set from a supervisor's start to that of a component. Until then a client of etcd is its own.
	isAlone bool
	// shown is the latest program other than the API server that a line has shown.
	// isAnnounced is set if that was its start.
	shown       string
	isAnnounced bool
	// hasAPIServer is set by a line that only kube-apiserver prints, and servesAPI by one of the library that it is built on.
	hasAPIServer, servesAPI bool
	// ofLine is the program that the latest line has shown, or "".
	ofLine string
}

// Introduce says which program the log's path or wrapper names. It may be "".
func (h *History) Introduce(program string) {
	h.writer.named = program
	if isSupervisor(program) {
		h.writer.supervisor = cmp.Or(h.writer.supervisor, program)
	}
}

func isSupervisor(program string) bool {
	switch program {
	case model.K3s, model.RKE2, model.K0s, model.K3sAgent, model.RKE2Agent, model.K0sWorker:
		return true
	}
	return false
}

// holdsAll reports whether one process holds all the components. RKE2 and k0s run them as processes of their own.
func (w *writer) holdsAll() bool {
	return w.named == model.Kubelite || w.supervisor == model.K3s || w.supervisor == model.K3sAgent
}

// isSettled reports whether no line can change what the name says. minikube quotes the logs of all components in its own.
func (w *writer) isSettled() bool {
	return w.named == model.Minikube || (model.RoleOf(w.named) != model.RoleOther && w.named != model.Etcd && !w.holdsAll())
}

// Program returns the program of the lines that show none, as far as the log has shown it.
func (h *History) Program() string {
	switch w := &h.writer; {
	case w.supervisor == model.K3sAgent:
		return model.Kubelet
	case w.holdsAll(), w.hasAPIServer:
		return model.APIServer
	case w.supervisor != "":
		return w.supervisor
	case w.named != "":
		return w.named
	case w.shown != "" && (w.isAnnounced || !w.servesAPI || model.RoleOf(w.shown) == model.RoleOther):
		return w.shown
	}
	return model.APIServer
}

// IsProgramKnown reports whether Program is more than a default, or a name that means nothing to klogtrace.
func (h *History) IsProgramKnown() bool {
	w := &h.writer
	return w.isSettled() || w.holdsAll() || w.hasAPIServer || (w.named == "" && w.shown != "" && w.shown != aggregatedServer)
}

// SeeWriter takes the source file and the text of every entry's first line. It does not allocate.
func (h *History) SeeWriter(file, text []byte) {
	w := &h.writer
	if w.ofLine = ""; w.isSettled() {
		return
	}
	for _, sign := range writerSigns[string(file[bytes.LastIndexByte(file, '/')+1:])] {
		if bytes.Contains(text, sign.text) {
			w.note(sign.program)
			return
		}
	}
}

// SeeUsage takes a line that is no entry. A program that ends on a wrong flag logs nothing, so only its help says which it is.
func (h *History) SeeUsage(text []byte) {
	name, isUsage := bytes.CutSuffix(bytes.TrimSpace(text), []byte(" [flags]"))
	if isUsage && model.RoleOf(string(name)) != model.RoleOther && !h.writer.isSettled() {
		h.writer.note(string(name))
	}
}

func (w *writer) note(program string) {
	switch {
	case program == apiLibrary:
		w.servesAPI = true
	case program == model.APIServer:
		w.hasAPIServer = true
	case model.RoleOf(program) != model.RoleOther:
		w.ofLine = program
		if !w.isAnnounced {
			w.shown = program
		}
	case w.shown == "", w.shown == aggregatedServer:
		w.shown = program
	}
}

// announce takes a start, and reports whether it is that of another program than before, as in a paste of several logs.
// program is "" if the line does not say whose it is.
func (w *writer) announce(program, version string) (isAnother bool) {
	if strings.Contains(version, "+k3s") && w.supervisor == "" && !w.isSettled() {
		w.supervisor = model.K3s
	}
	if w.named != "" || w.holdsAll() {
		return false
	}
	isAnother = (w.isAnnounced && program != w.shown) || (program != "" && w.hasAPIServer)
	switch {
	case program != "":
		*w = writer{shown: program, isAnnounced: true, supervisor: w.supervisor}
	case w.isAnnounced:
		w.shown, w.isAnnounced = "", false
	}
	return isAnother
}

// ProgramOf returns the program that wrote an entry with that meaning.
func (h *History) ProgramOf(e *klog.Entry, meaning *model.Meaning) string {
	w := &h.writer
	isLife := meaning.Kind == model.ProcessStart || meaning.Kind == model.ProcessServing || meaning.Kind == model.ProcessStop
	switch {
	case h.ownerOf(e) == &h.supervisor, w.isAlone && h.supervisor.isStarting && strings.HasSuffix(e.File, "retry_interceptor.go"):
		return w.supervisor
	case h.ownerOf(e) == &h.Storage.life.process:
		return cmp.Or(string(h.Storage.life.program), w.named)
	case w.named != "" && !w.holdsAll() && !w.hasAPIServer, isLife:
		return h.Program()
	}
	switch meaning.LeaseName {
	case model.ControllerManager, model.CloudControllerManager, model.Scheduler:
		return strings.Clone(meaning.LeaseName)
	}
	if w.isAnnounced {
		return h.Program()
	}
	return cmp.Or(w.ofLine, h.Program())
}

// ownerOf returns the process that an entry is from or about. One without a header is the outermost program's.
func (h *History) ownerOf(e *klog.Entry) *process {
	w := &h.writer
	switch {
	case w.holdsAll() && w.supervisor != "" && w.ofLine != "" && isFailure(e):
		return &h.supervisor // It is not the API server that has ended k3s.
	case e.File != "" && e.Logger == klog.Klog, e.Logger == klog.Klog && !isLastWords(e):
	case w.supervisor != "":
		return &h.supervisor
	case w.named == model.Etcd, w.named == model.Kine, w.named == "" && h.Storage.life.program != "" && !h.life.hasLines:
		return &h.Storage.life.process
	}
	return &h.life.process
}

// Shown returns what the lines have shown of their writer, or "". Recall takes it back after a restart of the reader.
func (h *History) Shown() string {
	if w := &h.writer; w.supervisor != "" || w.isSettled() || !h.IsProgramKnown() {
		return w.supervisor
	}
	return h.Program()
}

// Recall is the reverse of Shown.
func (h *History) Recall(shown string) {
	switch {
	case isSupervisor(shown):
		h.writer.supervisor = shown
	case shown == model.APIServer:
		h.writer.hasAPIServer = true
	case shown != "":
		h.writer.shown, h.writer.isAnnounced = shown, true
	}
}
