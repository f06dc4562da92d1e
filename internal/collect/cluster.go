package collect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	_ "k8s.io/client-go/plugin/pkg/client/auth" // OIDC, as kubectl has it.
	"k8s.io/client-go/tools/clientcmd"

	"github.com/klogtrace/klogtrace/internal/collect/manifest"
	"github.com/klogtrace/klogtrace/internal/version"
)

// Cluster gets logs through an API server.
type Cluster struct {
	client  *client
	context string
}

// NewCluster finds its server as kubectl does. The kubeconfig and the context may be empty.
func NewCluster(kubeconfig, contextName string, timeout time.Duration) (*Cluster, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	// To migrate would write a file.
	rules.ExplicitPath, rules.MigrationRules = kubeconfig, nil
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: contextName})
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("found no cluster in a kubeconfig; name one with --kubeconfig or --context")
	} else if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	config.UserAgent = "klogtrace/" + version.String()
	c, err := newClient(config, timeout)
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	raw, _ := loader.RawConfig() // It has just been loaded.
	return &Cluster{c, cmp.Or(contextName, raw.CurrentContext)}, nil
}

func (c *Cluster) collect(ctx context.Context, r *run) error {
	r.manifest.Context = c.context
	r.Progress("looking for the control plane at " + c.client.server.Host)
	d := &discovery{client: c.client, hosts: map[string]*host{}}
	if err := d.discover(ctx); err != nil {
		return fmt.Errorf("cannot use the API server at %s: %w", c.client.server.Host, err)
	}
	if len(d.hosts) == 0 {
		if managed := managedBy(append(d.signs, d.version, c.client.server.Hostname())); managed != nil {
			return managed
		}
		if len(d.gaps) == 0 {
			return errNoControlPlane
		}
	}
	r.lack(d.gaps...)
	each(slices.Sorted(maps.Keys(d.hosts)), func(_ int, name string) { d.hosts[name].collect(ctx, r) })
	if len(d.gaps) == 0 {
		r.lackUnseen("")
	}
	return nil
}

// discovery finds the hosts of a control plane.
type discovery struct {
	client  *client
	version string
	hosts   map[string]*host
	// gaps are the lists that were needed and not got.
	gaps []manifest.Gap
	// signs are the keys of labels, which can tell who runs the cluster.
	signs []string
}

// discover fails if the server cannot be used at all.
func (d *discovery) discover(ctx context.Context) error {
	// This needs neither etcd nor a right, and makes a credential plug-in ask only once.
	answer, err := d.client.get(ctx, request{path: "/version"})
	if err == nil {
		var info struct{ GitVersion string }
		_ = json.NewDecoder(answer).Decode(&info) // The version is only a hint.
		d.version, _ = info.GitVersion, answer.Close()
	}
	status, answered := errors.AsType[*statusError](err)
	_, isTimeout := errors.AsType[timeoutError](err)
	if err != nil && !isTimeout && (!answered || status.code == http.StatusUnauthorized) {
		return err
	}
	d.findPods(ctx)
	if isTimeout && len(d.hosts) == 0 && slices.ContainsFunc(d.gaps, func(g manifest.Gap) bool { return g.Reason == manifest.TimedOut }) {
		return err
	}
	d.findNodes(ctx)
	return nil
}

func (d *discovery) host(name string) *host {
	if d.hosts[name] == nil {
		d.hosts[name] = &host{name: name, node: name, files: nodeProxy{d.client, name}, client: d.client}
	}
	return d.hosts[name]
}

func (d *discovery) isK3s() bool { return strings.Contains(d.version, "+k3s") }

func (d *discovery) findPods(ctx context.Context) {
	pods, errs := make([][]pod, len(namespaces)), make([]error, len(namespaces))
	each(namespaces, func(i int, namespace string) {
		// The selector leaves out the pods of DaemonSets, which are thousands in a large cluster.
		pods[i], errs[i] = list[pod](ctx, d.client, "/api/v1/namespaces/"+namespace+"/pods", "!pod-template-generation",
			"the rights list on pods and get on pods/log in "+namespace)
	})
	usesSystem := false
	for _, p := range slices.Concat(pods...) {
		d.signs = slices.AppendSeq(d.signs, maps.Keys(p.Metadata.Labels))
		if c, ok := p.controlPlaneContainer(); ok {
			h := d.host(p.Spec.NodeName)
			if h.containers = append(h.containers, c); c.component == apiserver {
				h.audit = p.auditLog()
			}
			usesSystem = usesSystem || c.namespace == systemNamespace
		}
	}
	// Other clusters refuse the lists of OpenShift's namespaces too, although they have none.
	isOpenShift := !usesSystem && (len(d.hosts) > 0 || (errors.Join(errs[1:]...) != nil && d.serves(ctx, "/apis/config.openshift.io")))
	for i, err := range errs {
		if err != nil && isOpenShift != (namespaces[i] == systemNamespace) && !d.isK3s() {
			gap := gapOf(manifest.Log{Kind: manifest.All}, false, err)
			gap.Detail = "cannot list the pods of " + namespaces[i] + ": " + gap.Detail
			d.gaps = append(d.gaps, gap)
		}
	}
}

func (d *discovery) serves(ctx context.Context, path string) bool {
	answer, err := d.client.get(ctx, request{path: path})
	return err == nil && answer.Close() == nil
}

// findNodes adds the hosts that have no pod in the API: those of k3s, and those whose pods could not be listed.
func (d *discovery) findNodes(ctx context.Context) {
	type node struct {
		Metadata metadata
		Status   struct {
			NodeInfo struct{ KubeletVersion string }
		}
	}
	roles := []string{"control-plane", "master", "etcd"}
	nodes, errs := make([][]node, len(roles)), make([]error, len(roles))
	each(roles, func(i int, role string) {
		nodes[i], errs[i] = list[node](ctx, d.client, "/api/v1/nodes", "node-role.kubernetes.io/"+role,
			"the rights list on nodes and get on nodes/proxy")
	})
	if err := cmp.Or(errs...); err != nil && (d.isK3s() || len(d.hosts)+len(d.gaps) == 0) {
		gap := gapOf(manifest.Log{Kind: manifest.All}, false, err)
		gap.Detail = "the control plane is in no pod, and the nodes cannot be listed: " + gap.Detail
		d.gaps = append(d.gaps, gap)
	}
	for _, n := range slices.Concat(nodes...) {
		h := d.host(n.Metadata.Name)
		if h.isK3s = strings.Contains(cmp.Or(n.Status.NodeInfo.KubeletVersion, d.version), "+k3s"); h.isK3s {
			var args []string
			_ = json.Unmarshal([]byte(n.Metadata.Annotations["k3s.io/node-args"]), &args) // Without them, the usual places are tried.
			h.audit = auditLogOf(args)
		}
	}
}

// list asks for the server's cached copy, which it has also while etcd is away.
func list[T any](ctx context.Context, c *client, path, selector, right string) ([]T, error) {
	answer, err := c.get(ctx, request{path: path, query: url.Values{"resourceVersion": {"0"}, "labelSelector": {selector}}, right: right})
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	var all struct{ Items []T }
	err = json.NewDecoder(answer).Decode(&all)
	return all.Items, err
}
