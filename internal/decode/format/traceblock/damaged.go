package traceblock

import (
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

// This file reads what is left of a block whose first line is cut off or missing.

// ParseCut reads a block whose first line lost its end, and with it the times, as
// in a pager. The end line still has the length. ended is the wall time in the
// klog header, which is printed as the block ends. The block is incomplete.
func (p *Parser) ParseCut(text string, ended time.Time, hintsOf func(name string) *model.Hints) (*Block, error) {
	first, rest, _ := strings.Cut(scan.TrimRight(text), "\n")
	number, prefixLen := readPrefix(first)
	name, fields, hasName := klog.Unquote(first[prefixLen:])
	total, hasTotal := readTotal(rest)
	started := startBefore(ended.Add(-total).Truncate(time.Millisecond), rest)
	if prefixLen == 0 || !hasName || !hasTotal || !isPlausible(started) {
		return nil, ErrHeader
	}
	p.begin(number, first)
	root := Item{Kind: Root, Parent: -1, Name: name, End: total, Printed: total}
	p.setWholeFields(&root, strings.TrimPrefix(fields, " "))
	b := &p.block
	b.Items, b.Started.Wall, b.Incomplete = append(b.Items, root), started, true
	return p.readRest(rest, first[:prefixLen], hintsOf)
}

// maxPrintDelay is how long after its end a block may be printed, on a busy server.
const maxPrintDelay = 10 * time.Second

// startBefore moves a start back to that of the first item, if the block was printed late.
func startBefore(start time.Time, items string) time.Time {
	line, _, _ := strings.Cut(items, "\n")
	t, ok := readTail(scan.TrimRight(line))
	if !ok || t.clock%time.Minute < time.Second { // 1.19 to 1.21 print no seconds.
		return start
	}
	if _, prefixLen := readPrefix(line); strings.HasPrefix(strings.TrimLeft(line[prefixLen:], " "), "---") {
		t.clock -= max(0, t.duration)
	}
	if delay := (start.Sub(start.Truncate(day)) - t.clock + day) % day; delay > rounding && delay < maxPrintDelay {
		return start.Add(-delay)
	}
	return start
}

// ParseHeadless reads a block whose first line is missing or of no use, but that has its
// end line. The root has only a length, and of the items' times only Printed holds.
func (p *Parser) ParseHeadless(text string, hintsOf func(name string) *model.Hints) (*Block, error) {
	text = scan.TrimRight(text)
	number, prefixLen := readPrefix(text)
	total, hasTotal := readTotal(text)
	if prefixLen == 0 || !hasTotal {
		return nil, ErrHeader
	}
	prefix := text[:prefixLen]
	if strings.HasPrefix(text[prefixLen:], `"`) {
		_, text, _ = strings.Cut(text, "\n")
	}
	p.begin(number, "")
	b := &p.block
	b.Items, b.Incomplete = append(b.Items, Item{Kind: Root, Parent: -1, End: total, Printed: total}), true
	return p.readRest(text, prefix, hintsOf)
}

// readRest reads the items when no header has told the dialect.
func (p *Parser) readRest(text, prefix string, hintsOf func(name string) *model.Hints) (*Block, error) {
	prefix = strings.TrimSuffix(prefix, " ")
	if !strings.HasPrefix(text, prefix) {
		_, text = cutPart(text, prefix)
	}
	p.old = isBracketed(strings.TrimPrefix(strings.TrimPrefix(text, prefix), " "))
	return p.readItems(text, prefix, hintsOf)
}

// readTotal returns the length in the end line, which is the last of text.
func readTotal(text string) (time.Duration, bool) {
	line := text[strings.LastIndexByte(text, '\n')+1:]
	_, prefixLen := readPrefix(line)
	line = line[prefixLen:]
	// From 1.19 on only the end line begins with a duration, so it is known even if it is cut off.
	isEnd := strings.HasSuffix(line, EndMark) || strings.Contains(text, `]: ---"`) || strings.Contains(text, `]: ["`)
	if prefixLen == 0 || !isBracketed(line) || !isEnd {
		return 0, false
	}
	length, _, isWhole := strings.Cut(line[1:], "]")
	total, ok := parseDuration(length)
	return total, isWhole && ok && total >= 0
}

// setWholeFields sets the fields of a line that is cut off, less the one that may be cut.
func (p *Parser) setWholeFields(it *Item, text string) {
	// systemctl takes out the middle of a line.
	text, _, _ = strings.Cut(text, "...")
	text, _, _ = strings.Cut(text, "…")
	if at := indexTimes(text); at >= 0 {
		p.setFields(it, strings.TrimSuffix(text[:at], " "))
		return
	}
	// A user agent may hold anything, and only the fields after it show where it ends.
	if before, rest, hasAgent := strings.Cut(text, ",user-agent:"); hasAgent {
		p.setFields(it, before)
		it.Fields = appendEarlyClient(withoutImitations(it.Fields), rest)
		return
	}
	// A key that is cut would pass for the end of the value before it, so cut at a comma first.
	from, lastComma := len(p.fields), max(0, strings.LastIndexByte(text, ','))
	p.fields = appendAnyFields(p.fields, text[:lastComma])
	end := len(p.fields)
	if end > from && keyLen(text[lastComma+1:]) == 0 {
		end-- // The comma may be a part of the last value.
	}
	it.Fields = withoutImitations(p.fields[from:end:end])
}

// requestKeys are those that a request prints before its user agent, in their order.
var requestKeys = strings.Fields("accept audit-id client api-group api-version name subresource namespace protocol resource scope url")

// withoutImitations ends a request's fields at a value that holds what looks like another field.
func withoutImitations(fields []Field) []Field {
	if len(fields) == 0 || (fields[0].Key != "accept" && fields[0].Key != "url") {
		return fields
	}
	for i := 1; i < len(fields); i++ {
		if slices.Index(requestKeys, fields[i].Key) <= slices.Index(requestKeys, fields[i-1].Key) {
			return slices.Clip(fields[:i-1])
		}
	}
	return fields
}

// appendEarlyClient reads "AGENT[,audit-id:ID],client:ADDRESS," as printed up to 1.25, if that much is there.
func appendEarlyClient(fields []Field, text string) []Field {
	text, rest, hasClient := cutLast(text, ",client:")
	client, rest := cutValue(rest)
	if !hasClient || rest == "" || !isAddress(client) {
		return fields
	}
	userAgent, auditID, isAudited := cutLast(text, ",audit-id:")
	fields = append(fields, Field{"user-agent", userAgent})
	if isAudited {
		fields = append(fields, Field{"audit-id", auditID})
	}
	return append(fields, Field{"client", client})
}

// indexTimes returns where the times at the end of a header begin, or -1.
func indexTimes(text string) int {
	if at := strings.LastIndex(text, "(started: "); at >= 0 {
		return at
	}
	text, _, _ = strings.Cut(text, ") (t")
	at := strings.LastIndexByte(text, '(')
	if date := text[at+1:]; at < 0 || scan.Digits(date) != 2 || len(date) < len("02-J") || date[2] != '-' || !scan.IsLetter(date[3]) {
		return -1
	}
	return at
}

// Unwrap takes out the new lines that a terminal put inside the lines of a block.
func Unwrap(text string) string {
	var whole strings.Builder
	for line := range strings.Lines(text) {
		if _, prefixLen := readPrefix(line); prefixLen > 0 && whole.Len() > 0 {
			whole.WriteByte('\n')
		}
		whole.WriteString(strings.TrimSuffix(line, "\n"))
	}
	return whole.String()
}

// IsUnnumbered reports whether a message begins a block of Kubernetes 1.6 or
// before. Its lines have no "Trace[N]:", and it is not read.
func IsUnnumbered(message []byte) bool {
	return scan.HasPrefix(message, `Trace "`) && strings.Contains(string(message), `" (started `)
}
