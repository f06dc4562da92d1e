package input

import (
	"bytes"
	"context"
	"io"
	"os"

	"github.com/klogtrace/klogtrace/internal/format/traceblock"
	"github.com/klogtrace/klogtrace/internal/stream"
)

// maxPipeLookAhead is how much of a pipe is held while looking for the first block.
const maxPipeLookAhead = 8 << 20

// rereader returns a second reader of the same bytes, or nil for a pipe.
func rereader(r io.Reader) io.Reader {
	file, ok := r.(*os.File)
	if !ok {
		return nil
	}
	info, statErr := file.Stat()
	at, seekErr := file.Seek(0, io.SeekCurrent)
	if statErr != nil || seekErr != nil || !info.Mode().IsRegular() {
		return nil
	}
	return io.NewSectionReader(file, at, info.Size()-at)
}

// lookAhead shows the decoder the first block, for its year. It returns the
// beginning of the text, and a reader of all of it.
func (r *Reader) lookAhead(ctx context.Context, text, again io.Reader) (head []byte, all io.Reader) {
	const step, overlap = 64 << 10, 1024
	var err error
	for err == nil && (len(head) == 0 || (!r.lookedAhead && again == nil && len(head) < maxPipeLookAhead)) {
		var n int
		held := len(head)
		head = append(head, make([]byte, step)...)
		n, err = fill(text, head[held:])
		head = head[:held+n]
		r.lookedAhead = r.lookedAhead || r.expect(head[max(0, held-overlap):])
	}
	// The format shows early, and a longer head would only be slower to search.
	sample := head[:min(len(head), step)]
	if err != nil {
		return sample, io.MultiReader(bytes.NewReader(head), failingReader{err})
	}
	if !r.lookedAhead && again != nil {
		r.search(ctx, again)
	}
	return sample, io.MultiReader(bytes.NewReader(head), text)
}

func (r *Reader) expect(text []byte) bool {
	end, found := traceblock.FindEnd(text)
	r.decoder.Expect(stream.Clues{Date: end})
	return found
}

// lookAheadInParts goes on with the later parts of a rotated log.
func (r *Reader) lookAheadInParts(ctx context.Context, later []File) {
	for _, file := range later {
		if r.lookedAhead || rotationBase(file) != r.base {
			break
		}
		if opened, err := os.Open(file.Path); err == nil {
			r.search(ctx, opened)
			_ = opened.Close()
		}
	}
	r.lookedAhead = true
}

// search ignores errors: the reader that comes after it meets them too, and reports them.
func (r *Reader) search(ctx context.Context, raw io.Reader) {
	text, err := asText(raw)
	if err != nil {
		return
	}
	_ = eachChunk(text, func(lines []byte) error {
		if r.lookedAhead = r.expect(lines); r.lookedAhead {
			return io.EOF
		}
		return ctx.Err()
	})
}
