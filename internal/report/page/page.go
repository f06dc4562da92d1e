// Package page writes a report as one HTML file that needs no network.
//
// The markup holds nothing from the log. The report is a block of JSON, which
// the script shows through textContent alone, under a policy that allows no
// other script, no other style, no request and no string as markup.
//
// assets/page.js is made from the modules in web, by "npm run build" there. It is
// committed, so that building the command needs nothing but Go.
package page

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"io"
	"strings"

	"github.com/klogtrace/klogtrace/internal/report"
	"github.com/klogtrace/klogtrace/internal/report/sample"
)

//go:embed assets
var assets embed.FS

var styles = []string{"theme.css", "page.css", "tables.css", "charts.css", "print.css"}

// maxSize is the most bytes that a page takes. Mail and ticket systems refuse much more.
const maxSize = 20_000_000

// Write writes the page of a report and its sample.
func Write(w io.Writer, r *report.Report, kept *sample.Sample) error {
	script, style := join("page.js"), join(styles...)
	policy := fmt.Sprintf("default-src 'none'; script-src '%s'; style-src '%s'; base-uri 'none'; form-action 'none'; "+
		"require-trusted-types-for 'script'; trusted-types 'none'", digest(script), digest(style))
	fill := strings.NewReplacer("{{policy}}", policy, "{{style}}", style, "{{script}}", script)
	before, after, _ := strings.Cut(join("page.html"), "{{data}}")
	before, after = fill.Replace(before), fill.Replace(after)

	// A buffered writer keeps its first error for Flush.
	out := bufio.NewWriter(w)
	_, _ = out.WriteString(before)
	if err := writeData(out, r, kept, maxSize-len(before)-len(after)); err != nil {
		return err
	}
	_, _ = out.WriteString(after)
	return out.Flush()
}

func join(names ...string) string {
	var joined strings.Builder
	for _, name := range names {
		text, err := assets.ReadFile("assets/" + name)
		if err != nil {
			panic(err) // The names are constants, and the files are in the binary.
		}
		joined.Write(text)
	}
	// A browser hashes the text with plain line ends, whatever the checkout has.
	return strings.ReplaceAll(joined.String(), "\r\n", "\n")
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
