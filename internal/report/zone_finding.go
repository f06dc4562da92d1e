package report

import (
	"fmt"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/report/table"
)

const (
	// Zones are whole half hours from UTC, nearly all of them, and at most widestZone.
	zoneStep   = 30 * time.Minute
	widestZone = 14 * time.Hour
	// savedTogether is how far apart two logs may end that were saved in one go.
	savedTogether = 20 * time.Second
)

// findWrongZone tells of logs in local time that were taken for UTC. Beside a log
// that shows its zone, each incident would then be told twice, and without its reason.
func (w *writer) findWrongZone() []Finding {
	assumed, known := &w.inAssumedZone, &w.inKnownZone
	if assumed.First.IsZero() || known.First.IsZero() {
		return nil
	}
	shift := assumed.Last.Sub(known.Last)
	rounded := shift.Round(zoneStep)
	isApart := assumed.First.Sub(known.Last) > zoneStep/2 || known.First.Sub(assumed.Last) > zoneStep/2
	if rounded == 0 || rounded.Abs() > widestZone || (!isApart && (shift-rounded).Abs() > savedTogether) {
		return nil
	}
	return []Finding{{Trouble: Trouble{
		Kind: problem.PartialInput, Severity: model.HarmWarning, Tally: table.Tally{Count: 1},
		Title:    "Some logs may be in local time, so trouble may be told twice or without its reason",
		Evidence: []string{fmt.Sprintf("The logs that show no zone end %s from those that do.", table.Millis(shift.Abs()))},
		Next:     fmt.Sprintf("If the logs are of the same time, give the hosts' zone, perhaps --timezone %s.", time.Unix(0, 0).In(time.FixedZone("", int(rounded.Seconds()))).Format("-07:00")),
	}}}
}
