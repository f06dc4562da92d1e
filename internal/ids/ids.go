// Package ids makes the IDs of traces, spans and log records. Users store them
// and compare them across releases, so nothing here may change what it returns.
package ids

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"
	"github.com/google/uuid"

	"github.com/klogtrace/klogtrace/internal/model"
)

// Hash returns a stable hash of text that is never zero.
func Hash(text string) (sum [16]byte) {
	var second xxhash.Digest
	second.ResetWithSeed(1)
	_, _ = second.WriteString(text) // It cannot fail.
	binary.BigEndian.PutUint64(sum[:8], max(1, xxhash.Sum64String(text)))
	binary.BigEndian.PutUint64(sum[8:], second.Sum64())
	return sum
}

// Spans makes the span IDs of one trace.
type Spans uint64

// SpansOf returns the maker for the trace that the text identifies, such as a block's first line.
func SpansOf(identity string) Spans { return Spans(xxhash.Sum64String(identity)) }

// At returns the ID of the item at that place, counted in printed order.
func (s Spans) At(place int) (id model.SpanID) {
	var input [16]byte
	binary.BigEndian.PutUint64(input[:8], uint64(s))
	binary.BigEndian.PutUint64(input[8:], uint64(max(0, place)))
	binary.BigEndian.PutUint64(id[:], max(1, xxhash.Sum64(input[:])))
	return id
}

// OfAuditID returns the bytes of an audit ID that is a UUID in its usual form, or else no ID.
func OfAuditID(auditID string) model.TraceID {
	const usualLen = len("00000000-0000-0000-0000-000000000000")
	if len(auditID) != usualLen {
		return model.TraceID{}
	}
	id, err := uuid.Parse(auditID)
	if err != nil {
		return model.TraceID{}
	}
	return model.TraceID(id)
}

// OfTrace returns the trace ID of the audit ID if that is a UUID, or else a hash of identity.
func OfTrace(auditID, identity string) model.TraceID {
	if id := OfAuditID(auditID); id != (model.TraceID{}) {
		return id
	}
	return Hash(identity)
}

// OfStall returns the IDs of a stall, which depend on its server, its first request and its start.
func OfStall(server *model.Server, first model.SpanID, start model.Instant) model.Ref {
	// One request that waits several times can be the first of several stalls.
	identity := server.Instance + "\x00" + server.Service + "\x00" + server.Cluster + "\x00" + first.String() + "\x00" + start.String()
	span := Hash("span\x00" + identity)
	return model.Ref{Span: model.SpanID(span[:8]), Trace: Hash("trace\x00" + identity)}
}

// OfIncident returns the ID of an incident, which is that of its trace too. subject and
// instance are set where they keep the incidents of a problem apart.
func OfIncident(server *model.Server, problem model.ProblemID, subject, instance string, start model.Instant) model.TraceID {
	return Hash("incident\x00" + server.Cluster + "\x00" + server.Service + "\x00" + problem.String() + "\x00" + subject + "\x00" + instance + "\x00" + start.String())
}
