package apiserverlogreceiver

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"go.uber.org/zap"
)

const gapWarning = "Rotation has removed a log's files before they were read to their end; lines may be lost"

// unreadFiles holds the paths of the files that had more to give when reading stopped, until a poll is complete.
type unreadFiles struct {
	mu    sync.Mutex
	paths []string
}

func (u *unreadFiles) add(paths ...string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.paths = slices.Compact(slices.Sorted(slices.Values(slices.Concat(u.paths, paths))))
}

func (u *unreadFiles) list() []string {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.paths
}

func (u *unreadFiles) clear() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.paths = nil
}

// reportGaps tells of each log that has lost a file that was not read to its end, or all the files that the
// checkpoint knows. Rotation removes the oldest first, so what was written between those and the files that remain is gone.
//
// wasOpen says that the known files were open, and so have been read to their end. Then a
// live file alone shows no gap: it follows one that was rotated out of 'include'.
func (r *logReceiver) reportGaps(ctx context.Context, wasOpen bool) {
	paths, unread := r.files.paths, r.checkpoints.unread.list()
	parts, knownByLog := paths.listParts(), map[string][]knownFile{}
	for _, file := range r.files.progress.known() {
		live := paths.liveName(file.path)
		knownByLog[live] = append(knownByLog[live], file)
	}
	for live, known := range knownByLog {
		hasGap := func(remaining []string) bool {
			var plainHeads []string
			for _, file := range known {
				// The head of a packed file is not that of its text.
				if slices.Contains(unread, file.path) && !isPacked(file.path) && !hasAnyOf(remaining, []string{file.head}) {
					return true
				}
				if !file.isGzip && !isCompressed(file.path) {
					plainHeads = append(plainHeads, file.head)
				}
			}
			isOnlyRenewed := wasOpen && slices.Equal(remaining, []string{live})
			return len(plainHeads) > 0 && len(remaining) > 0 && !isOnlyRenewed && !hasAnyOf(remaining, plainHeads)
		}
		// A rotation may have renamed a file since the first listing.
		if hasGap(parts[live]) && hasGap(paths.listParts()[live]) {
			r.delivery.telemetry.ApiserverLogGaps.Add(ctx, 1)
			r.logger.Warn(gapWarning, zap.String("path", live), zap.Strings("remaining", parts[live]))
		}
	}
}

func hasAnyOf(paths, heads []string) bool {
	for _, path := range slices.Backward(paths) {
		text := headOf(path)
		if slices.ContainsFunc(heads, func(head string) bool { return bytes.HasPrefix(text, []byte(head)) }) {
			return true
		}
	}
	return false
}
