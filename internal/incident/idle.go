package incident

// IsIdle reports whether nothing waits and nothing is open, so that time alone can change nothing.
func (t *Timeline) IsIdle() bool {
	waiting := len(t.traces.slow.items) + len(t.traces.brief.items) + len(t.traces.ahead.items) + len(t.parts.early.tasks) + len(t.parts.late.tasks)
	return waiting == 0 && len(t.open) == 0 && t.settled >= t.stepped-LookAhead
}
