package model

import "slices"

// Clone returns a copy that outlasts the Arena that the trace is from.
func (t *Trace) Clone() *Trace {
	clone := *t
	clone.Items = slices.Clone(t.Items)
	for i := range clone.Items {
		clone.Items[i].Fields = slices.Clone(clone.Items[i].Fields)
	}
	if t.Request != nil {
		clone.Request = new(*t.Request)
	}
	return &clone
}
