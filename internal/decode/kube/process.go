package kube

import (
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// process follows the life of the program that writes a log, so that each start
// and each end is told once, however many lines it takes.
type process struct {
	// launched is the time of the latest start, and isStarting is set until the program serves.
	launched   time.Time
	isStarting bool
	hasServed  bool
	// stopped and failed are the times of the latest clean stop and of the latest stop on an error.
	stopped, failed moment
	preamble        preamble
	past
	// implied is set for a moment, when one line has told of two things.
	implied Implied
}

// past is what outlasts a start.
type past struct {
	// hasRun is set once the log has shown a life that the next start cannot be part of.
	hasRun bool
	// firstClock and clock are those of the log's first and latest line. Only their difference
	// has a meaning, so it holds while year and zone are still being found out.
	firstClock, clock time.Duration
	hasLines          bool
	id                int64
	// isReplaced is set if the process ID has changed since the latest start.
	isReplaced bool
}

// preamble is the first of the lines that a program prints before it announces its start.
type preamble struct {
	moment
	clock   time.Duration
	message string
}

// Implied is an event that has no line of its own.
type Implied struct {
	model.Meaning
	// Message and Time are set if they are not those of the entry that implies it.
	Message string
	Time    time.Time
}

// moment is a time that may be missing. A zero time is that of a line which shows none.
type moment struct {
	at    time.Time
	isSet bool
}

func momentOf(at time.Time) moment { return moment{at, true} }

func (m moment) isWithin(limit time.Duration, of time.Time) bool {
	return m.isSet && of.Sub(m.at).Abs() <= limit
}

// These bound what a log that lacks some lines can be taken to say.
const (
	longestStart = 5 * time.Minute
	longestStop  = 3 * time.Minute
	// longestExit is how far apart two lines about one fatal error can be.
	longestExit = time.Second
	// firstWords is how long a program may log before the first line that is known as part of a start.
	firstWords = 10 * time.Second
)

// see takes every line of the program. id is 0 if the line shows no process ID.
func (p *past) see(clock time.Duration, id int64) {
	if !p.hasLines {
		p.hasLines, p.firstClock, p.id = true, clock, id
	}
	p.clock = clock
	if id != p.id && id != 0 {
		// What follows process 1 of a container is its child, as under OpenShift's launcher.
		p.isReplaced, p.id = p.isReplaced || p.id > 1, id
	}
}

// prepare takes a line of the preamble.
func (p *process) prepare(message string, at time.Time) {
	if !p.isPreparing(at) && (!p.isStartingAt(at) || p.isReplaced) {
		p.preamble = preamble{momentOf(at), p.clock, strings.Clone(message)}
	}
}

func (p *process) isPreparing(at time.Time) bool { return p.preamble.isWithin(longestStart, at) }

// start takes the line that announces a start, or one that stands in for it.
func (p *process) start(at time.Time, isToldLate bool) model.Meaning {
	began := p.clock - firstWords
	if p.isPreparing(at) {
		began = p.preamble.clock - firstWords
	} else if isToldLate {
		began = p.clock - longestStart
	}
	isRestart := p.hasRun || p.isReplaced || (p.hasLines && p.firstClock < began)
	*p = process{launched: at, isStarting: true, past: p.past}
	p.hasRun, p.isReplaced = true, false
	return model.Meaning{Kind: model.ProcessStart, IsRestart: isRestart, IsToldLate: isToldLate}
}

// serve takes a line that says that a port is open. It stands in for a start that the log did not announce.
func (p *process) serve(at time.Time) model.Meaning {
	serving := model.Meaning{Kind: model.ProcessServing}
	switch {
	case p.isStarting && !p.isReplaced:
		p.isStarting, p.hasServed = false, true
		return serving
	case p.stopped.isWithin(longestStop, at) && !p.launched.IsZero() && !p.hasServed && !p.isReplaced && !p.preamble.isSet:
		return model.Meaning{} // It was told to stop while it started.
	case p.isLaunchedLately(at) && !p.isPreparing(at):
		return model.Meaning{} // Another port, or another component of the process.
	}
	found := p.start(at, true)
	p.isStarting, p.hasServed, p.implied.Meaning = false, true, serving
	return found
}

// isLaunchedLately reports whether a line of a start belongs to the one that has been told.
func (p *process) isLaunchedLately(at time.Time) bool {
	return p.hasRun && !p.isReplaced && at.Sub(p.launched).Abs() <= longestStart && !p.stopped.isSet && !p.failed.isSet
}

// beginsInStart reports whether the log may have begun in the middle of a start that still lasts.
func (p *process) beginsInStart() bool {
	return !p.hasRun && !p.preamble.isSet && p.clock-p.firstClock <= longestStart
}

func (p *process) isStartingAt(at time.Time) bool {
	return p.isStarting && at.Sub(p.launched).Abs() <= longestStart
}

func (p *process) isEnding(at time.Time) bool {
	return p.stopped.isWithin(longestStop, at) || p.failed.isWithin(longestExit, at)
}

// stop takes a line of a clean stop.
func (p *process) stop(at time.Time, isToldLate bool) model.Meaning {
	if p.isEnding(at) {
		return model.Meaning{}
	}
	p.end(&p.stopped, at)
	return model.Meaning{Kind: model.ProcessStop, IsToldLate: isToldLate}
}

func (p *process) end(how *moment, at time.Time) {
	*how, p.isStarting, p.preamble, p.hasRun, p.isReplaced = momentOf(at), false, preamble{}, true, false
}

// hasJustFailed reports whether an error at that time is a further line about the end that has been told.
func (p *process) hasJustFailed(at time.Time) bool {
	return p.failed.isWithin(longestExit, at) && !p.preamble.isSet && !p.isReplaced
}

// fail takes the error that ends the program.
func (p *process) fail(err string, at time.Time) model.Meaning {
	switch {
	case containsAny(err, wordsOfCleanStop), p.stopped.isWithin(longestStop, at) && !p.preamble.isSet && containsAny(err, errorsOfClosing):
		return p.stop(at, true)
	case p.hasJustFailed(at):
		return model.Meaning{}
	case p.isPreparing(at):
		first := p.preamble
		start := p.start(at, true)
		p.implied = Implied{start, first.message, first.at}
	}
	found := model.Meaning{Kind: model.ProcessStop, ErrorType: classifyError(err), IsFailedStart: p.isStartingAt(at) || isStartError(err)}
	p.end(&p.failed, at)
	return found
}

// wordsOfCleanStop are errors with which a program ends only when it was told to.
var wordsOfCleanStop = []string{"finished without leader elect"}

// errorsOfClosing follow from a stop that is under way.
var errorsOfClosing = []string{"PostStartHook ", "context canceled", "use of closed network connection", "Server closed", "server closed", "server stopped"}

// startErrors can only end a start. The hooks run after the server has opened
// its port, and flags are read before it has said anything.
var startErrors = []string{
	"PostStartHook ", "Error creating leases", "Unable to create storage backend", "error creating storage factory",
	"failed to create listener", "bind: address already in use", "unknown flag: ", `invalid argument "`,
	"flag provided but not defined", "flag needs an argument", "unknown shorthand flag", "failed to verify flags",
	"error while parsing encryption provider configuration", "unable to load configmap based request-header-client-ca-file",
	"rror building controller", "rror starting controllers", "Failed to start cAdvisor", "failed to run Kubelet", "failed to load kubelet config", "failed to load Kubelet config",
	"starting kubernetes: ", "preparing server: ", "Failed to start ContainerManager", "discovery failed",
	"-admission-plugins plugin ", "is a required flag", "--etcd-servers must be specified", "Unable to perform initial ", "loading audit policy file",
	"unable to load client CA file", "unable to load server certificate", "delegated authentication kubeconfig", "command failed: open ", "command failed: stat ",
	"open /etc/kubernetes/", "stat /etc/kubernetes/", "bootstrap data",
	"ailed to create server", "erver failed to start", "Failed waiting for static pods to sync", "Cloud provider could not be initialized",
}

func isStartError(err string) bool { return containsAny(err, startErrors) }
