package model

import "time"

// SkipReason says why lines gave neither a span nor a record.
type SkipReason uint8

// The reasons for skipping lines.
const (
	BelowSeverity SkipReason = iota
	WebhookEcho
	NotKlog
	BelowDuration
	// OtherText is what belongs beside the logs: tables, dumps, and the lines of programs that are no part of the control plane.
	OtherText
	LineTooLong
	BlockTooLarge
	BlockTooDeep
	TooManySources
	AuditIncomplete
	AuditNotRead
	RecordTooLarge
	// SkipReasons is the number of reasons.
	SkipReasons
)

var skipReasons = [SkipReasons]struct{ name, text string }{
	BelowSeverity:   {"below_severity", "below the minimum severity"},
	WebhookEcho:     {"webhook_echo", "repeating a webhook failure"},
	NotKlog:         {"not_klog", "not klog"},
	BelowDuration:   {"below_duration", "about no slow or failed request"},
	OtherText:       {"other_text", "tables, dumps or other programs' text"},
	LineTooLong:     {"line_too_long", "over the limit of 1 MiB for a line"},
	BlockTooLarge:   {"block_too_large", "over the limit of 8 MiB for a block, or for all open blocks together"},
	BlockTooDeep:    {"block_too_deep", "over the limit of 64 levels for a block"},
	TooManySources:  {"too_many_sources", "over the limit of 10,000 sources"},
	AuditIncomplete: {"audit_incomplete", "of an audit log, but cut off or without the times of the request"},
	RecordTooLarge:  {"record_too_large", "over the limit of 8 MiB or 10,000 columns for a row or a JSON value"},
	AuditNotRead:    {"audit_not_read", "of an audit log in the legacy format or from GKE, which hold no duration and are not read"},
}

// String returns the reason's name in telemetry.
func (r SkipReason) String() string { return skipReasons[r].name }

// Describe completes the phrase "lines that are".
func (r SkipReason) Describe() string { return skipReasons[r].text }

// IsLimit reports whether the lines were lost to a limit or to their form, which deserves a warning.
func (r SkipReason) IsLimit() bool { return r >= LineTooLong }

// Stats counts what became of the input.
type Stats struct {
	// Lines counts all lines but blank ones, and Known those of a format that is read.
	Lines, Known int64
	Blocks       int64
	Incomplete   int64
	// Requests counts the finished requests in audit events and request lines, however fast.
	Requests int64
	Spans    int64
	// Records includes Fragments, and Fragments includes Headless: those whose
	// block's first line is missing.
	Records, Fragments, Headless int64
	Skipped                      [SkipReasons]int64
	// Damaged counts the lines or blocks that were spoiled, by kind.
	Damaged [Damages]int64
	// LongestFragment is the headless fragment whose block took longest, or nil.
	LongestFragment *Event
	// TimeWentBack counts the lines that are much older than the line above them.
	TimeWentBack int64
	// Where holds the first line that each count concerns.
	Where Places
	// First and Last bound the times of the spans and records.
	First, Last time.Time
}

// Add adds other's counts.
func (s *Stats) Add(other *Stats) {
	s.Lines += other.Lines
	s.Known += other.Known
	s.Blocks += other.Blocks
	s.Incomplete += other.Incomplete
	s.Requests += other.Requests
	s.Spans += other.Spans
	s.Records += other.Records
	s.Fragments += other.Fragments
	s.Headless += other.Headless
	for reason, count := range other.Skipped {
		s.Skipped[reason] += count
	}
	for damage, count := range other.Damaged {
		s.Damaged[damage] += count
	}
	s.TimeWentBack += other.TimeWentBack
	s.Where.add(&other.Where)
	s.NoteFragment(other.LongestFragment)
	s.Cover(other.First, other.Last)
}

// Cover widens First and Last to take in a stretch of time, unless from is zero.
func (s *Stats) Cover(from, to time.Time) {
	if from.IsZero() {
		return
	}
	if s.First.IsZero() || from.Before(s.First) {
		s.First = from
	}
	if to.After(s.Last) {
		s.Last = to
	}
}

// NoteFragment keeps the fragment if its block is the longest so far. e may be nil.
func (s *Stats) NoteFragment(e *Event) {
	if e != nil && e.LostBlock.Length > 0 && (s.LongestFragment == nil || e.LostBlock.Length > s.LongestFragment.LostBlock.Length) {
		s.LongestFragment = e
	}
}

// Skip counts lines that were skipped, of which the first is at that place.
func (s *Stats) Skip(reason SkipReason, lines int64, at Place) {
	s.Skipped[reason] += lines
	if reason.IsLimit() {
		s.Where.Skipped[reason].Note(at)
	}
}
