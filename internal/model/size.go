package model

// This file estimates how many bytes of memory a value takes, for those who bound what they hold.

const (
	// structSize is about what an item, a request or an event takes beside its texts.
	structSize = 400
	// ServedSize is about what a Served takes.
	ServedSize = 200
	// CoverageSize is about what a Coverage takes.
	CoverageSize = 600
)

// Size returns about how much memory the trace takes.
func (t *Trace) Size() int {
	size := len(t.AuditID)
	for i := range t.Items {
		size += structSize + len(t.Items[i].Name) + t.Items[i].Fields.size()
	}
	if r := t.Request; r != nil {
		size += structSize + len(r.Path) + len(r.UserAgent) + len(r.User)
	}
	return size
}

// Size returns about how much memory the event takes.
func (e *Event) Size() int { return structSize + len(e.Summary) + e.Fields.size() }

func (f Fields) size() (size int) {
	for i := range f {
		size += len(f[i].Key) + len(f[i].Text)
	}
	return size
}
