package model

import (
	"strconv"
	"strings"
)

// Server is a program that wrote a log. Many traces and events point to one
// Server, so it never changes once it is in use.
type Server struct {
	// Service names the program, and Instance tells it from others of its kind.
	Service, Instance, Version string
	// Detected is the program, if Service has another name for it. Use Program.
	Detected string

	Cluster, Namespace, Pod, PodUID, Container, Host string
	Cloud                                            Cloud

	// HostLabel is what the paths of all saved logs together call its host, if Host is not known. It is no attribute.
	HostLabel string
	// Other holds the resource attributes that have no field here, as plain Go values.
	Other map[string]any
}

// Cloud describes a managed cluster, in the words of the semantic conventions.
type Cloud struct {
	Provider, Platform, Region, Zone, Account, ResourceID string
}

// ServerKey is equal for all logs of one server, whatever version it ran.
type ServerKey struct{ Instance, Service, Cluster, Host, Detected string }

// Minor is MinorOf for the server's version.
func (s *Server) Minor() int { return MinorOf(s.Version) }

// MinorOf returns the 31 of Kubernetes v1.31.4, or 0 for any other text.
func MinorOf(version string) int {
	rest, isKubernetes := strings.CutPrefix(version, "v1.")
	if !isKubernetes {
		return 0
	}
	afterDigits := strings.TrimLeft(rest, "0123456789")
	minor, _ := strconv.Atoi(rest[:len(rest)-len(afterDigits)]) // It is 0 without a digit.
	return minor
}

// IsStorage reports whether the server is etcd, or stands in for it.
func (s *Server) IsStorage() bool { return s.Program() == Etcd || s.Program() == Kine }

// Key returns what tells the server from others.
func (s *Server) Key() ServerKey {
	return ServerKey{s.Instance, s.Service, s.Cluster, s.Host, s.Detected}
}
