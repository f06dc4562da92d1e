package version

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

// ocb writes the manifest's version into the collector's main package, and an
// image's tag cannot be computed, so these files repeat the version.
func TestOtherFilesNameTheSameVersion(t *testing.T) {
	for file, key := range map[string]string{
		"../../builder-config.yaml":                  "version",
		"../../deploy/kubernetes/kustomization.yaml": "newTag",
	} {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		require.Contains(t, string(text), " "+key+": "+String()+"\n", file)
	}
}
