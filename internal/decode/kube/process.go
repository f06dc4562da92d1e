package kube

import (
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// process follows the life of the program that writes a log, so that each start
// and each end is told once, however many lines it takes.
type process struct {
	// launched is the time of the latest start, and isStarting is set until the program serves.
	launched   time.Time
	isStarting bool
	// stopped and failed are the times of the latest clean stop and of the latest stop on an error.
	stopped, failed moment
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
)

func (p *process) launch(at time.Time) { *p = process{launched: at, isStarting: true} }

func (p *process) serve() { p.isStarting = false }

func (p *process) isStartingAt(at time.Time) bool {
	return p.isStarting && at.Sub(p.launched).Abs() <= longestStart
}

func (p *process) isEnding(at time.Time) bool {
	return p.stopped.isWithin(longestStop, at) || p.failed.isWithin(longestExit, at)
}

// stop takes a line of a clean stop.
func (p *process) stop(at time.Time) model.Meaning {
	if p.isEnding(at) {
		return model.Meaning{}
	}
	p.stopped, p.isStarting = momentOf(at), false
	return model.Meaning{Kind: model.ProcessStop}
}

// fail takes the error that ends the program.
func (p *process) fail(err string, at time.Time) model.Meaning {
	if p.failed.isWithin(longestExit, at) {
		return model.Meaning{}
	}
	found := model.Meaning{Kind: model.ProcessStop, ErrorType: classifyError(err), IsFailedStart: p.isStartingAt(at) || isStartError(err)}
	p.failed, p.isStarting = momentOf(at), false
	return found
}

// startErrors can only end a start. The hooks run after the server has opened
// its port, and flags are read before it has said anything.
var startErrors = []string{
	"PostStartHook ", "Error creating leases", "Unable to create storage backend", "error creating storage factory",
	"failed to create listener", "bind: address already in use", "unknown flag: ", `invalid argument "`,
	"error while parsing encryption provider configuration",
}

func isStartError(err string) bool { return containsAny(err, startErrors) }
