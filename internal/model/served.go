package model

// Served is the little that is counted of every request, however fast. Pauses
// of a server and heavy clients show only in all its requests together.
type Served struct {
	Server *Server
	Source Source
	// Start is when the server received the request, and End when it wrote this line about it.
	Interval
	// User is "" in a request line. Neither string points into the log's text.
	User, Program string
	Status        int
	// IsComplete is false for a line about an earlier stage, such as the start of a watch.
	IsComplete bool
	IsStream   bool
	// IsWholeList is set for a list without a limit.
	IsWholeList bool
}
