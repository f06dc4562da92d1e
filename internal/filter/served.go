package filter

import (
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/model"
)

// This file filters the requests that are only counted.

// summaryKeys are the attributes of a request that a model.Served has without its Trace.
var summaryKeys = []string{attr.User, attr.UserAgentName, attr.Verb, attr.Group, attr.Resource, attr.Subresource, attr.Namespace, attr.Status, attr.Source}

// diagnosisPrefixes begin the attributes that come from a block or from diagnosis.
var diagnosisPrefixes = []string{"apiserver.latency.", "apiserver.webhook.", "klog.", attr.PeerService}

// NeedsDiagnosis reports whether the filter asks for what is known only of slow requests.
func (f *Filter) NeedsDiagnosis() bool {
	return slices.ContainsFunc(f.where, func(c *condition) bool {
		return slices.ContainsFunc(diagnosisPrefixes, func(prefix string) bool { return strings.HasPrefix(c.key, prefix) })
	})
}

// NeedsDescriptions reports whether AdmitsServed needs the Trace of each request.
func (f *Filter) NeedsDescriptions() bool {
	return !f.NeedsDiagnosis() && slices.ContainsFunc(f.where, func(c *condition) bool { return !slices.Contains(summaryKeys, c.key) })
}

// AdmitsServed reports whether a request that has an Action passes. NoteTimes must have seen its batch.
func (f *Filter) AdmitsServed(request *model.Served) bool {
	if !f.IsSet() {
		return true
	}
	passes := f.overlaps(request.Interval) && f.where.match(func(to *probe) { to.served(request) })
	f.hasServed = f.hasServed || passes
	return passes
}

func (p *probe) served(request *model.Served) {
	if t := request.Trace; t != nil {
		p.server(request.Server)
		for i := range t.Items {
			attr.OfItem(t, &t.Items[i], p)
		}
		return
	}
	action := request.Action
	for _, pair := range [...][2]string{
		{attr.User, request.User},
		{attr.UserAgentName, request.Program},
		{attr.Source, string(request.Source)},
		{attr.Namespace, request.Namespace},
		{attr.Verb, action.Verb},
		{attr.Group, action.Group},
		{attr.Resource, action.Resource},
		{attr.Subresource, action.Subresource},
	} {
		if pair[1] != "" {
			p.PutStr(pair[0], pair[1])
		}
	}
	if request.Status != 0 {
		p.PutInt(attr.Status, int64(request.Status))
	}
}
