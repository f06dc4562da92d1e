package problem

import "github.com/klogtrace/klogtrace/internal/model"

// Sign is a message that shows a problem. An event must meet all the fields that are set.
//
// Info lines, and the warnings of Kubernetes, are too many to be searched. One of
// them is read only if it is an event anyway, or if some sign has its beginning.
type Sign struct {
	From Writer
	// Begins is the beginning of the message.
	Begins string
	// Has holds texts that must all occur in the message, its error or its fields. Of Any, one must.
	Has, Any []string

	Event   model.EventKind
	Outcome model.Outcome
	Errors  []model.ErrorType
	// When is for what the decoder has worked out, and no text shows.
	When func(*model.Event) bool

	// Subject finds the thing at fault. The first that finds anything counts.
	Subject []Capture
}

// Writer says whose log a sign must be in.
type Writer uint8

// The writers.
const (
	Anyone Writer = iota
	// Storage is etcd or kine.
	Storage
	// Kubernetes is any other program.
	Kubernetes
)

// Capture finds a name in an event: the value of a Field, or the text from After up to Until.
type Capture struct{ Field, After, Until string }

// Common captures.
var (
	dialedAddress = []Capture{{After: "dial tcp ", Until: ": "}, {After: "dial unix ", Until: ": "}, {After: "://", Until: "/"}}
	calledHost    = []Capture{{After: "://", Until: "/"}}
)

// The errors of a connection that could not be made, and of one that also may have been made.
var (
	noConnection = []model.ErrorType{
		model.ErrConnectionRefused, model.ErrUnreachable, model.ErrDNS, model.ErrNoEndpoints, model.ErrServiceNotFound,
	}
	noAnswer = append([]model.ErrorType{model.ErrTimeout, model.ErrConnectionClosed, model.ErrNoLeader}, noConnection...)
)
