// Command metadoc completes the documentation.md that mdatagen has written in
// the current folder, with the spans and records that metadata.yaml declares in
// its second document. It also takes out the README's badges, which point at
// an issue tracker that is not published.
package main

import (
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

type attribute struct {
	Description, Type string
	Enum              []string
}

// metadata is what a component's metadata.yaml says about its output.
type metadata struct {
	Resource  map[string]attribute `yaml:"resource_attributes"`
	Telemetry map[string]attribute `yaml:"attributes"`

	// These stand in the second document. The lists name members of Emitted.
	Emitted map[string]attribute `yaml:"emitted_attributes"`
	Spans   []string             `yaml:"span_attributes"`
	Records []string             `yaml:"record_attributes"`
	Events  map[string]event
}

type event struct {
	Description string
	// Attributes come on top of those of every record.
	Attributes []string
}

func load(dir string) (*metadata, error) {
	file, err := os.Open(filepath.Clean(filepath.Join(dir, "metadata.yaml")))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	m, documents := &metadata{}, yaml.NewDecoder(file)
	return m, errors.Join(documents.Decode(m), documents.Decode(m))
}

// table returns some attributes as Markdown, or "" if there are none.
func (m *metadata) table(names []string) string {
	if len(names) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("| Name | Description | Type |\n| ---- | ----------- | ---- |\n")
	for _, name := range names {
		fmt.Fprintf(&text, "| `%s` | %s | %s |\n", name, m.Emitted[name].Description, m.Emitted[name].Type)
	}
	return text.String() + "\n"
}

func (m *metadata) complete(page string) string {
	const next = "## Internal Telemetry"
	var text strings.Builder
	text.WriteString("## Span Attributes\n\n" + m.table(m.Spans))
	if len(m.Records) > 0 {
		text.WriteString("## Log Records\n\nAny record can have these attributes. An event has its own as well, where the log shows them.\n\n" + m.table(m.Records))
	}
	for _, name := range slices.Sorted(maps.Keys(m.Events)) {
		fmt.Fprintf(&text, "### %s\n\n%s\n\n%s", name, m.Events[name].Description, m.table(m.Events[name].Attributes))
	}
	return strings.Replace(page, next, text.String()+next, 1)
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	if err := rewrite("README.md", withoutBadges); err != nil {
		return err
	}
	// A component that emits nothing has no such page.
	if _, err := os.Stat("documentation.md"); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	m, err := load(".")
	if err != nil {
		return err
	}
	return rewrite("documentation.md", m.complete)
}

var badges = regexp.MustCompile(`(?m)^\| Issues .*\n`)

func withoutBadges(page string) string { return badges.ReplaceAllString(page, "") }

func rewrite(path string, change func(string) string) error {
	page, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(change(string(page))), 0o600) //nolint:gosec // The callers give constants.
}
