package kube

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"unsafe"

	"github.com/klogtrace/klogtrace/internal/meaning"
	"github.com/klogtrace/klogtrace/internal/model"
)

// This file reads a request from its verb and URI, which is how both the audit
// log and request lines give it.

// methods holds the HTTP method of each verb that is not one itself. A CONNECT
// in a request line stands for a GET or a POST.
var methods = map[string]string{
	"get": "GET", "list": "GET", "watch": "GET", "create": "POST", "update": "PUT", "patch": "PATCH",
	"delete": "DELETE", "deletecollection": "DELETE",
	"LIST": "GET", "WATCH": "GET", "WATCHLIST": "GET", "APPLY": "PATCH", "DELETECOLLECTION": "DELETE", "CONNECT": "",
	"post": "POST", "put": "PUT", "head": "HEAD", "options": "OPTIONS",
}

// verbs holds the verb of each method on a resource.
var verbs = map[string]string{"GET": "get", "HEAD": "get", "POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete", "": "connect"}

// readURI fills r from a verb of either log, and a URI. It does not allocate.
func readURI(r *model.Request, verb, uri string) (query string) {
	method, known := methods[verb]
	if !known {
		method = verb
	}
	r.Method, r.Verb = method, cmp.Or(verbs[method], verb)
	r.Path, query, _ = strings.Cut(uri, "?")
	if strings.HasPrefix(r.Path, "/") {
		readPath(r)
	}
	watch := parameter(query, "watch")
	switch {
	case r.Resource == "":
		r.Scope = ""
	case verb == "watch", verb == "WATCH", r.Verb == "get" && r.Name == "" && watch != "" && watch != "false" && watch != "0":
		r.Verb = "watch"
	case r.Verb == "get" && r.Name == "":
		r.Verb = "list"
	case r.Verb == "delete" && r.Name == "":
		r.Verb = "deletecollection"
	}
	return query
}

// parameter returns the first value of that name in a query, still escaped.
func parameter(query, name string) string {
	for pair := range strings.SplitSeq(query, "&") {
		if key, value, _ := strings.Cut(pair, "="); key == name {
			return value
		}
	}
	return ""
}

// requestOfURI returns the request as a block would describe it.
func requestOfURI(verb, uri, userAgent string, status int) *model.Request {
	r := &model.Request{UserAgent: userAgent, Program: programOf(userAgent), Status: status}
	readURI(r, verb, uri)
	r.Path, r.Name = unescapePath(r.Path), unescapePath(r.Name)
	if r.Resource == "" {
		r.Verb = strings.ToLower(cmp.Or(r.Method, verb))
	}
	return r
}

func unescapePath(path string) string {
	if decoded, err := url.PathUnescape(path); err == nil {
		return strings.ToValidUTF8(decoded, "\uFFFD")
	}
	return path
}

// Glance is what is needed of every request, however fast.
type Glance struct {
	IsWatch bool
	// IsStream and IsWholeList are as in model.Served.
	IsStream, IsWholeList bool
	// These point into the line. Action has a Target only if it has no Resource, and its Verb is then a method.
	Action    model.Action
	Namespace string
}

// GlanceAt looks at a request's verb and URI without allocating.
func GlanceAt(verb, uri []byte) Glance {
	// These strings share the bytes of the line.
	view := func(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
	if view(verb) == "watch" || view(verb) == "WATCH" {
		return Glance{IsWatch: true, IsStream: true}
	}
	var r model.Request
	query := readURI(&r, view(verb), view(uri))
	glance := Glance{IsWatch: r.Verb == "watch", IsStream: meaning.IsStream(&r, ""), Namespace: r.Namespace}
	glance.Action = model.Action{Verb: r.Verb, Group: r.Group, Resource: r.Resource, Subresource: r.Subresource}
	switch {
	case r.Resource == "":
		glance.Action = model.Action{Verb: cmp.Or(r.Method, view(verb)), Target: r.Path}
	case r.Verb == "list":
		limit := parameter(query, "limit")
		glance.IsWholeList = limit == "" || limit == "0"
	}
	return glance
}

// IsFailure reports whether a status means that the server did not do its job.
func IsFailure(status int) bool {
	return status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}
