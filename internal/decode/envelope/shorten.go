package envelope

// Filter shortens a line that it gets piece by piece.
type Filter interface {
	// Append appends what is needed of a piece to dst, which may end where the piece begins.
	Append(dst, piece []byte) []byte
}

// shorten returns a line that is over the limit without the parts that its format can spare, if any.
func (r *Reader) shorten(line []byte) []byte {
	if len(line) <= MaxLineSize {
		return line
	}
	if filter := r.syntax.FilterFor(line); filter != nil {
		return filter.Append(nil, line)
	}
	return line
}

// add adds a piece to a line, as far as the limit allows.
func (p *partial) add(piece []byte, syntax Syntax) {
	if p.filter != nil {
		p.text = p.filter.Append(p.text, piece)
	} else {
		wasShort := len(p.text) <= MaxLineSize
		p.text = append(p.text, piece...)
		if wasShort && len(p.text) > MaxLineSize {
			p.filter = syntax.FilterFor(p.text)
		}
		if p.filter != nil {
			p.text = p.filter.Append(p.text[:0], p.text)
		}
	}
	p.text = p.text[:min(len(p.text), MaxRawLineSize)]
}
