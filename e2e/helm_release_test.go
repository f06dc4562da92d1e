package e2e

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

const chart = "deploy/helm"

// helm returns a command that knows only the given cluster, and nothing of the user's.
func helm(t *testing.T, kubeconfig string, args ...string) harness.Command {
	t.Helper()
	home := t.TempDir()
	if kubeconfig == "" {
		kubeconfig = filepath.Join(home, "none")
	}
	return harness.Cmd(harness.Tool(t, "helm"), args...).In(harness.Path(t, "")).
		With(harness.Env{"KUBECONFIG": kubeconfig, "KUBECACHEDIR": home, "HELM_CACHE_HOME": home, "HELM_CONFIG_HOME": home, "HELM_DATA_HOME": home})
}

func valuesFlag(t *testing.T, format string, args ...any) string {
	t.Helper()
	return "--values=" + logtest.Write(t, t.TempDir(), "values.yaml", fmt.Appendf(nil, format, args...))
}

// helmRelease is a rendered chart. It runs the containers as plain processes, in the kubelet's place.
type helmRelease struct {
	objects []object
	// secrets has the data of the Secrets that the user made.
	secrets map[string]map[string]string
}

type object struct {
	Kind     string
	Metadata struct {
		Name, Namespace string
	}
	Data map[string]string
	Spec yaml.Node
}

func render(t *testing.T, flags ...string) helmRelease {
	t.Helper()
	text, _ := helm(t, "", append([]string{"template", "klogtrace", chart, "--namespace=klogtrace"}, flags...)...).Run(t)
	return parseRelease(t, text)
}

func parseRelease(t *testing.T, text string) (r helmRelease) {
	t.Helper()
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var o object
		err := decoder.Decode(&o)
		if errors.Is(err, io.EOF) {
			return r
		}
		require.NoError(t, err)
		r.objects = append(r.objects, o)
	}
}

func (r helmRelease) object(t *testing.T, kind, name string) object {
	t.Helper()
	i := slices.IndexFunc(r.objects, func(o object) bool { return o.Kind == kind && o.Metadata.Name == name })
	require.NotEqual(t, -1, i, "no %s %s", kind, name)
	return r.objects[i]
}

func specOf[T any](t *testing.T, o object) (spec T) {
	t.Helper()
	require.NoError(t, o.Spec.Decode(&spec))
	return spec
}

// podOf returns the spec of a workload's pods.
func podOf[T any](t *testing.T, o object) T {
	t.Helper()
	return specOf[struct{ Template struct{ Spec T } }](t, o).Template.Spec
}

func podLabels(t *testing.T, workload object) map[string]string {
	t.Helper()
	type template struct {
		Metadata struct{ Labels map[string]string }
	}
	return specOf[struct{ Template template }](t, workload).Template.Metadata.Labels
}

func (r helmRelease) agentConfig(t *testing.T, file string) harness.Config {
	t.Helper()
	return harness.ParseConfig(t, []byte(r.object(t, "ConfigMap", "klogtrace-agent").Data[file]))
}

// secretUses is what a pod takes from Secrets.
type secretUses struct {
	Containers []struct {
		Env []struct {
			Name      string
			ValueFrom struct {
				SecretKeyRef *struct{ Name, Key string } `yaml:"secretKeyRef"`
			} `yaml:"valueFrom"`
		}
	}
	Volumes []struct {
		Projected struct {
			Sources []struct {
				Secret struct {
					Name  string
					Items []struct{ Key, Path string }
				}
			}
		}
	}
}

// runningPod has a loopback address of its own, because its ports are fixed.
type runningPod struct {
	ip         string
	containers map[string]*harness.Process
}

func (p runningPod) stop() {
	for _, process := range p.containers {
		process.Stop()
	}
}

// start runs a workload's containers on the node whose "/" is root. In their arguments, variables and
// configurations, it replaces the paths of their mounts, and each pair of old and new text.
func (r helmRelease) start(t *testing.T, workload object, root string, pairs ...string) runningPod {
	t.Helper()
	pod, uses := podOf[podSpec](t, workload), podOf[secretUses](t, workload)
	running := runningPod{fmt.Sprintf("127.2.%d.%d", rand.IntN(256), 1+rand.IntN(254)), map[string]*harness.Process{}}
	for i, c := range pod.Containers {
		replacements, configs := slices.Clone(pairs), map[string]string{}
		for _, mount := range c.VolumeMounts {
			for j, volume := range pod.Volumes {
				if volume.Name != mount.Name || mount.MountPath == "/tmp" {
					continue
				}
				dir := t.TempDir()
				if volume.HostPath.Path != "" {
					dir = filepath.Join(root, volume.HostPath.Path)
					require.NoError(t, os.MkdirAll(dir, 0o755))
				}
				if name := volume.ConfigMap.Name; name != "" {
					for file, text := range r.object(t, "ConfigMap", name).Data {
						if slices.Contains(c.Args, path.Join(mount.MountPath, file)) {
							configs[filepath.Join(dir, file)] = text
						}
					}
				}
				for _, source := range uses.Volumes[j].Projected.Sources {
					for _, item := range source.Secret.Items {
						logtest.Write(t, dir, item.Path, []byte(r.secrets[source.Secret.Name][item.Key]))
					}
				}
				replacements = append(replacements, mount.MountPath, dir)
			}
		}
		replace := strings.NewReplacer(replacements...).Replace
		for file, text := range configs {
			// What no mount covers is not in the container, and the test's machine must not stand in for it.
			require.NotRegexp(t, `[\s'"-]/(var|etc)/`, replace(text))
			require.NoError(t, os.WriteFile(file, []byte(replace(text)), 0o600))
		}

		env, args := manifests{}.env(c, running.ip), slices.Clone(c.Args)
		for name, value := range env {
			env[name] = replace(value)
		}
		for _, variable := range uses.Containers[i].Env {
			if ref := variable.ValueFrom.SecretKeyRef; ref != nil {
				env[variable.Name] = r.secrets[ref.Name][ref.Key]
			}
		}
		for j := range args {
			args[j] = replace(args[j])
		}
		running.containers[c.Name] = harness.Cmd(harness.Program(t, "otelcol-klogtrace"), args...).With(env).Start(t)
	}
	for _, process := range running.containers {
		process.WaitForOutput("Everything is ready")
	}
	return running
}

// startAll runs the gateway, and an agent that finds it behind its Service.
func (r helmRelease) startAll(t *testing.T, root string) (agent, gateway runningPod) {
	t.Helper()
	deployment, service := r.object(t, "Deployment", "klogtrace-gateway"), r.object(t, "Service", "klogtrace-gateway")
	require.Subset(t, podLabels(t, deployment), specOf[struct{ Selector map[string]string }](t, service).Selector)
	host := service.Metadata.Name + "." + service.Metadata.Namespace + ".svc"
	require.Equal(t, host+":4317", r.agentConfig(t, "agent.yaml").Section("exporters::otlp_grpc/gateway")["endpoint"])
	gateway = r.start(t, deployment, t.TempDir())
	return r.start(t, r.object(t, "DaemonSet", "klogtrace-agent"), root, host, gateway.ip), gateway
}
