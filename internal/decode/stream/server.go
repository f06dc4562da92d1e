package stream

import (
	"cmp"
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format/etcd"
	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/model"
)

// knownServer is made when first needed, and again when the log announces another version.
type knownServer struct {
	program, version string
	server           *model.Server
}

// serverOf returns the program that writes the source's klog lines.
func (d *Decoder) serverOf(s *source) *model.Server { return d.cachedServer(s, s.history.Program()) }

// writerOf returns the program that wrote an entry with that meaning.
func (d *Decoder) writerOf(s *source, e *klog.Entry, meaning *model.Meaning) *model.Server {
	program := s.history.ProgramOf(e, meaning)
	d.followProgram(s)
	return d.cachedServer(s, program)
}

// storageOf returns the source's etcd or kine.
func (d *Decoder) storageOf(s *source, program etcd.Program) *model.Server {
	return d.cachedServer(s, string(program))
}

func (d *Decoder) cachedServer(s *source, program string) *model.Server {
	version := s.history.Version
	if program == model.Etcd || program == model.Kine {
		version = s.history.Storage.Version
	}
	i := slices.IndexFunc(s.servers, func(known knownServer) bool { return known.program == program })
	if i < 0 {
		i, s.servers = len(s.servers), append(s.servers, knownServer{program: program})
	}
	known := &s.servers[i]
	if known.server == nil || known.version != version {
		known.server, known.version = newServer(s.key.Origin, program, version, &d.options), version
	}
	return known.server
}

// followProgram gives a log's first lines to their program once a later line has shown it, if they have not left yet.
func (d *Decoder) followProgram(s *source) {
	if s.isProgramKnown {
		return
	}
	assumed := s.assumedProgram
	s.assumedProgram, s.isProgramKnown = s.history.Program(), s.history.IsProgramKnown()
	i := slices.IndexFunc(s.servers, func(known knownServer) bool { return known.program == assumed })
	if i < 0 || assumed == s.assumedProgram || assumed == model.Etcd {
		return
	}
	wrong := s.servers[i].server
	s.servers = slices.Delete(s.servers, i, i+1)
	for _, e := range d.out.Events {
		if e.Server == wrong {
			e.Server = d.serverOf(s)
		}
	}
	for _, t := range d.out.Traces {
		if t.Server == wrong {
			t.Server = d.serverOf(s)
		}
	}
}

// newServer describes the server of that origin and version. Attributes that
// came with the log win over what was detected, and settings over both.
func newServer(o *envelope.Origin, program, version string, options *Options) *model.Server {
	detected := model.Server{
		Service: cmp.Or(o.Component, program), Detected: program, Instance: o.Instance(), Version: version, Cluster: o.Cluster,
		Namespace: o.Namespace, Pod: o.Pod, PodUID: o.PodUID, Container: o.Container, Host: o.Node(), Cloud: o.Cloud,
	}
	// The same plain path is on every node, so the host is what tells them apart.
	if host := options.Resource[attr.Host]; host != "" && o.IsNamedByPath() {
		detected.Instance = host + ":" + detected.Instance
	}
	server := &model.Server{}
	attr.OfServer(&detected, func(key string, value any) { attr.SetOnServer(server, key, validText(value.(string))) })
	for key, value := range options.Incoming {
		attr.SetOnServer(server, key, value)
	}
	for key, value := range options.Resource {
		attr.SetOnServer(server, validText(key), validText(value))
	}
	// One receiver may read both logs under one name, but diagnosis must tell them apart.
	if detected.IsStorage() {
		attr.SetOnServer(server, "service.name", program)
	}
	if server.Detected == server.Service {
		server.Detected = ""
	}
	return server
}

// validText is for text that is not part of an entry, such as a file's name.
func validText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }
