package apiserverlogreceiver

import (
	"sync"

	"github.com/cespare/xxhash/v2"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/recent"
)

const (
	failureRepeat = "apiserver.request.failure.repeat"
	// maxFailures is by how many failed requests one log may be ahead of the other.
	maxFailures = 1 << 16
)

// failures finds the failed requests that both the audit log and a request line
// tell of. Each record has facts that the other lacks, so both are sent.
type failures struct {
	mu sync.Mutex
	// isFromAudit says which log told first, by the hash of the audit ID. So a batch that is sent again gets the same marks.
	isFromAudit *recent.Map[uint64, bool]
}

func newFailures() *failures { return &failures{isFromAudit: recent.New[uint64, bool](maxFailures)} }

// markRepeats marks the later record about each such request, for counters to leave out.
func (f *failures) markRepeats(logs plog.Logs) {
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				if record.EventName() == string(model.RequestFailure) && f.isRepeat(record) {
					record.Attributes().PutBool(failureRepeat, true)
				}
			}
		}
	}
}

func (f *failures) isRepeat(record plog.LogRecord) bool {
	id, hasID := record.Attributes().Get(attr.AuditID)
	source, hasSource := record.Attributes().Get(attr.Source)
	if !hasID || !hasSource {
		return false
	}
	key, isFromAudit := xxhash.Sum64String(id.Str()), source.Str() == string(model.SourceAudit)
	f.mu.Lock()
	defer f.mu.Unlock()
	wasFromAudit, isKnown := f.isFromAudit.Get(key)
	if !isKnown {
		f.isFromAudit.Add(key, isFromAudit)
	}
	return isKnown && wasFromAudit != isFromAudit
}
