package input

import (
	"errors"
	"io"
	"path/filepath"
	"sync"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/input/text"
)

// neighbours tells a log that shows no year the dates at which the others begin.
type neighbours struct {
	all      []*neighbour
	byFolder map[string][]*neighbour
}

type neighbour struct {
	log *savedLog
	// date is zero if the beginning of the log shows none.
	date func() time.Time
}

func folderOf(l *savedLog) string { return filepath.Dir(l.parts[0].Path) }

func newNeighbours(options stream.Options, logs []*savedLog) *neighbours {
	n := &neighbours{byFolder: map[string][]*neighbour{}}
	for _, l := range logs {
		if !l.isPipe {
			other := &neighbour{l, sync.OnceValue(func() time.Time { return firstDate(options, l.parts[len(l.parts)-1]) })}
			n.all, n.byFolder[folderOf(l)] = append(n.all, other), append(n.byFolder[folderOf(l)], other)
		}
	}
	return n
}

// findDate sets clues.Nearby. It asks the logs in the same folder first.
func (n *neighbours) findDate(l *savedLog, clues *stream.Clues) {
	// This keeps the time linear in a folder of very many logs without a year.
	const maxAsked = 2000
	for _, others := range [][]*neighbour{n.byFolder[folderOf(l)], n.all} {
		for _, other := range others[:min(len(others), maxAsked)] {
			if clues.HasCloseDate() {
				return
			}
			if other.log != l {
				clues.Consider(other.date())
			}
		}
	}
}

// firstDate looks at the beginning of a file. It ignores errors: the file's own reader reports them.
func firstDate(options stream.Options, file File) time.Time {
	raw, err := file.Open()
	if err != nil {
		return time.Time{}
	}
	defer raw.Close()
	origin, _ := originOf(file)
	head := newTextDecoder(options, origin, nil)
	head.decoded = func() error {
		if head.size < text.ChunkSize {
			return nil
		}
		return errEnough
	}
	_ = head.read(io.LimitReader(raw, 2*text.ChunkSize), nil)
	clues := head.decoder.Clues()
	if clues.Date.Wall.IsZero() && head.out.Stats.Known > 0 {
		return clues.Nearby // The dates in a file that is no log may be of anything.
	}
	return clues.Date.Wall
}

var errEnough = errors.New("enough has been read")
