package input

import "errors"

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
		return nil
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
