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

	// KnownAt is the log's time from which on no later request could change it, or this word on it.
	KnownAt Instant
	// IsLasting is set for a stall as far as it has come. A later one Replaces it, or several such.
	IsLasting bool
	Replaces  []*Stall

	// Member is set by a Timeline.
	Member *Member
}
