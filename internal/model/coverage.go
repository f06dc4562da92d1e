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
