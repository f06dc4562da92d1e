package envelope

import (
	"bytes"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

// Most prefixes are found by the log text behind them. These show by their own
// form, so they are also found before the last words of a program that never used klog.

// evidentPrefixLen returns the length of such a prefix, or 0.
func evidentPrefixLen(raw []byte) int {
	if n := syslogPrefixLen(raw); n > 0 {
		return n
	}
	word, rest, _ := bytes.Cut(raw[:min(len(raw), maxPrefixLen)], []byte(" "))
	if bar := bytes.TrimLeft(rest, " "); scan.HasPrefix(bar, "| ") && isComposeName(word) {
		return len(word) + 1 + len(rest) - len(bar) + len("| ")
	}
	if scan.HasPrefix(rest, composeExit) && isComposeName(word) {
		return len(word) + 1
	}
	isPod := scan.HasPrefix(word, "[pod/") && scan.HasSuffix(word, "]")
	if !isPod && !scan.HasPrefix(rest, "Error: ") && !scan.HasPrefix(rest, "flag provided but ") && !scan.HasPrefix(rest, "panic: ") && !scan.HasPrefix(rest, `time="`) {
		return 0
	}
	if _, n := scan.ReadDateTime(word); len(rest) > 0 && (isPod || (n > 0 && n == len(word))) {
		return len(word) + 1
	}
	return 0
}

// isComposeName recognises SERVICE-1 and PROJECT_SERVICE_1, and a container that was named after its program.
func isComposeName(word []byte) bool {
	bare := bytes.TrimRight(word, "0123456789")
	isNumbered := len(bare) < len(word) && (scan.HasSuffix(bare, "-") || scan.HasSuffix(bare, "_"))
	return (isNumbered && scan.IsLetter(word[0])) || programs[string(word)] != ""
}

// syslogClock returns the "Jan _2 15:04:05" that a line begins with, or nil.
func syslogClock(raw []byte) []byte {
	const n = len(time.Stamp)
	if len(raw) <= n || raw[3] != ' ' || raw[6] != ' ' || raw[9] != ':' || raw[12] != ':' || !scan.IsLetter(raw[0]) || !scan.IsDigit(raw[5]) {
		return nil
	}
	return raw[:n]
}

// syslogPrefixLen reads "TIME HOST TAG[PID]: ", where the PID may be missing.
func syslogPrefixLen(raw []byte) int {
	head := raw[:min(len(raw), maxPrefixLen)]
	n := len(syslogClock(head))
	isClock := n > 0
	if !isClock {
		if _, n = scan.ReadDateTime(head); n == 0 {
			return 0
		}
	}
	_, rest, _ := bytes.Cut(head[n:], []byte(" "))
	host, rest, _ := bytes.Cut(rest, []byte(" "))
	tag, rest, _ := bytes.Cut(rest, []byte(" "))
	// After a whole date, any program may print a level and a word with a colon.
	isTag := scan.HasSuffix(tag, "]:") || (scan.HasSuffix(tag, ":") && (isClock || programs[string(tag[:len(tag)-1])] != ""))
	if len(host) == 0 || !isTag || !scan.IsLetter(tag[0]) || isNoise(host) {
		return 0
	}
	return len(head) - len(rest)
}

// tags holds one tag for each program, so that all its lines and those about it have one source.
var tags = func() map[string][]byte {
	byName := map[string][]byte{}
	for name, program := range programs {
		// An agent is the same command as its server, and logs under that name.
		program = strings.TrimSuffix(strings.TrimSuffix(program, "-agent"), "-worker")
		if model.RoleOf(program) != model.RoleOther || program == model.Kubelite {
			byName[name] = []byte(program)
		}
	}
	return byName
}()

// descriptions are those of the usual units. Before version 252, systemd does not print the name of one that it starts or stops.
var descriptions = []struct{ text, name string }{
	{"Lightweight Kubernetes", model.K3s},
	{"Rancher Kubernetes Engine v2", model.RKE2},
	{"Kubernetes API Server", model.APIServer},
	{"Kubernetes Controller Manager", model.ControllerManager},
	{"Kubernetes Scheduler", model.Scheduler},
	{"Kubernetes Kubelet", model.Kubelet},
	{"Kubernetes Kube Proxy", model.Proxy},
	{"Etcd Server", model.Etcd},
}

// tagOf returns the tag under which a line counts. What systemd says about a known program counts under that program's.
func tagOf(tag, text []byte) (_ []byte, isAboutProcess bool) {
	if string(tag) != "systemd" {
		if known := tags[string(bytes.TrimPrefix(bytes.TrimSuffix(tag, []byte(".service")), []byte("snap.")))]; known != nil {
			return known, false
		}
		return tag, false
	}
	for _, verb := range [...]string{"Starting ", "Started ", "Stopping ", "Stopped ", "Failed to start ", "Service for snap application ", "snap."} {
		text = bytes.TrimPrefix(text, []byte(verb))
	}
	for _, known := range descriptions {
		if scan.HasPrefix(text, known.text) {
			return tags[known.name], true
		}
	}
	unit, rest, _ := bytes.Cut(text, []byte(" "))
	name, isService := bytes.CutSuffix(bytes.TrimRight(unit, ":."), []byte(".service"))
	// "etcd backup" describes another unit than "etcd - highly-available key value store" does.
	isWholeName := isService || len(rest) == 0 || scan.HasSuffix(unit, ":") || scan.HasPrefix(rest, "- ") ||
		scan.HasPrefix(rest, "service.") || scan.HasPrefix(rest, "key-value store")
	if known := tags[string(name)]; known != nil && isWholeName {
		return known, true
	}
	return tag, false
}

// setTag takes the name under which a program logs to the journal. One that is not
// known says nothing of klog lines, since it may be that of a script or a container.
func (o *Origin) setTag(tag string) {
	o.Writer = programOfName(tag)
	if o.Component = componentIn(tag); o.Writer != "" && o.Writer != o.Component {
		o.Component = ""
	}
	o.HasUnknownTag = o.Writer == "" && o.Component == ""
}
