package model

// IncidentUpdate is an incident in words, as it stood when it opened or closed. Unlike an Incident, it never changes.
type IncidentUpdate struct {
	// CausedBy and MergedInto may be zero.
	ID, CausedBy, MergedInto TraceID
	// ControlPlane stands for all servers of its cluster.
	ControlPlane *Server
	Problem      ProblemID
	Harm         Harm
	Interval
	Count               int
	IsClosed, IsOngoing bool

	Title, Next              string
	Names, Servers, Evidence []string

	// These are set only if it IsClosed. Effects has those of its effects too, and none of them has any.
	Slowest, Clues []Clue
	Effects        []*IncidentUpdate
}
