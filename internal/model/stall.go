package model

// Stall is a stretch in which storage held up several requests of one server.
// It becomes a trace of one span.
type Stall struct {
	Server *Server
	Ref    Ref
	Interval
	// Requests is how many it held up. Links and Leases name the first of them.
	Requests int
	Links    []Ref
	Leases   []string

	Reason Reason
	// Work or Client is the evidence for the reason, unless that is unknown.
	Work   *Work
	Client *HeavyClient
}

// Reason says why storage stalled.
type Reason string

// The reasons for a stall.
const (
	ReasonDisk            Reason = "disk"
	ReasonDefragmentation Reason = "defragmentation"
	ReasonElection        Reason = "election"
	ReasonLoad            Reason = "load"
	ReasonUnknown         Reason = "unknown"
)
