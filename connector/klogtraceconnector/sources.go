package klogtraceconnector

import (
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/refusal"
	"github.com/klogtrace/klogtrace/internal/traffic"
)

// source is the state of the records with one resource and one set of stream attributes.
type source struct {
	decoder *stream.Decoder
	traffic traffic.Reporter
	// silentFrom is when it began to be silent. After a refusal that lies ahead, since the sender waits to retry.
	silentFrom time.Time
	// latest is the fingerprint of the part that was decoded last.
	latest uint64
	// awaited holds those of the parts that were decoded and then refused, and so will come again.
	awaited []uint64
}

// maxAwaited is how many refused parts of one source are known when they come again.
const maxAwaited = 16

// hasDecoded reports whether a part is a retry. One that we refused is sure to
// come again. Any other may have been refused by another pipeline of its sender.
func (s *source) hasDecoded(p *part) bool {
	return slices.Contains(s.awaited, p.fingerprint) || (p.isDistinctive && p.fingerprint == s.latest)
}

// noteAnswer takes what the sender of a part was told.
func (s *source) noteAnswer(p *part, isRefused bool) {
	s.silentFrom = time.Now()
	if !isRefused {
		s.awaited = slices.DeleteFunc(s.awaited, func(fingerprint uint64) bool { return fingerprint == p.fingerprint })
		return
	}
	s.silentFrom = s.silentFrom.Add(refusal.RetryWithin)
	if p.isDecoded {
		s.awaited = append(s.awaited[max(0, len(s.awaited)+1-maxAwaited):], p.fingerprint)
	}
}
