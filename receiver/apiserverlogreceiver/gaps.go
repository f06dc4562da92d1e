package apiserverlogreceiver

import (
	"bytes"
	"context"
	"slices"

	"go.uber.org/zap"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
)

const gapWarning = "Rotation has removed a log's files before they were read to their end; lines may be lost"

// reportGaps tells of each log that has lost all the files that the checkpoint knows. Rotation
// removes the oldest first, so what was written between those and the files that remain is gone.
//
// wasOpen says that the known files were open, and so have been read to their end. Then a
// live file alone shows no gap: it follows one that was rotated out of 'include'.
func (r *logReceiver) reportGaps(ctx context.Context, wasOpen bool) {
	parts, headsByLog := listParts(r.config), map[string][]string{}
	for head, d := range r.files.progress.listed() {
		live, _ := envelope.SplitRotation(d.path)
		headsByLog[live] = append(headsByLog[live], head)
	}
	for live, heads := range headsByLog {
		remaining := parts[live]
		if len(remaining) == 0 || (wasOpen && slices.Equal(remaining, []string{live})) || hasAnyOf(remaining, heads) {
			continue
		}
		// A rotation may have renamed the known file since the listing.
		if hasAnyOf(listParts(r.config)[live], heads) {
			continue
		}
		r.delivery.telemetry.ApiserverLogGaps.Add(ctx, 1)
		r.logger.Warn(gapWarning, zap.String("path", live), zap.String("continues_in", remaining[0]))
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
