package collect

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/klogtrace/klogtrace/internal/stoppable"
)

// apiserverManifests are the static pod's files under kubeadm, kOps and RKE2.
var apiserverManifests = []string{
	"/etc/kubernetes/manifests/kube-apiserver.yaml",
	"/etc/kubernetes/manifests/kube-apiserver.manifest",
	"/var/lib/rancher/rke2/agent/pod-manifests/kube-apiserver.yaml",
}

// k3sServerDir is on a server of k3s, and not on an agent.
const k3sServerDir = "/var/lib/rancher/k3s/server"

// Machine gets logs from the files of a control-plane node.
type Machine struct {
	// Root is where the node's "/" is.
	Root string
}

// IsControlPlane reports whether the machine has a sign of a control plane. Some can be seen without being root.
func (m Machine) IsControlPlane(ctx context.Context) bool {
	h := host{files: m}
	_ = h.findContainers(ctx) // What cannot be read is no sign.
	return len(h.containers) > 0 || m.has(k3sServerDir) || slices.ContainsFunc(apiserverManifests, m.has)
}

func (m Machine) collect(ctx context.Context, r *run) error {
	if !m.IsControlPlane(ctx) {
		if _, err := m.list(ctx, podsDir); errors.Is(err, fs.ErrPermission) {
			return fmt.Errorf("cannot read %s: you need to be root", m.path(podsDir))
		}
		return fmt.Errorf("found no control plane in %s, and no k3s server", m.path(podsDir))
	}
	h := &host{name: m.hostname(), files: m, isK3s: m.has(k3sServerDir)}
	for _, name := range apiserverManifests {
		var p pod
		if text, err := os.ReadFile(m.path(name)); err == nil && yaml.Unmarshal(text, &p) == nil {
			h.audit = p.auditLog()
		}
	}
	if h.collect(ctx, r); h.filesErr == nil {
		r.lackUnseen(h.name)
	}
	return nil
}

func (m Machine) path(name string) string { return filepath.Join(m.Root, filepath.FromSlash(name)) }

func (m Machine) has(name string) bool {
	_, err := os.Stat(m.path(name))
	return err == nil
}

// hostname prefers the node's own file, since we may run in a container. A kubelet makes the name lower case too.
func (m Machine) hostname() string {
	written, _ := os.ReadFile(m.path("/etc/hostname"))
	running, _ := os.Hostname()
	name, _, _ := strings.Cut(strings.TrimSpace(string(written)), "\n")
	return strings.ToLower(cmp.Or(name, running, "localhost"))
}

func (m Machine) list(_ context.Context, dir string) ([]string, error) {
	entries, err := os.ReadDir(m.path(dir))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

func (m Machine) open(ctx context.Context, name string, since time.Time) (content, error) {
	info, err := os.Stat(m.path(name))
	switch {
	case err != nil:
		return content{}, err
	case !info.Mode().IsRegular():
		return content{}, fmt.Errorf("%s is no regular file", path.Clean(name))
	case info.ModTime().Before(since):
		return content{}, errUnchanged
	}
	file, err := os.Open(m.path(name))
	if err != nil {
		return content{}, err
	}
	return content{readCloser{stoppable.Reader(ctx, file), file}, info.ModTime()}, nil
}

func (m Machine) journal(ctx context.Context, unit string, since time.Time) (content, error) {
	args := []string{"--unit=" + unit, "--no-pager", "--all", "--output=short-iso-precise"}
	if filepath.Clean(m.Root) != string(filepath.Separator) {
		args = append(args, "--root="+m.Root)
	}
	if !since.IsZero() {
		args = append(args, fmt.Sprint("--since=@", since.Unix()))
	}
	reader, writer := io.Pipe()
	var complaint bytes.Buffer
	command := exec.CommandContext(ctx, "journalctl", args...)
	command.Stdout, command.Stderr = writer, &complaint
	if err := command.Start(); err != nil {
		return content{}, err
	}
	go func() {
		err := command.Wait()
		switch text := strings.Join(strings.Fields(complaint.String()), " "); {
		// With this hint journalctl shows only the user's own lines, and succeeds.
		case strings.Contains(text, "not seeing messages from"):
			err = fs.ErrPermission
		case err != nil:
			err = cmp.Or(ctx.Err(), fmt.Errorf("journalctl failed: %s", cmp.Or(text, err.Error())))
		}
		writer.CloseWithError(err)
	}()
	return content{ReadCloser: reader}, nil
}
