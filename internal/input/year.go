package input

import (
	"errors"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
)

// errStartAgain says that the year or the zone has shown, after lines that needed it.
var errStartAgain = errors.New("the log must be read again from its start")

// lookAhead runs after each piece of a log.
//
// Until its year is settled the log is decoded with a guess, and its items wait. If no
// year ever shows, they are the result, and the log has been read once. If one does, they
// are dropped and the log starts again: IDs and the links between entries depend
// on the times, so moving the items would not give the same result.
func (l *savedLog) lookAhead() error {
	if l.isYearSettled {
		return l.reviewBeginning()
	}
	clues := l.text.decoder.Clues()
	switch hasDate := !clues.Date.Wall.IsZero(); {
	case !l.canRewind() || (hasDate && !clues.IsWanted):
		l.isYearSettled = true
	case hasDate:
		l.expected, l.isYearSettled = clues, true
		return errStartAgain
	case clues.IsWanted && !l.hasAskedNeighbours && l.reading.Options.Year == 0:
		l.hasAskedNeighbours = true
		if l.reading.neighbours.findDate(l, &clues); !clues.Nearby.IsZero() {
			l.expected = clues
			return errStartAgain
		}
	}
	return nil
}

// reviewBeginning corrects the first lines of a long log, which cannot be read again once it is streamed.
func (l *savedLog) reviewBeginning() error {
	const beginning = 4 << 20
	if l.isReviewed || l.text.size < beginning || l.hasSections || !l.canRewind() {
		return nil
	}
	if l.isReviewed = true; l.expected.Review(l.text.decoder.Spans()) {
		return errStartAgain
	}
	return nil
}

// review compares the dates of the logs, and returns those that have ended and must be read again.
func review(logs []*savedLog) (again []*savedLog) {
	var all []stream.Span
	byFolder := map[string][]stream.Span{}
	for _, l := range logs {
		all, byFolder[folderOf(l)] = stream.Witnesses(all, l.spans), stream.Witnesses(byFolder[folderOf(l)], l.spans)
	}
	for _, l := range logs {
		if l.messages == nil && l.canRewind() && l.expected.Review(l.spans, byFolder[folderOf(l)], all) {
			l.isYearSettled, l.isReviewed = true, true
			l.rewind()
			again = append(again, l)
		}
	}
	return again
}

func (l *savedLog) canRewind() bool { return !l.isStreamed && (!l.isPipe || l.pipe.CanRewind()) }

func (l *savedLog) rewind() {
	l.sorter.Clear()
	l.reading.BytesRead.Add(-l.counted)
	l.stopped, l.results, l.guessedYear, l.counted = nil, nil, 0, 0
	if l.isPipe {
		l.pipe.Rewind()
	}
}

// settle lets the items go on as they are.
func (l *savedLog) settle() {
	l.isYearSettled = true
	if l.isPipe {
		l.pipe.StopRecording()
	}
}
