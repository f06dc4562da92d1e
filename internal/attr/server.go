package attr

import (
	"maps"
	"slices"

	"github.com/klogtrace/klogtrace/internal/model"
)

// The resource attributes that decide how a server is named.
const (
	ServiceInstance = "service.instance.id"
	Host            = "host.name"
)

// serverFields lists the resource attributes that have a field in the model.
var serverFields = []struct {
	name string
	in   func(*model.Server) *string
}{
	{"service.name", func(s *model.Server) *string { return &s.Service }},
	{ServiceInstance, func(s *model.Server) *string { return &s.Instance }},
	{"service.version", func(s *model.Server) *string { return &s.Version }},
	{Program, func(s *model.Server) *string { return &s.Detected }},
	{"k8s.cluster.name", func(s *model.Server) *string { return &s.Cluster }},
	{"k8s.namespace.name", func(s *model.Server) *string { return &s.Namespace }},
	{"k8s.pod.name", func(s *model.Server) *string { return &s.Pod }},
	{"k8s.pod.uid", func(s *model.Server) *string { return &s.PodUID }},
	{"k8s.container.name", func(s *model.Server) *string { return &s.Container }},
	{Host, func(s *model.Server) *string { return &s.Host }},
	{"cloud.provider", func(s *model.Server) *string { return &s.Cloud.Provider }},
	{"cloud.platform", func(s *model.Server) *string { return &s.Cloud.Platform }},
	{"cloud.region", func(s *model.Server) *string { return &s.Cloud.Region }},
	{"cloud.availability_zone", func(s *model.Server) *string { return &s.Cloud.Zone }},
	{"cloud.account.id", func(s *model.Server) *string { return &s.Cloud.Account }},
	{"cloud.resource_id", func(s *model.Server) *string { return &s.Cloud.ResourceID }},
}

// OfServer yields a server's resource attributes, as plain Go values in a stable order.
func OfServer(s *model.Server, yield func(key string, value any)) {
	for _, field := range serverFields {
		if text := *field.in(s); text != "" {
			yield(field.name, text)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.Other)) {
		yield(key, s.Other[key])
	}
}

// SetOnServer gives a server one resource attribute, in place of any value that it had.
func SetOnServer(s *model.Server, key string, value any) {
	delete(s.Other, key)
	text, _ := value.(string)
	for _, field := range serverFields {
		if field.name != key {
			continue
		}
		*field.in(s) = text
		if text != "" {
			return
		}
	}
	if s.Other == nil {
		s.Other = map[string]any{}
	}
	s.Other[key] = value
}
