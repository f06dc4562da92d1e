package model_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each layer knows only what it must, also by way of other packages.
func TestLayers(t *testing.T) {
	const internal, pdata = "github.com/klogtrace/klogtrace/internal/", "go.opentelemetry.io/collector"
	for layer, forbidden := range map[string][]string{
		"problem":         {pdata, internal + "decode", internal + "incident"},
		"incident":        {pdata, internal + "decode", internal + "describe", internal + "report"},
		"describe":        {pdata, internal + "decode", internal + "incident"},
		"otlp":            {internal + "decode", internal + "incident"},
		"verdict":         {pdata, internal + "decode"},
		"report/...":      {pdata, internal + "decode"},
		"decode/envelope": {pdata, internal + "decode/format", internal + "decode/kube"},
		"decode/stream":   {pdata},
		"model":           {"github.com/", "golang.org/", "go.opentelemetry.io/"},
	} {
		imports, err := exec.Command("go", "list", "-f", `{{join .Deps "\n"}}`, internal+layer).Output()
		require.NoError(t, err)
		for path := range strings.FieldsSeq(string(imports)) {
			for _, prefix := range forbidden {
				assert.False(t, strings.HasPrefix(path, prefix) && !strings.HasPrefix(path, internal+"model"), "%s imports %s", layer, path)
			}
		}
	}
}
