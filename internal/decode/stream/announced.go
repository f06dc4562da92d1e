package stream

// Announced is what a source said of itself when its program started. It holds for
// weeks, long after rotation has removed that line, so a reader that restarts stores it.
type Announced struct {
	Instance       string `json:"instance,omitempty"`
	Component      string `json:"component,omitempty"`
	IsStdout       bool   `json:"stdout,omitempty"`
	Service        string `json:"service,omitempty"`
	Version        string `json:"version,omitempty"`
	StorageVersion string `json:"storage_version,omitempty"`
}

// Announced returns what the sources have announced so far.
func (d *Decoder) Announced() (all []Announced) {
	add := func(name sourceName, s *source) {
		if h := &s.history; h.Version != "" || h.Shown() != "" || h.Storage.Version != "" {
			all = append(all, Announced{name.instance, name.component, name.isStdout, h.Shown(), h.Version, h.Storage.Version})
		}
	}
	for _, s := range d.framer.sources {
		add(nameOf(s.key), s)
	}
	for name, s := range d.inherited {
		add(name, s)
	}
	return all
}

// Recall tells a new Decoder what was announced before its first line.
func (d *Decoder) Recall(all []Announced) {
	d.inherited = map[sourceName]*source{}
	for _, a := range all {
		s := &source{calendar: calendar{year: d.options.Year}}
		s.history.Recall(a.Service)
		s.history.Version, s.history.Storage.Version = a.Version, a.StorageVersion
		d.inherited[sourceName{a.Instance, a.Component, a.IsStdout}] = s
	}
}
