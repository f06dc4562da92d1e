package collect

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/collect/manifest"
)

const (
	logDir  = "/var/log"
	podsDir = logDir + "/pods"
)

// auditLogs are tried if no flag tells the place.
var auditLogs = []string{
	"/var/log/kube-apiserver/audit.log",      // OpenShift
	"/var/log/audit/kube/kube-apiserver.log", // Talos
	"/var/log/kube-apiserver-audit.log",      // kOps
	"/var/log/kubernetes/audit/audit.log",    // Our patch, and the documentation of Kubernetes
	"/var/lib/rancher/rke2/server/logs/audit.log",
	"/var/lib/rancher/k3s/server/logs/audit.log",
}

// k3sLogs take the place of the journal: under OpenRC, and with the --log that our DaemonSet needs.
var k3sLogs = []string{"/var/log/k3s.log", "/var/log/kubernetes/k3s.log"}

var errEmptyJournal = errors.New("it has no line of the unit k3s in that time")

// hostFiles is a way to a host's logs. Names are absolute paths on the host.
type hostFiles interface {
	list(ctx context.Context, dir string) ([]string, error)
	// open returns errUnchanged for a file that was last written before since.
	open(ctx context.Context, name string, since time.Time) (content, error)
	journal(ctx context.Context, unit string, since time.Time) (content, error)
}

// host is a machine of the control plane.
type host struct {
	name  string
	files hostFiles
	// node and client are set if the API server can be asked for the logs of pods.
	node   string
	client *client

	containers []container
	audit      auditLog
	isK3s      bool
	// filesErr is why the host's files cannot be read. None is tried then, so that a dead kubelet costs one wait.
	filesErr error
}

// collect takes the audit log last. It is by far the largest, and the user may stop the run.
func (h *host) collect(ctx context.Context, r *run) {
	h.filesErr = h.findContainers(ctx)
	switch {
	case h.isK3s:
		r.find(k3s)
		h.collectK3s(ctx, r)
	case h.filesErr != nil:
		kind := manifest.Rotated
		if len(h.containers) == 0 {
			kind = manifest.All
		}
		r.lack(gapOf(manifest.Log{Host: h.name, Kind: kind}, false, h.filesErr))
	case len(h.containers) == 0:
		r.lack(manifest.Gap{
			Log:    manifest.Log{Host: h.name, Kind: manifest.All},
			Reason: manifest.OutOfReach, Detail: "the node has no pod of the control plane",
		})
	}
	each(h.containers, func(_ int, c container) { h.collectContainer(ctx, r, c) })
	if h.isK3s || slices.ContainsFunc(h.containers, func(c container) bool { return c.component == apiserver }) {
		h.collectAudit(ctx, r)
	}
}

// findContainers adds those that only the node knows, such as the pod from before a change of flags.
func (h *host) findContainers(ctx context.Context) error {
	folders, err := h.files.list(ctx, podsDir)
	if _, isOutOfReach := errors.AsType[outOfReach](err); h.isK3s && (isOutOfReach || errors.Is(err, fs.ErrNotExist)) {
		return nil // A server of k3s need not run any pod.
	}
	node := h.node
	for _, folder := range folders {
		// A machine does not know its name as a node, but its API server's pod has it.
		if rest, ok := strings.CutPrefix(folder, systemNamespace+"_"+apiserver+"-"); ok && node == "" {
			node, _, _ = strings.Cut(rest, "_")
		}
	}
	for _, folder := range folders {
		parts := strings.Split(folder, "_")
		if len(parts) != 3 {
			continue
		}
		c, ok := controlPlaneContainer(parts[0], parts[1], parts[2], node)
		if ok && !slices.ContainsFunc(h.containers, func(known container) bool { return known.dir() == c.dir() }) {
			h.containers = append(h.containers, c)
		}
	}
	// The API gives the log of a name's latest pod. If its copy of that pod is out
	// of date, that would be the log of another folder a second time.
	h.containers = slices.DeleteFunc(h.containers, func(c container) bool {
		return c.inAPI && !slices.Contains(folders, path.Base(path.Dir(c.dir()))) &&
			slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(folder, c.namespace+"_"+c.pod+"_") })
	})
	return err
}

func (h *host) collectAudit(ctx context.Context, r *run) {
	log := manifest.Log{Host: h.name, Component: apiserver, Kind: manifest.Audit}
	notWritten := manifest.Gap{Log: log, Reason: manifest.NotWritten, Detail: "the server has no --audit-log-path"}
	switch {
	case h.audit.state == auditInOwnLog:
	case h.audit.state == auditOff:
		r.lack(notWritten)
	case h.audit.state == auditInContainer:
		r.lack(manifest.Gap{Log: log, Reason: manifest.OutOfReach, Detail: h.audit.path + " is inside the container, and not on the host"})
	// For a file outside logDir, the right to the node proxy would be of no use.
	case h.filesErr != nil && (h.audit.state == auditUnknown || strings.HasPrefix(h.audit.path, logDir+"/")):
		r.lack(gapOf(log, false, h.filesErr))
	case h.audit.state == auditInFile:
		got := h.copyFile(ctx, r, log, h.audit.path)
		if r.lack(got.gaps...); !got.exists && len(got.gaps) == 0 {
			r.lack(gapOf(log, false, outOfReach("found no file "+h.audit.path)))
		}
	case !h.copyAny(ctx, r, log, auditLogs).exists:
		notWritten.Detail = "found none in the usual places"
		r.lack(notWritten)
	}
}

// copyAny copies those of the files that exist. A folder that could not be listed counts as one that has its file.
func (h *host) copyAny(ctx context.Context, r *run, log manifest.Log, names []string) (all copied) {
	for _, name := range names {
		if h.client != nil && !strings.HasPrefix(name, logDir+"/") {
			continue
		}
		got := h.copyFile(ctx, r, log, name)
		r.lack(got.gaps...)
		all.exists, all.saved = all.exists || got.exists || len(got.gaps) > 0, all.saved || got.saved
	}
	return all
}

func (h *host) collectK3s(ctx context.Context, r *run) {
	log := manifest.Log{Host: h.name, Component: k3s, Kind: manifest.Journal}
	if h.filesErr != nil {
		r.lack(gapOf(log, false, h.filesErr))
		return
	}
	// With --alsologtostderr the journal has the same lines as the file.
	if h.copyAny(ctx, r, manifest.Log{Host: h.name, Component: k3s, Kind: manifest.Current}, k3sLogs).saved {
		return
	}
	journal, err := h.files.journal(ctx, k3s, r.Since)
	if err != nil {
		r.lack(gapOf(log, false, err))
		return
	}
	text, head := peek(journal)
	const name = "journal/k3s.log"
	saved, err := r.save(log, name, content{ReadCloser: readCloser{text, journal}})
	if bytes.HasSuffix(head, []byte("-- No entries --\n")) {
		r.remove(h.name, name)
		saved, err = false, cmp.Or(err, errEmptyJournal)
	}
	if err != nil {
		r.lack(gapOf(log, saved, err))
	}
}
