package input

import "errors"

// errStartAgain says that the year has shown, after lines that needed it.
var errStartAgain = errors.New("the log must be read again from its start")

// lookForYear runs after each piece of a log until its year is settled.
//
// Until then the log is decoded with a guess, and its items wait. If no year ever
// shows, they are the result, and the log has been read once. If one does, they
// are dropped and the log starts again: IDs and the links between entries depend
// on the times, so moving the items would not give the same result.
func (l *savedLog) lookForYear() error {
	clues := l.text.decoder.Clues()
	canRewind, hasDate := l.pipe == nil || l.pipe.isRecording(), !clues.Date.Wall.IsZero()
	switch {
	case !canRewind || (hasDate && !clues.IsWanted):
		return l.settleYear()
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

func (l *savedLog) rewind() {
	l.undated.clear()
	l.reading.BytesRead.Add(-l.counted)
	l.stopped, l.results, l.guessedYear, l.counted = nil, nil, 0, 0
	if l.pipe != nil {
		l.pipe.rewind(!l.isYearSettled)
	}
}

// settleYear lets the items go on as they are.
func (l *savedLog) settleYear() error {
	l.isYearSettled = true
	if l.pipe != nil {
		l.pipe.stopRecording()
	}
	if l.messages == nil {
		l.queue, l.undated = l.undated, l.queue
		return nil
	}
	err := l.undated.closePage()
	for err == nil && !l.undated.isEmpty() {
		var items []item
		if items, err = l.undated.next(); err == nil {
			err = l.send(message{items: items})
		}
	}
	return err
}
