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
	texts   map[string]string
	actions map[string]*model.Action
	key     []byte
}

const (
	// maxNames has room for the nodes and the namespaces of the largest clusters.
	maxNames   = 30_000
	maxNameLen = 256
)

// fill completes a request with values that do not point into the log's text.
func (n *names) fill(served *model.Served, glance *kube.Glance, id, user, userAgent jsonscan.Value) {
	program, _, _ := bytes.Cut(userAgent.Raw(), []byte("/"))
	program, _, _ = bytes.Cut(program, []byte(" "))
	served.User, served.Program = n.intern(user.Raw()), n.intern(bytes.TrimSuffix(program, []byte(`\`)))
	served.IsStream, served.IsWholeList = glance.IsStream, glance.IsWholeList
	if !served.IsComplete || served.IsStream {
		return
	}
	served.Action = n.action(&glance.Action)
	n.key = append(n.key[:0], glance.Namespace...)
	served.Namespace = n.intern(n.key)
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
