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
	service, version string
	server           *model.Server
}

// serverOf returns the program that writes the source's klog lines.
func (d *Decoder) serverOf(s *source) *model.Server { return d.componentOf(s, s.history.Service) }

// writerOf returns the program that wrote an entry with that meaning.
func (d *Decoder) writerOf(s *source, e *klog.Entry, meaning *model.Meaning) *model.Server {
	return d.componentOf(s, s.history.ServiceOf(e, meaning))
}

// componentOf is serverOf for a line that shows its service. A path or a wrapper that names one wins.
func (d *Decoder) componentOf(s *source, shown string) *model.Server {
	return d.cachedServer(s, cmp.Or(s.key.Origin.Component, shown, model.APIServer), s.history.Version)
}

// storageOf returns the source's etcd or kine.
func (d *Decoder) storageOf(s *source, program etcd.Program) *model.Server {
	return d.cachedServer(s, string(program), s.history.Storage.Version)
}

func (d *Decoder) cachedServer(s *source, service, version string) *model.Server {
	i := slices.IndexFunc(s.servers, func(known knownServer) bool { return known.service == service })
	if i < 0 {
		i, s.servers = len(s.servers), append(s.servers, knownServer{service: service})
	}
	known := &s.servers[i]
	if known.server == nil || known.version != version {
		known.server, known.version = newServer(s.key.Origin, service, version, &d.options), version
	}
	return known.server
}

// newServer describes the server of that origin and version. Attributes that
// came with the log win over what was detected, and settings over both.
func newServer(o *envelope.Origin, service, version string, options *Options) *model.Server {
	detected := model.Server{
		Service: service, Instance: o.Instance(), Version: version, Cluster: o.Cluster,
		Namespace: o.Namespace, Pod: o.Pod, PodUID: o.PodUID, Container: o.Container, Host: o.Host, Cloud: o.Cloud,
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
		attr.SetOnServer(server, "service.name", service)
	}
	if server.Detected == "" && server.Service != service {
		server.Detected = validText(service)
	}
	return server
}

// validText is for text that is not part of an entry, such as a file's name.
func validText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }
