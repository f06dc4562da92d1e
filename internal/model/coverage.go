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
}

// Skew is by how much the clock of a host is ahead of the others'.
type Skew struct {
	// Name is that of the member of etcd on it, or else of the API server.
	Name  string
	Ahead time.Duration
}
