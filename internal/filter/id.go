package filter

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/klogtrace/klogtrace/internal/model"
)

// ID is an audit ID or a trace ID, the start of one, or the number of a block.
type ID struct {
	text string
	// digits is the text without dashes and in lower case, as in a trace ID.
	digits string
	// number is set for "Trace[N]".
	number *int64
}

var (
	blockNumber = regexp.MustCompile(`^Trace\[(\d{1,18})\]`)
	// A label is what stands before an ID in a log, a header, a report or the address of a backend's page.
	idLabel     = regexp.MustCompile(`(?i)^(?:.*(?:audit|trace)[-_ .]?id\\?"?\s*[:= ]|trace |https?://\S*/traces?/)`)
	traceparent = regexp.MustCompile(`\b00-([0-9a-f]{32})-[0-9a-f]{16}-[0-9a-f]{2}\b`)
)

// ParseID reads an ID as people paste it: with its label, its quotes, or the punctuation after it.
func ParseID(pasted string) (ID, error) {
	const wrapping = " \t\r\n\"'`\\<>()[]{}.,;:…"
	text := strings.TrimSpace(pasted)
	if found := blockNumber.FindStringSubmatch(text); found != nil {
		number, err := strconv.ParseInt(found[1], 10, 64)
		return ID{text: found[0], number: &number}, err
	}
	if found := traceparent.FindStringSubmatch(text); found != nil {
		text = found[1]
	}
	if label := idLabel.FindString(text); label != "" {
		text = strings.TrimLeft(text[len(label):], wrapping)
		if end := strings.IndexAny(text, " \",?#&"); end >= 0 {
			text = text[:end]
		}
	}
	if text = strings.Trim(text, wrapping); strings.Trim(text, "-") == "" {
		return ID{}, fmt.Errorf("%q is no audit ID or trace ID", pasted)
	}
	return ID{text: text, digits: strings.ToLower(strings.ReplaceAll(text, "-", ""))}, nil
}

// IsHexID reports whether text could be a plain trace ID or UUID, or the start of one.
func IsHexID(text string) bool { return strings.Trim(text, "0123456789abcdefABCDEF-") == "" }

func (id ID) String() string { return id.text }

// Matches reports whether the ID is, or begins, either of these. Both may be empty.
func (id ID) Matches(trace model.TraceID, auditID string) bool {
	if id.number != nil {
		return false
	}
	var digits [2 * len(trace)]byte
	hex.Encode(digits[:], trace[:])
	isTraceID := trace != (model.TraceID{}) && len(id.digits) <= len(digits) && string(digits[:len(id.digits)]) == id.digits
	// A client may choose any text as its audit ID.
	return isTraceID || strings.HasPrefix(auditID, id.text)
}

// MatchesTrace is Matches for a trace, which may also be named by its number.
func (id ID) MatchesTrace(t *model.Trace) bool {
	return id.Matches(t.ID, t.AuditID) || (id.number != nil && t.Number == *id.number && t.Number != 0)
}
