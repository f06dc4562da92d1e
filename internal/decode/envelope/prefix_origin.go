package envelope

import (
	"bytes"
	"cmp"
	"strings"
)

// coreDNSPlugin is what CoreDNS puts before the lines of its Kubernetes client, Trace blocks among them.
const coreDNSPlugin = "plugin/kubernetes"

// isStern reports whether the names are stern's [NAMESPACE] POD CONTAINER.
// Any two words would pass for that, so the pod must be named after the container.
func (p *prefix) isStern() bool {
	if p.program != nil || p.nameCount < 2 || p.nameCount > 3 {
		return false
	}
	pod, container := p.names[p.nameCount-2], p.names[p.nameCount-1]
	return bytes.Contains(pod, container) || (bytes.IndexByte(pod, '-') > 0 && componentIn(string(container)) != "")
}

func (r *Reader) setPrefixOrigin(p *prefix) {
	if p.file == nil && p.pod == nil && p.program == nil && p.nameCount == 0 {
		return
	}
	r.key = p.appendIdentity(append(r.key[:0], r.outerKey...))
	if r.useOrigin() {
		return
	}
	// Words of an unknown prefix may be different on every line. That is no
	// reason to lose lines, so they go to the input's own source.
	if isGuess := p.pod == nil && p.program == nil && !p.isStern(); !isGuess || len(r.origins) < MaxSources/10 {
		r.addOrigin(p.origin())
	}
}

// appendIdentity appends all that tells the prefix's source from others.
func (p *prefix) appendIdentity(key []byte) []byte {
	key = append(append(key, p.file...), 0)
	key = append(append(key, p.pod...), 0)
	key = append(append(key, p.program...), 0)
	for _, name := range p.names[:p.nameCount] {
		key = append(append(key, name...), 0)
	}
	return key
}

func (p *prefix) origin() Origin {
	var o Origin
	if p.file != nil {
		o = FromPath(string(p.file))
	}
	names := make([]string, p.nameCount)
	for i := range names {
		names[i] = string(p.names[i])
	}
	switch {
	case p.pod != nil:
		o.Pod, o.Container, _ = strings.Cut(string(p.pod), "/")
		o.Component = o.Container
	case p.program != nil:
		o.setTag(string(p.program))
		if p.isRelayed {
			o.Writer = cmp.Or(o.Writer, string(p.program))
		}
		if len(names) > 0 {
			o.Host = names[len(names)-1]
		}
	case p.isStern():
		o.Pod, o.Container = names[len(names)-2], names[len(names)-1]
		o.Component = o.Container
		if len(names) == 3 {
			o.Namespace = names[0]
		}
	case len(names) == 1 && names[0] == coreDNSPlugin:
		o.Stream, o.Writer = names[0], "coredns"
	case len(names) > 0:
		o.Stream = strings.Join(names, " ")
		o.Component = componentIn(o.Stream)
		if o.Component == "" {
			o.Writer = programOfName(o.Stream)
		}
	}
	return o
}
