package stream

import "github.com/klogtrace/klogtrace/internal/decode/envelope"

// Section ends all sources.
func (f *framer) Section() {
	for _, s := range f.sources {
		f.end(s)
		f.to.removeSource(s)
	}
	f.sources, f.latest, f.hasSections = nil, nil, true
	clear(f.index)
}

func (f *framer) source(key envelope.Source) *source {
	if f.latest != nil && f.latest.key == key {
		return f.latest
	}
	s, known := f.index[key]
	if !known {
		s = &source{}
		s.setKey(key)
		f.sources, f.index[key] = append(f.sources, s), s
		f.to.addSource(s)
		// The title of a pod's log, or of minikube's table of commands, shows a bundle, whatever that holds.
		if origin := key.Origin; f.hasSections && (origin.Pod != "" || origin.Writer == "audit") {
			f.stats.Known++
		}
	}
	return s
}

// Rename gives the lines that came from one source to another, which has had none yet.
func (f *framer) Rename(from, to envelope.Source) {
	if s := f.index[from]; s != nil && f.index[to] == nil {
		delete(f.index, from)
		f.index[to] = s
		s.setKey(to)
	}
}
