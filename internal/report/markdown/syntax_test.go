package markdown

import (
	"html"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	goldmarkhtml "github.com/yuin/goldmark/renderer/html"
)

var tag = regexp.MustCompile(`</?(\w+)[^>]*>`)

// render returns the elements and the text that a reader gets.
func render(t *testing.T, markdown string) (elements []string, shown string) {
	t.Helper()
	var out strings.Builder
	require.NoError(t, goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldmarkhtml.WithUnsafe())).Convert([]byte(markdown), &out))
	for _, found := range tag.FindAllStringSubmatch(out.String(), -1) {
		if found[1] != "code" && !strings.HasPrefix(found[0], "</") {
			elements = append(elements, found[1])
		}
	}
	return elements, html.UnescapeString(tag.ReplaceAllString(out.String(), ""))
}

func TestTextStaysText(t *testing.T) {
	pieces := strings.Fields("<img> </td> <!-- ![a](b) [a]: * ** _ ` `` ``` | \\ # - + 1. 2) > ~~ &amp; http://a.example www.a.example a@b.example $x$ --- = : [x] word é")
	random := rand.New(rand.NewPCG(1, 2))
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	for range 1000 {
		var line string
		for range 1 + random.IntN(5) {
			line += pieces[random.IntN(len(pieces))] + strings.Repeat(" ", random.IntN(2))
		}
		cell := []string{"table", "thead", "tr", "th", "tbody", "tr", "td"}
		for markdown, want := range map[string][]string{
			text(line):                                     {"p"},
			"### " + text(line):                            {"h3"},
			bullets([]string{line}):                        {"ul", "li"},
			tableOf(titled(""), [][]string{{line}}):        cell,
			rawTable(titled(""), [][]string{{code(line)}}): cell,
		} {
			elements, shown := render(t, markdown)
			require.Equal(t, want, elements, markdown)
			require.Equal(t, squeeze(line), squeeze(shown), markdown)
		}
	}
}

func TestNobodyIsMentionedAndNothingIsRun(t *testing.T) {
	assert.Equal(t, "`/close` `@all`, `#12` `OPS-7` `:fire:` at 12:00:01 took 5% (etcd-1).", text("/close @all, #12 OPS-7 :fire: at 12:00:01 took 5% (etcd-1)."))
}
