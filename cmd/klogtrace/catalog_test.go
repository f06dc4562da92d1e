package main

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/problem"
)

func TestEachProblemIsFoundInItsSample(t *testing.T) {
	// Many rows share a sample, and some samples are large.
	reports := map[string]jsonReport{}
	for _, p := range problem.All {
		t.Run(string(p.Kind)+"/"+string(p.Reason), func(t *testing.T) {
			paths, err := filepath.Glob(filepath.Join(logtest.Path(t, "."), p.Sample))
			require.NoError(t, err)
			require.NotEmpty(t, paths, "testdata/%s is missing", p.Sample)
			r, isKnown := reports[p.Sample]
			if !isKnown {
				r = reportOn(t, paths...)
				reports[p.Sample] = r
			}
			if p.Kind == problem.Harmless {
				assert.Contains(t, runConvert(t, append([]string{"--min-severity=warning"}, paths...)...).stdout, `{"stringValue":"`+string(p.Reason)+`"}`)
				assert.Empty(t, r.grave())
				assert.False(t, slices.ContainsFunc(r.Findings, func(f finding) bool { return f.Kind == "harmless" || f.Kind == "other_errors" }))
				return
			}
			at := slices.IndexFunc(r.Findings, func(f finding) bool { return f.Kind == string(p.Kind) && f.Reason == string(p.Reason) })
			require.GreaterOrEqual(t, at, 0, r.Verdict)
			// What a log says may have braces too, but not around a plain word.
			assert.NotRegexp(t, `\{[a-z ]+\}`, r.Verdict+r.Findings[at].text())
			assert.NotRegexp(t, `  | [,:]|\(\)`, r.Findings[at].Title, "a word is missing")
		})
	}
}
