package stream

import (
	"cmp"
	"strings"

	"github.com/klogtrace/klogtrace/internal/envelope"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/otlp/attr"
)

func (d *Decoder) serverOf(s *source) *model.Server {
	if s.server == nil || s.serverVersion != s.history.Version {
		s.server, s.serverVersion = newServer(s.key.Origin, s.history.Version, &d.options), s.history.Version
	}
	return s.server
}

// newServer describes the server of that origin and version. Attributes that
// came with the log win over what was detected, and settings over both.
func newServer(o *envelope.Origin, version string, options *Options) *model.Server {
	detected := model.Server{
		Service: cmp.Or(o.Component, model.APIServer), Instance: o.Instance(), Version: version, Cluster: o.Cluster,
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
	return server
}

// validText is for text that is not part of an entry, such as a file's name.
func validText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }
