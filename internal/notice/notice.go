// Package notice writes the collector components' warnings about their input.
// A damaged log can give the same one for every line, so they are rate-limited.
package notice

import (
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/klogtrace/klogtrace/internal/model"
)

// Interval is the least time between two warnings of one kind.
const Interval = time.Minute

// Logger is safe for concurrent use.
type Logger struct {
	logger *zap.Logger
	now    func() time.Time

	mu    sync.Mutex
	kinds map[string]*kind
}

type kind struct {
	written time.Time
	// count is what has happened since the last warning.
	count int64
}

// NewLogger returns a Logger that writes to logger and tells the time by now.
func NewLogger(logger *zap.Logger, now func() time.Time) *Logger {
	return &Logger{logger: logger, now: now, kinds: map[string]*kind{}}
}

// Warn says that something happened count times. What is not said at once is
// added to the count of the next warning with that message.
func (l *Logger) Warn(message string, count int64, fields ...zap.Field) {
	if count == 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	k, known := l.kinds[message]
	if !known {
		k = &kind{}
		l.kinds[message] = k
	}
	k.count += count
	if now := l.now(); !known || now.Sub(k.written) >= Interval {
		l.logger.Warn(message, append(fields, zap.Int64("count", k.count))...)
		*k = kind{written: now}
	}
}

// BadInput warns of the damage and the limits that stats tell of.
func (l *Logger) BadInput(stats *model.Stats, fields ...zap.Field) {
	for reason := range model.SkipReasons {
		if count := stats.Skipped[reason]; count > 0 && reason.IsLimit() {
			l.Warn("Skipped lines "+reason.Describe(), count, fields...)
		}
	}
	for damage := range model.Damages {
		l.Warn("Results may be missing: found "+damage.Noun()+"s "+damage.Describe(), stats.Damaged[damage], fields...)
	}
	l.Warn("Emitted blocks that were cut off, marked klog.trace.incomplete", stats.Incomplete, fields...)
	l.Warn("Emitted lines of blocks as klog.trace.fragment records: their first line is missing or they are damaged", stats.Fragments, fields...)
}

// Truncated warns of one item that was cut to fit into a batch.
func (l *Logger) Truncated() {
	l.Warn("Shortened spans or records that were too large for a batch of 3 MiB, marked klog.truncated", 1)
}
