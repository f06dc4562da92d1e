package model

import "time"

// RequestsRefused is the event name of the record that stands for Refusals.
const RequestsRefused EventKind = "apiserver.request.refusals"

// GrowthInterval is how often Traffic tells again of a pause or a heavy client that goes on.
const GrowthInterval = 3 * time.Second

// Traffic is what only the reader of a log can know, since it shows in the fast requests.
type Traffic struct {
	// A pause or a client that comes again with the same server and start has grown.
	Pauses       []Pause
	HeavyClients []HeavyClient
	Refusals     []Refusals
}
