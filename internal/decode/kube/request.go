package kube

import (
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/format/traceblock"
	"github.com/klogtrace/klogtrace/internal/meaning"
	"github.com/klogtrace/klogtrace/internal/model"
)

// requestOfBlock returns the request that a root stands for, or nil. Up to 1.15 its name holds the URL.
func requestOfBlock(root *traceblock.Item, arena *model.Arena) *model.Request {
	handler, path, _ := strings.Cut(root.Name, " ")
	if path == "" {
		path, _ = root.Field("url")
	}
	row := meaning.OfTrace(handler)
	if row.Verb == "" || !strings.HasPrefix(path, "/") {
		return nil
	}
	r := arena.NewRequest()
	r.Verb, r.Method, r.Path = row.Verb, row.Method, path
	readPath(r)
	for _, f := range root.Fields {
		setRequestField(r, f)
	}
	if r.Verb == "delete" && r.Name == "" && r.Resource != "" {
		r.Verb = "deletecollection"
	}
	return r
}

func setRequestField(r *model.Request, f traceblock.Field) {
	switch f.Key {
	case "api-group":
		r.Group = f.Value
	case "api-version":
		r.Version = f.Value
	case "resource":
		r.Resource = f.Value
	case "subresource":
		r.Subresource = f.Value
	case "namespace":
		r.Namespace = f.Value
	case "name":
		r.Name = f.Value
	case "scope":
		r.Scope = f.Value
	case "verb":
		if f.Value == "WATCH" || f.Value == "WATCHLIST" {
			r.Verb = "watch"
		}
	case "client":
		if f.Value != "<nil>" {
			r.ClientAddress = f.Value
		}
	case "protocol":
		r.Protocol = protocolVersion(f.Value)
	case "user-agent":
		r.UserAgent, r.Program = f.Value, programOf(f.Value)
	}
}

// readPath reads /api/VERSION/... or /apis/GROUP/VERSION/..., which goes on with
// [watch/][namespaces/NAMESPACE/]RESOURCE[/NAME[/SUBRESOURCE]].
func readPath(r *model.Request) {
	rest := r.Path[1:]
	next := func() (segment string) {
		segment, rest, _ = strings.Cut(rest, "/")
		return segment
	}
	switch next() {
	case "apis":
		r.Group = next()
	case "api":
	default:
		return
	}
	r.Version, r.Resource = next(), next()
	if r.Resource == "watch" {
		r.Verb, r.Resource = "watch", next()
	}
	r.Name, r.Subresource = next(), next()
	if r.Resource == "namespaces" {
		r.Namespace = r.Name
		if r.Subresource != "" && r.Subresource != "status" && r.Subresource != "finalize" {
			r.Resource, r.Name = r.Subresource, next()
			r.Subresource = next()
		}
	}
	switch {
	case r.Name != "" || r.Verb == "create":
		r.Scope = "resource"
	case r.Namespace != "":
		r.Scope = "namespace"
	default:
		r.Scope = "cluster"
	}
}

// requestName returns the name of a request's span, such as "Get pods/log".
func requestName(handler string, r *model.Request) string {
	switch {
	case r.Resource == "":
		return handler
	case r.Subresource == "":
		return handler + " " + r.Resource
	}
	return handler + " " + r.Resource + "/" + r.Subresource
}

// protocolVersion follows the conventions, which say "1.1" but "2".
func protocolVersion(protocol string) string {
	version := strings.TrimPrefix(protocol, "HTTP/")
	if version != "1.0" {
		version = strings.TrimSuffix(version, ".0")
	}
	return version
}

// programOf returns the first word of a user agent, without its version.
func programOf(userAgent string) string {
	name, _, _ := strings.Cut(userAgent, "/")
	name, _, _ = strings.Cut(name, " ")
	return name
}
