package input

import "bytes"

// This file decodes a log that comes through a pipe, and may pause.

func (l *savedLog) startPipe() {
	open := l.parts[0].open
	if l.parts[0].Path == StdinName {
		open = alreadyOpen(l.reading.Stdin)
	}
	pieces := make(chan piece, piecesAhead)
	l.pipe.pieces, l.pipe.failed, l.pipe.recorded = pieces, l.ctx.Done(), &bytes.Buffer{}
	if l.reading.Idle != nil {
		l.pipe.onPause = l.pause
	}
	go pump(open, pieces, l.ctx.Done())
}

func (l *savedLog) isInterrupted() bool { return l.pipe != nil && l.pipe.isInterrupted }

// pause passes on what a live pipe has given so far.
func (l *savedLog) pause() error {
	if l.stopped != nil || (!l.pipe.hasGiven && l.pipe.silentPauses < startPauses) {
		return l.stopped
	}
	if err := l.text.decodeWaiting(); err != nil {
		return err
	}
	// A program writes an entry all at once. Silence within a line is the network's doing.
	isSilent := l.pipe.silentPauses >= quietPauses && !l.pipe.isInLine
	if isSilent {
		l.text.decoder.Release(l.text.out)
	} else if !l.pipe.isInLine {
		l.text.decoder.EmitWhole(l.text.out)
	}
	l.pauses++
	if l.handOver() == nil {
		l.stopped = l.announcePause(isSilent || l.pauses >= quietPauses)
	}
	return l.stopped
}

func (l *savedLog) announcePause(isQuiet bool) error {
	if !l.isYearSettled && !l.undated.isEmpty() {
		if err := l.settleYear(); err != nil {
			return err
		}
	}
	if l.messages == nil {
		if err := l.offerToStream(); err != nil || l.messages == nil {
			return err
		}
	}
	return l.send(message{isPause: true, isQuiet: isQuiet})
}
