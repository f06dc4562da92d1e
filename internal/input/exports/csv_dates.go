package exports

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format"
)

// localDate matches a date as spreadsheets and the Azure portal write it:
// 5/10/2026 0:51, 10.05.26 00:51:24,629 or 5/10/2026, 12:51:24.629 AM.
var localDate = regexp.MustCompile(`^(\d{1,2}|\d{4})[/.-](\d{1,2})[/.-](\d{4}|\d{1,2})(,?) +(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?[ \x{202f}]?([AaPp][Mm])?$`)

// dateOrder says which of a date's numbers is the day.
type dateOrder uint8

const (
	unknownOrder dateOrder = iota
	monthFirst
	dayFirst
	// yearFirst is for a year of two digits, as in 26/05/10. One of four shows its place by itself.
	yearFirst
)

// dateOrder compares the dates in the first rows with the klog headers beside them.
func (l *csvLayout) dateOrder(rows []byte) dateOrder {
	timeAt, textAt := slices.IndexFunc(l.columns, envelope.IsTime), slices.IndexFunc(l.columns, envelope.IsText)
	var class format.Line
	// A number over 12 is no month, but it may be a year, so a header counts for more.
	byDatesAlone := unknownOrder
	for reader := l.reader(bytes.NewReader(rows)); timeAt >= 0 && textAt >= 0; {
		cells, err := reader.Read()
		if err != nil {
			break
		}
		if len(cells) <= max(timeAt, textAt) {
			continue
		}
		text := []byte(cells[textAt])
		format.Classify(text[max(0, indexLogText(text)):], &class)
		fits := func(order dateOrder) bool {
			at, _ := order.read(cells[timeAt])
			// The export's zone may differ from the server's.
			return !at.IsZero() && (class.Kind != format.KlogText || class.Header.Stamp.In(at.Year()).Sub(at).Abs() < 27*time.Hour)
		}
		if class.Kind == format.KlogText {
			for _, order := range []dateOrder{monthFirst, dayFirst, yearFirst} {
				if fits(order) {
					return order
				}
			}
			continue
		}
		switch byMonth, byDay := fits(monthFirst), fits(dayFirst); {
		case byMonth && !byDay:
			byDatesAlone = monthFirst
		case byDay && !byMonth:
			byDatesAlone = dayFirst
		}
	}
	return byDatesAlone
}

// standardForm rewrites a local date in a form that a Record reads. One whose
// order is unknown stays as it is, and so gives no time.
func (o dateOrder) standardForm(cell string) string {
	switch at, isUTC := o.read(cell); {
	case at.IsZero():
		return cell
	case isUTC:
		return at.Format(time.RFC3339Nano)
	default:
		return at.Format("2006-01-02 15:04:05.999999999")
	}
}

// read returns the zero time for what is no local date. The Azure portal's own form is in UTC.
func (o dateOrder) read(cell string) (at time.Time, isUTC bool) {
	parts := localDate.FindStringSubmatch(cell)
	if parts == nil {
		return at, false
	}
	number := func(text string) int {
		n, _ := strconv.Atoi(text) // An empty part is 0.
		return n
	}
	month, day, year, hour, half := number(parts[1]), number(parts[2]), number(parts[3]), number(parts[5]), strings.ToUpper(parts[9])
	isUTC = parts[4] != "" && half != "" && parts[7] != ""
	switch {
	case len(parts[1]) == len("2006"), o == yearFirst:
		year, month, day = month, day, year
	case o == dayFirst:
		month, day = day, month
	case o == unknownOrder && !isUTC:
		return at, false
	}
	if year < 100 {
		year += 2000
	}
	if half != "" {
		hour %= 12
	}
	if half == "PM" {
		hour += 12
	}
	at = time.Date(year, time.Month(month), day, hour, number(parts[6]), number(parts[7]), number((parts[8] + "000000000")[:9]), time.UTC)
	if at.Month() != time.Month(month) || at.Day() != day {
		return time.Time{}, false
	}
	return at, isUTC
}
