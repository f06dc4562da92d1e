package apiserverlogreceiver

import (
	"bytes"
	"context"
	"os"
	"slices"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/model"
)

// What a line means depends on the lines before it: a start, the first half of a
// failure. So after a restart or a rotation, a decoder reads those again in silence.
// That stores no text of the log, and stays right whatever a decoder learns to remember.

const (
	// lookBack is about how much is read again. It is more than a kubelet keeps by default.
	lookBack = 64 << 20
	// shortLookBack is for the last lines of a file that was just renamed, which most rotations leave.
	shortLookBack = 4 << 20
	// maxParts bounds the files that are read again, however small they are.
	maxParts = 16
	// usualRatio is about how much larger a log is than its compressed file.
	usualRatio = 10
)

// stretch is a part of a file's text.
type stretch struct {
	path     string
	from, to int64
}

// catchUp gives the file a decoder that has read what lies before the piece.
func (f *files) catchUp(ctx context.Context, state *file, p *piece) {
	f.catchingUp.Lock()
	defer f.catchingUp.Unlock()
	live := f.paths.liveName(p.path)
	f.mu.Lock()
	announced, isFollowed := f.announced[live], live != p.path && f.byPath[live] != nil
	f.mu.Unlock()

	path, earlier := f.locate(p)
	head := headOf(path)
	info, _ := os.Stat(path) // Without it, the next rotation costs a longer look back.
	var unseen []stretch
	switch start := f.startOf(p, head); {
	case start == 0 && state.next > 0 && len(earlier) == 0:
		// The old file is gone, and the decoder is all that is left of it.
	case start == 0 && state.next > 0 && isFile(earlier[len(earlier)-1], state.info):
		unseen = []stretch{{earlier[len(earlier)-1], state.next, wholeFile}}
	default:
		state.decoder = stream.NewDecoder(f.options, envelope.FromPath(f.paths.nameOf(p.path)))
		state.decoder.Recall(announced)
		if unseen = latestText(earlier, path, start, lookBack); isFollowed && start > 0 {
			unseen = latestText(earlier, path, start, shortLookBack)
		}
	}
	if !isAuditLog(head) {
		f.readInSilence(ctx, state.decoder, unseen)
	}
	state.decoder.SetPath(p.path)
	state.info = info
}

// startOf returns where a piece lies in its file's text. The file consumer skips
// what it had read of a log before that was put into gzip, but counts from 0.
func (f *files) startOf(p *piece, head []byte) int64 {
	first := p.tokens[0]
	if size := min(len(head), len(first), headSize); p.start == 0 && isGzip(p.path) && f.text.charset == nil && !bytes.Equal(head[:size], first[:size]) {
		return f.progress.of(head)
	}
	return p.start
}

// latestText returns about that much of the text before an offset, oldest first.
func latestText(earlier []string, path string, offset, size int64) []stretch {
	stretches := []stretch{{path, max(0, offset-size), offset}}
	size -= offset
	for _, part := range slices.Backward(earlier) {
		info, err := os.Stat(part)
		if size <= 0 || err != nil {
			break
		}
		if isCompressed(part) {
			// Its end cannot be found without reading all of it.
			stretches, size = append(stretches, stretch{part, 0, usualRatio * lookBack}), size-usualRatio*info.Size()
		} else {
			stretches, size = append(stretches, stretch{part, max(0, info.Size()-size), wholeFile}), size-info.Size()
		}
	}
	slices.Reverse(stretches)
	return stretches
}

// readInSilence passes over damage, which is reported when a file is read for its output.
func (f *files) readInSilence(ctx context.Context, decoder *stream.Decoder, stretches []stretch) {
	// All are opened first, since reading takes long enough for a rotation.
	opened := make([]*os.File, len(stretches))
	for i, s := range stretches {
		opened[i], _ = os.Open(s.path)
	}
	for i, file := range opened {
		if file == nil {
			continue
		}
		_ = f.text.read(ctx, file, stretches[i].from, stretches[i].to, func(token []byte, _ int64) {
			var dropped model.Batch
			decoder.Decode(token, &dropped)
			decoder.Flush(&dropped)
		})
		_ = file.Close()
	}
}

// isAuditLog reports whether a file begins with audit events alone. Each of them stands by itself.
func isAuditLog(head []byte) bool {
	var class format.Line
	for line := range bytes.Lines(head) {
		if format.Classify(bytes.TrimSpace(line), &class); class.Kind != format.Audit && bytes.HasSuffix(line, []byte("\n")) {
			return false
		}
	}
	return bytes.HasPrefix(head, []byte(`{"kind":"Event`))
}
