package model

import "time"

// Coverage says what one source's log covers, whether or not anything in it was kept.
type Coverage struct {
	Server *Server
	// First and Last are the times of its first and last line that has one.
	First, Last time.Time
	// IsYearGuessed and IsZoneAssumed are set if nothing showed them.
	IsYearGuessed, IsZoneAssumed bool
}

// Gaps says what the logs of etcd show to be amiss with the input.
type Gaps struct {
	// Missing holds the members whose logs were not given.
	Missing []string
	Skews   []Skew
	// Clocks is set if some clock was off, and all ran steadily. A Replay that is given them first uses them from the start.
	Clocks []Clock
}

// Clock is by how much the clock of a log is ahead of the cluster's.
type Clock struct {
	Server *Server
	Ahead  time.Duration
}

// Skew is by how much the clock of a host is ahead of the others'.
type Skew struct {
	// Name is that of the member of etcd on it, or else of the API server.
	Name  string
	Ahead time.Duration
}
