package verdict

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// maxCalls is how many calls of one server wait for their request.
	maxCalls = 512
	// callLifetime is how long a call waits. The server ends a request after a minute.
	callLifetime = 70 * time.Second
	// maxCallLinks is how many of its calls a request links to.
	maxCallLinks = 32
	// maxStretches is how many of an etcd call's stretches are remembered.
	maxStretches = 16
	// clockSlack allows for clocks that are cut to the millisecond.
	clockSlack = 3 * time.Millisecond
	// printSlack allows for blocks that are printed slightly out of order.
	printSlack = time.Second
	// maxCallGap is how long a busy server may take between a request's start or
	// end, and its calls.
	maxCallGap = 200 * time.Millisecond
)

// call is a block of its own for a call to a webhook or to etcd. It is printed
// when the call returns, so before the request that made it.
type call struct {
	model.Interval
	ref model.Ref
	// stretches is where its time went.
	stretches []claim

	model.Call
	webhook     string
	webhookType model.WebhookType
	// request and etcdCall are the traces that took it. A webhook inside an
	// update belongs to one of each.
	request, etcdCall model.Ref
}

// recentCalls holds a server's latest calls, oldest first.
type recentCalls struct{ calls []call }

func (r *recentCalls) add(t *model.Trace, stretches []claim) {
	root := t.Root()
	for len(r.calls) > 0 && (root.End-r.calls[0].End).Abs() > callLifetime {
		r.calls = r.calls[1:]
	}
	if t.Call == nil || (root.Webhook == nil && !t.IsFlat) {
		return
	}
	if len(r.calls) == maxCalls {
		r.calls = r.calls[1:]
	}
	for i := len(r.calls) - 1; i >= 0 && r.calls[i].End >= root.End-printSlack; i-- {
		if r.calls[i].ref == t.Ref() {
			return // Delivered twice.
		}
	}
	c := call{Interval: root.Interval, ref: t.Ref(), stretches: slices.Clone(stretches[:min(len(stretches), maxStretches)]), Call: *t.Call}
	if root.Webhook != nil {
		c.webhook, c.webhookType = root.Webhook.Name, root.Webhook.Type
	}
	// The strings are copied so that they do not keep the batch's text alive.
	for _, text := range [...]*string{&c.webhook, &c.Resource, &c.Operation, &c.Key, &c.GoType} {
		*text = strings.Clone(*text)
	}
	for i := range c.stretches {
		c.stretches[i].detail = sharedCopy(c.stretches[i].detail)
	}
	r.calls = append(r.calls, c)
}

// match finds the calls that t made, and adds their claims to a. sawWebhook
// reports a long call to a webhook that t made or may have made.
func (r *recentCalls) match(t *model.Trace, a *attribution) (matched []model.Ref, sawWebhook bool) {
	root := t.Root()
	if t.Request == nil && !root.IsEtcdCall {
		return nil, false
	}
	var candidates []*call
	for i := len(r.calls) - 1; i >= 0 && r.calls[i].End >= root.Start-printSlack; i-- {
		c := &r.calls[i]
		if c.Start < root.Start-clockSlack || c.End > root.End+clockSlack || !c.suits(t) {
			continue
		}
		sawWebhook = sawWebhook || (c.webhookType != "" && c.Length() >= root.Length()/2)
		if owner := *c.owner(t); owner == (model.Ref{}) || owner == t.Ref() {
			candidates = append(candidates, c)
		}
	}
	for _, c := range chain(t, candidates) {
		*c.owner(t) = t.Ref()
		if len(matched) < maxCallLinks {
			matched = append(matched, c.ref)
		}
		if c.webhookType != "" {
			a.add(claim{Interval: c.Interval, rank: rankWebhook, cause: model.CauseWebhook, detail: c.webhook})
			continue
		}
		for _, stretch := range c.stretches {
			stretch.rank = rankCall
			a.add(stretch)
		}
	}
	return matched, sawWebhook
}

func (c *call) owner(t *model.Trace) *model.Ref {
	if t.Request != nil {
		return &c.request
	}
	return &c.etcdCall
}

// chain picks the calls that one request can have made. Requests overlap, so a
// call that merely lies within t proves nothing: it must share t's audit ID, or
// adjoin t's start, its end or another call of its own.
func chain(t *model.Trace, candidates []*call) (chosen []*call) {
	root := t.Root()
	// A request's first call follows its start closely, but it may end well after its last.
	misfit := func(c *call) time.Duration { return 4*(c.Start-root.Start) + (root.End - c.End) }
	slices.SortStableFunc(candidates, func(x, y *call) int { return cmp.Compare(misfit(x), misfit(y)) })
	slack := max(maxCallGap, root.Length()/10)
	for grew := true; grew && len(chosen) < maxCallLinks; {
		grew = false
		for i, c := range candidates {
			if c == nil || slices.ContainsFunc(chosen, c.excludes) {
				continue
			}
			adjoins := func(other *call) bool { return c.Overlap(other.Interval) >= -slack }
			if c.ref.Trace == t.ID || c.Start-root.Start <= slack || root.End-c.End <= slack || slices.ContainsFunc(chosen, adjoins) {
				chosen, candidates[i], grew = append(chosen, c), nil, true
			}
		}
	}
	slices.SortStableFunc(chosen, func(x, y *call) int { return cmp.Compare(x.Start, y.Start) })
	return chosen
}

// excludes reports whether one request cannot have made both calls.
func (c *call) excludes(other *call) bool {
	if c.Overlap(other.Interval) <= clockSlack {
		return false
	}
	if (c.webhookType == "") != (other.webhookType == "") {
		// A webhook may run inside an etcd call.
		return c.Overlap(other.Interval) < min(c.Length(), other.Length())-clockSlack
	}
	sideBySide := c.webhookType == model.Validating && other.webhookType == model.Validating
	return !sideBySide || c.webhook == other.webhook || (c.Start-other.Start).Abs() > maxCallGap/2
}

// suits reports whether the call is about what t is about. t is a request or a call to etcd.
func (c *call) suits(t *model.Trace) bool {
	request := t.Request
	switch {
	case c.webhookType == model.Conversion:
		resource, group, _ := strings.Cut(c.webhook, ".")
		if request != nil {
			return request.Resource == resource && request.Group == group
		}
		return strings.HasPrefix(t.Call.Key, "/"+group+"/"+resource) || (t.Call.Key == "" && isUnstructured(t.Call.GoType))
	case !t.IsFlat:
		return false
	case c.webhookType != "" && request != nil:
		return c.Resource == request.Resource && admits(c.Operation, request.Verb)
	case c.webhookType != "":
		return t.Call.IsUpdate && typeSuits(t.Call.GoType, c.Resource)
	}
	return request != nil && (c.ref.Trace == t.ID || c.etcdSuits(request))
}

func admits(operation, verb string) bool {
	switch operation {
	case "CREATE":
		return verb == "create" || verb == "update" || verb == "patch" // The last two can create.
	case "UPDATE":
		return verb == "update" || verb == "patch"
	case "DELETE":
		return verb == "delete" || verb == "deletecollection"
	}
	return false
}

// etcdSuits compares a request with a call to etcd that does not share its audit ID.
func (c *call) etcdSuits(r *model.Request) bool {
	switch {
	case c.Key != "" && c.GoType != "":
		return false // Only 1.25 prints both, and with them the audit ID, which differs.
	case c.IsUpdate:
		return !r.IsRead() && (r.Verb != "create" || r.Subresource != "") && typeSuits(c.GoType, r.Resource)
	}
	return (r.Verb == "list" || r.Verb == "deletecollection") && strings.Contains(c.Key, "/"+cmp.Or(etcdNames[r.Resource], r.Resource)) &&
		strings.Contains(c.Key, r.Namespace)
}

// etcdNames holds the resources whose keys are spelled differently.
var etcdNames = map[string]string{"nodes": "minions", "replicationcontrollers": "controllers", "ingresses": "ingress"}

func isUnstructured(goType string) bool { return strings.HasSuffix(goType, "Unstructured") }

// typeSuits compares a Go type such as *core.ConfigMap with a resource such as configmaps.
func typeSuits(goType, resource string) bool {
	kind := strings.ToLower(goType[strings.LastIndexByte(goType, '.')+1:])
	return isUnstructured(goType) || strings.HasPrefix(resource, strings.TrimSuffix(kind, "y"))
}
