package model

import "time"

// Damage is a way in which a log was spoiled after it was written, so that
// results may be missing.
type Damage uint8

// The kinds of damage.
const (
	WrappedLine Damage = iota
	CutLine
	JoinedLine
	UnnumberedBlock
	// Damages is the number of kinds.
	Damages
)

const saveAgain = "Save the log straight to a file, as with `kubectl logs POD > FILE` or `journalctl -u UNIT > FILE`."

var damages = [Damages]struct{ noun, text, remedy string }{
	WrappedLine:     {"line", "wrapped, as by a terminal", saveAgain},
	CutLine:         {"line", "cut off, as by a pager", saveAgain},
	JoinedLine:      {"line", "holding several entries whose line breaks were lost", saveAgain},
	UnnumberedBlock: {"block", "of Kubernetes 1.6 or before, whose form is not read", `Look for them by hand: each begins with 'Trace "'.`},
}

// Noun is what is counted, in the singular.
func (d Damage) Noun() string { return damages[d].noun }

// Describe follows the noun, as in "3 lines cut off".
func (d Damage) Describe() string { return damages[d].text }

// Remedy says what to do about it.
func (d Damage) Remedy() string { return damages[d].remedy }

// LostBlock is what is known of a block whose first line is missing or of no use.
type LostBlock struct {
	// Length is 0 if the end line is missing too.
	Length time.Duration
	Cause  Cause
	// Webhook is the one that it waited on, if that is the cause.
	Webhook string
}
