package apiserverlogreceiver

import (
	"bytes"
	"cmp"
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
	live, _ := envelope.SplitRotation(p.path)
	f.mu.Lock()
	announced, isFollowed := f.announced[live], live != p.path && f.byPath[live] != nil
	f.mu.Unlock()

	head, earlier := headOf(p.path), f.partsBefore(p.path)
	var unseen []stretch
	switch start := f.startOf(p, head); {
	case start == 0 && state.next > 0 && len(earlier) == 0:
		// The old file is gone, and the decoder is all that is left of it.
	case start == 0 && state.next > 0 && isFile(earlier[len(earlier)-1], state.info):
		unseen = []stretch{{earlier[len(earlier)-1], state.next, wholeFile}}
	default:
		state.decoder = stream.NewDecoder(f.options, envelope.FromPath(p.path))
		state.decoder.Recall(announced)
		if unseen = latestText(earlier, p.path, start, lookBack); isFollowed && start > 0 {
			unseen = latestText(earlier, p.path, start, shortLookBack)
		}
	}
	if !isAuditLog(head) {
		for _, s := range unseen {
			f.readInSilence(ctx, state.decoder, s)
		}
	}
	state.decoder.SetPath(p.path)
	state.info, _ = os.Stat(p.path) // Without it, the next rotation costs a longer look back.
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

func (f *files) readInSilence(ctx context.Context, decoder *stream.Decoder, s stretch) {
	file, err := os.Open(s.path)
	if err != nil {
		return
	}
	defer file.Close()
	// Damage is reported when a file is read for its output.
	_ = f.text.read(ctx, file, s.from, s.to, func(token []byte, _ int64) {
		var dropped model.Batch
		decoder.Decode(token, &dropped)
		decoder.Flush(&dropped)
	})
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

func isFile(path string, info os.FileInfo) bool {
	found, err := os.Stat(path)
	return err == nil && os.SameFile(found, info)
}

// partsBefore returns the older files of the same log, oldest first.
func (f *files) partsBefore(path string) []string {
	live, suffix := envelope.SplitRotation(path)
	parts := slices.DeleteFunc(slices.Clone(f.partsOf(live)), func(part string) bool { return compareAge(suffixOf(part), suffix) >= 0 })
	// While a file is being compressed, it is there twice.
	return slices.CompactFunc(parts, func(a, b string) bool { return suffixOf(a) == suffixOf(b) })
}

func (f *files) partsOf(live string) []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.parts == nil {
		f.parts = listParts(f.config)
	}
	return f.parts[live]
}

func listParts(config *Config) map[string][]string {
	paths, _ := config.match() // The file consumer reports what cannot be listed.
	parts := map[string][]string{}
	for _, path := range paths {
		live, _ := envelope.SplitRotation(path)
		parts[live] = append(parts[live], path)
	}
	for _, paths := range parts {
		slices.SortFunc(paths, func(a, b string) int { return cmp.Or(compareAge(suffixOf(a), suffixOf(b)), cmp.Compare(a, b)) })
	}
	return parts
}

func suffixOf(path string) string {
	_, suffix := envelope.SplitRotation(path)
	return suffix
}

// compareAge puts dates in rising order and logrotate's numbers in falling
// order. The live file, which has no suffix, comes last.
func compareAge(a, b string) int {
	const shortestDate = len("20060102")
	if len(a) >= shortestDate && len(b) >= shortestDate {
		return cmp.Compare(a, b)
	}
	return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(b, a))
}
