package e2e

import (
	"errors"
	"io"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
)

// manifests is the part of the built kustomization that a kubelet would act on.
type manifests struct {
	pod        podSpec
	configMaps map[string]map[string]string
}

type podSpec struct {
	SecurityContext struct {
		RunAsUser  int `yaml:"runAsUser"`
		RunAsGroup int `yaml:"runAsGroup"`
	} `yaml:"securityContext"`
	Containers []container
	Volumes    []struct {
		Name      string
		ConfigMap struct{ Name string } `yaml:"configMap"`
		HostPath  struct{ Path string } `yaml:"hostPath"`
	}
}

type container struct {
	Name    string
	Args    []string
	EnvFrom []struct {
		ConfigMapRef struct{ Name string } `yaml:"configMapRef"`
	} `yaml:"envFrom"`
	Env []struct {
		Name, Value string
		ValueFrom   struct {
			FieldRef struct {
				FieldPath string `yaml:"fieldPath"`
			} `yaml:"fieldRef"`
		} `yaml:"valueFrom"`
	}
	VolumeMounts []struct {
		Name      string
		MountPath string `yaml:"mountPath"`
		ReadOnly  bool   `yaml:"readOnly"`
	} `yaml:"volumeMounts"`
}

func buildManifests(t *testing.T) manifests {
	t.Helper()
	text, _ := harness.Cmd(harness.Tool(t, "kubectl"), "kustomize", harness.Path(t, "deploy/kubernetes")).Run(t)
	built, decoder := manifests{configMaps: map[string]map[string]string{}}, yaml.NewDecoder(strings.NewReader(text))
	for {
		var object struct {
			Kind     string
			Metadata struct{ Name string }
			Data     map[string]string
			Spec     struct{ Template struct{ Spec podSpec } }
		}
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return built
		}
		require.NoError(t, err)
		switch object.Kind {
		case "ConfigMap":
			built.configMaps[object.Metadata.Name] = object.Data
		case "DaemonSet":
			built.pod = object.Spec.Template.Spec
		}
	}
}

// env returns a container's variables on the node cp1, as the kubelet works them out.
func (m manifests) env(c container, podIP string) harness.Env {
	env := harness.Env{}
	for _, source := range c.EnvFrom {
		maps.Copy(env, m.configMaps[source.ConfigMapRef.Name])
	}
	fields := map[string]string{"spec.nodeName": "cp1", "status.podIP": podIP}
	for _, variable := range c.Env {
		value := variable.Value + fields[variable.ValueFrom.FieldRef.FieldPath]
		for name, earlier := range env {
			value = strings.ReplaceAll(value, "$("+name+")", earlier)
		}
		env[variable.Name] = value
	}
	return env
}

// configMap returns the data of the ConfigMap of that name, before kustomize added a hash to it.
func (m manifests) configMap(t *testing.T, name string) map[string]string {
	t.Helper()
	for hashed, data := range m.configMaps {
		if strings.HasPrefix(hashed, name+"-") {
			return data
		}
	}
	require.FailNow(t, "no ConfigMap "+name)
	return nil
}
