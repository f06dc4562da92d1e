package input

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func quoteLines(t *testing.T, lines string) string {
	t.Helper()
	var out strings.Builder
	for line := range strings.Lines(lines) {
		require.NoError(t, json.NewEncoder(&out).Encode(strings.TrimSuffix(line, "\n")))
	}
	return out.String()
}

func TestWhatJQPrints(t *testing.T) {
	text := logtest.SlowGet(1, 0, 600) + "E0310 11:00:01.000000 1 a.go:1] boom\n\tand its second line\n"
	entry := `{"ts":1773140402000.5,"caller":"a.go:1","msg":"boom","pod":{"name":"p"}}` + "\n"
	// They fill several chunks.
	entries := strings.Repeat(entry, 2000) + string(logtest.Read(t, "cases/audit-events.log"))
	coloured := regexp.MustCompile(`(?m)^.+$`).ReplaceAllString(indent(t, entries), "\x1b[1;39m${0}\x1b[0m")
	for name, c := range map[string]struct{ saved, clean string }{
		"indented between lines": {text + indent(t, entries) + text, text + entries + text},
		"in colour":              {coloured, entries},
		"on one line":            {strings.ReplaceAll(entries, "\n", ""), entries},
		"on one line, spaced":    {strings.ReplaceAll(entries, "\n", " "), entries},
		"strings":                {quoteLines(t, text+entries), text + entries},
		"strings, then objects":  {quoteLines(t, text) + indent(t, entries), text + entries},
		"objects, then strings":  {indent(t, entries) + quoteLines(t, text), entries + text},
	} {
		t.Run(name, func(t *testing.T) {
			logtest.RequireSameContent(t, readSaved(t, []byte(c.clean)), readSaved(t, []byte(c.saved)))
		})
	}
}

func TestOtherJSONInALogStaysAsItIs(t *testing.T) {
	for _, body := range []string{"{\n  \"code\": 500\n}\n", "{\n  \"cut\": 1,\n", "\"a quoted\\tword\"\n"} {
		failure := "E0310 11:00:01.000000 1 a.go:1] the answer was:\n" + body
		log := logtest.SlowGet(1, 0, 600) + failure + failure
		logtest.RequireSameContent(t, logtest.Decode(t, log), readSaved(t, []byte(log)))
	}
}

func TestLinesKeepTheirNumbersBelowWhatJQPrinted(t *testing.T) {
	block, err := json.Marshal(logtest.SlowGet(2, 1, 600))
	require.NoError(t, err)
	log := logtest.SlowGet(1, 0, 600) + indent(t, etcdLine) + string(block) + "\nTrace[7]: [1s] [1s] END\n"
	_, result := read(t, strings.NewReader(log))
	assert.Equal(t, int64(2), result.Stats.Blocks)
	assert.Equal(t, int64(strings.Count(log, "\n")), result.Stats.Where.Headless.Line)
}
