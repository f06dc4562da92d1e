package main

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheDocsShowWhatTheCommandPrints(t *testing.T) {
	t.Chdir("../..")
	sample := regexp.MustCompile("(?s)```text\n\\$ klogtrace ([^\n]*)\n(.*?)```")
	for _, name := range []string{"README.md", "docs/paged.md"} {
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

// pages returns the text of each page that is written by hand.
func pages(t *testing.T) map[string]string {
	t.Helper()
	t.Chdir("../..")
	texts := map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md", "*/README.md", "*/*/README.md"} {
		names, err := filepath.Glob(pattern)
		require.NoError(t, err)
		for _, name := range names {
			text, err := os.ReadFile(name)
			require.NoError(t, err)
			texts[name] = string(text)
		}
	}
	return texts
}

func TestTheDocsUseFlagsThatExist(t *testing.T) {
	command := regexp.MustCompile("(?m)(?:^|^sudo |`)klogtrace ((?:collect|convert|report|show) [^\n`#>\\[]*)")
	for name, text := range pages(t) {
		for _, shown := range command.FindAllStringSubmatch(text, -1) {
			got := runWith(t, strings.NewReader(""), nil, append(strings.Fields(shown[1]), "--help")...)
			assert.Equal(t, exitOK, got.code, "%s: %s", name, got.stderr)
		}
	}
}

func TestTheDocsLinksLeadSomewhere(t *testing.T) {
	link, heading := regexp.MustCompile(`]\(([^):#]*)(?:#([^)]+))?\)`), regexp.MustCompile(`(?m)^#+ (.*)`)
	anchorOf := strings.NewReplacer(" ", "-", ",", "", ".", "", "`", "")
	for name, text := range pages(t) {
		for _, found := range link.FindAllStringSubmatch(text, -1) {
			target := filepath.Join(filepath.Dir(name), cmp.Or(found[1], filepath.Base(name)))
			_, err := os.Stat(target)
			if !assert.NoError(t, err, name) || found[2] == "" {
				continue
			}
			page, err := os.ReadFile(target)
			require.NoError(t, err)
			var anchors []string
			for _, title := range heading.FindAllStringSubmatch(string(page), -1) {
				anchors = append(anchors, anchorOf.Replace(strings.ToLower(title[1])))
			}
			assert.Contains(t, anchors, found[2], "%s links to %s", name, target)
		}
	}
}
