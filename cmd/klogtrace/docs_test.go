package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheDocsShowWhatTheCommandPrints(t *testing.T) {
	t.Chdir("../..")
	sample := regexp.MustCompile("(?s)```text\n\\$ klogtrace ([^\n]*)\n(.*?)```")
	for _, name := range []string{"README.md", "docs/walkthrough.md"} {
		page, err := os.ReadFile(name)
		require.NoError(t, err)
		samples := sample.FindAllStringSubmatch(string(page), -1)
		require.NotEmpty(t, samples, name)
		for _, shown := range samples {
			got := runWith(t, strings.NewReader(""), nil, strings.Fields(shown[1])...)
			for part := range strings.SplitSeq(shown[2], "…\n") {
				assert.Contains(t, got.stdout, part, name)
			}
		}
	}
}
