package stream

import (
	"bytes"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
	"github.com/klogtrace/klogtrace/internal/decode/kube"
	"github.com/klogtrace/klogtrace/internal/decode/mask"
	"github.com/klogtrace/klogtrace/internal/model"
)

// names interns what is counted of every request, so that counting allocates nothing.
type names struct {
	texts    map[string]string
	actions  map[string]*model.Action
	key, uri []byte
	// Most requests are those of probes and leases, where the same client asks the same again and again.
	asked   pairCache[asked]
	clients pairCache[client]
}

const (
	// maxNames has room for the nodes and the namespaces of the largest clusters.
	maxNames   = 30_000
	maxNameLen = 256
)

// asked is what a request's verb and URI say. It does not point into the log's text.
type asked struct {
	// action and namespace are not set for a stream.
	action                         *model.Action
	namespace                      string
	isWatch, isStream, isWholeList bool
}

type client struct{ user, program string }

// read returns what a verb and a URI say. That is valid until the next call.
func (n *names) read(verb, uri jsonscan.Value) *asked {
	a, isKnown := n.asked.at(verb, uri)
	if isKnown {
		return a
	}
	n.uri = uri.AppendText(n.uri[:0])
	glance := kube.GlanceAt(verb.Raw(), n.uri)
	*a = asked{
		isWatch: glance.IsWatch, isStream: glance.IsStream,
		isWholeList: glance.IsWholeList || (glance.IsWatch && bytes.Contains(n.uri, []byte("sendInitialEvents=true"))),
	}
	if !a.isStream {
		a.action = n.action(&glance.Action)
		n.key = append(n.key[:0], glance.Namespace...)
		a.namespace = n.intern(n.key)
	}
	return a
}

// fill completes a request with values that do not point into the log's text.
func (n *names) fill(served *model.Served, a *asked, id, user, userAgent jsonscan.Value) {
	c, isKnown := n.clients.at(user, userAgent)
	if !isKnown {
		program, _, _ := bytes.Cut(userAgent.Raw(), []byte("/"))
		program, _, _ = bytes.Cut(program, []byte(" "))
		*c = client{n.intern(user.Raw()), n.intern(bytes.TrimSuffix(program, []byte(`\`)))}
	}
	served.User, served.Program = c.user, c.program
	served.IsStream, served.IsWholeList = a.isStream, a.isWholeList
	if !served.IsComplete || served.IsStream {
		return
	}
	served.Action, served.Namespace = a.action, a.namespace
	if raw := id.Raw(); len(raw) > 0 {
		served.ID = xxhash.Sum64(raw)
	}
}

// intern returns the content of a JSON string, which is given without its quotes.
func (n *names) intern(raw []byte) string {
	if len(raw) == 0 {
		return ""
	}
	raw = raw[:min(len(raw), maxNameLen)]
	if name, known := n.texts[string(raw)]; known {
		return name
	}
	if n.texts == nil || len(n.texts) == maxNames {
		n.texts = map[string]string{}
	}
	key := string(raw)
	n.texts[key] = keptName(jsonscan.Value(`"` + key + `"`).Text())
	return n.texts[key]
}

func (n *names) action(seen *model.Action) *model.Action {
	n.key = n.key[:0]
	for _, part := range [...]string{seen.Verb, seen.Group, seen.Resource, seen.Subresource, seen.Target} {
		n.key = append(append(n.key, part[:min(len(part), maxNameLen)]...), '/')
	}
	if known := n.actions[string(n.key)]; known != nil {
		return known
	}
	if n.actions == nil || len(n.actions) == maxNames {
		n.actions = map[string]*model.Action{}
	}
	a := model.NewAction(strings.ToLower(keptName(seen.Verb)), keptName(seen.Group), keptName(seen.Resource), keptName(seen.Subresource), keptName(seen.Target))
	n.actions[string(n.key)] = a
	return a
}

func keptName(name string) string {
	return strings.Clone(mask.Text(validText(name[:min(len(name), maxNameLen)])))
}

func (d *Decoder) wantsDescription(served *model.Served) bool {
	return d.options.DescribeRequests && served.Action != nil
}

// describeLatest gives the request that was just counted its trace.
func (d *Decoder) describeLatest(answer *kube.Answer) {
	t := answer.Trace()
	mask.Trace(t)
	d.out.Served[len(d.out.Served)-1].Trace = t
}
