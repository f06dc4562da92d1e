package envelope

// IsInSection reports whether the latest line stands below a title that names its source.
func (r *Reader) IsInSection() bool { return r.section != r.input }
