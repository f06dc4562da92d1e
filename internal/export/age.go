package export

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// oldAge is the age from which data is hard to find. Tempo files a trace under
// the time at which it arrived. A search of the trace's own time then misses it,
// and past this age a search of the last hour does too.
const oldAge = time.Hour

func (s *otlp) warnIfOld(hasOlder func(pcommon.Timestamp) bool) {
	if !s.saidOld && hasOlder(pcommon.NewTimestampFromTime(s.Now().Add(-oldAge))) {
		s.saidOld = true
		s.Warn("sending data that is over an hour old, which some backends hide: Tempo stores it, but no search finds it. " + s.OldDataAdvice)
	}
}

// hasOlderSpan reports whether a span ended before the limit.
func hasOlderSpan(traces ptrace.Traces, limit pcommon.Timestamp) bool {
	for _, group := range traces.ResourceSpans().All() {
		for _, scope := range group.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				if span.EndTimestamp() < limit {
					return true
				}
			}
		}
	}
	return false
}

// hasOlderRecord reports whether a record is from before the limit. A record may have no time.
func hasOlderRecord(logs plog.Logs, limit pcommon.Timestamp) bool {
	for _, group := range logs.ResourceLogs().All() {
		for _, scope := range group.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				if record.Timestamp() != 0 && record.Timestamp() < limit {
					return true
				}
			}
		}
	}
	return false
}
