package page

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/report"
	"github.com/klogtrace/klogtrace/internal/report/sample"
	"github.com/klogtrace/klogtrace/internal/report/table"
)

func TestLogTextStaysInTheData(t *testing.T) {
	const text = `</script><!--<img src=x>{{script}}`
	var out strings.Builder
	require.NoError(t, Write(&out, &report.Report{Zone: time.UTC}, &sample.Sample{Findings: []*sample.Subject{{Trouble: report.Trouble{Title: text}}}}))
	page := out.String()
	assert.True(t, strings.HasPrefix(page, "<!doctype html>"))
	assert.NotContains(t, page, "<img")

	scripts := regexp.MustCompile(`(?s)<script[^>]*>(.*?)</script>`).FindAllStringSubmatch(page, -1)
	require.Len(t, scripts, 2)
	var got struct{ Findings []struct{ Title string } }
	require.NoError(t, json.Unmarshal([]byte(scripts[0][1]), &got))
	assert.Equal(t, text, got.Findings[0].Title)
	assert.Contains(t, page, "default-src 'none'; script-src '"+digest(scripts[1][1])+"'")
}

func TestEveryAssetIsUsed(t *testing.T) {
	files, err := assets.ReadDir("assets")
	require.NoError(t, err)
	assert.Equal(t, len(styles)+2, len(files), "the styles, the markup and the script")
}

func TestCausesComeAsData(t *testing.T) {
	var out strings.Builder
	require.NoError(t, Write(&out, &report.Report{Zone: time.UTC}, &sample.Sample{}))
	code := join(styles...) + join("page.js")
	for i, cause := range causeLooks {
		assert.Equal(t, model.Causes[i], cause.Name)
		assert.Contains(t, out.String(), cause.Shape)
		assert.NotContains(t, code, cause.Shape)
		assert.NotContains(t, code, `"`+string(cause.Name)+`"`)
	}
	assert.NotContains(t, code, "apiserver.", "the script reads no attribute by its name")
}

func TestSizeIsBoundedWhateverTheText(t *testing.T) {
	text := strings.Repeat("<", 512)
	r := &report.Report{Zone: time.UTC}
	for range 101 {
		r.Servers = append(r.Servers, report.Server{Name: text, Service: text, Instance: text, Version: text})
	}
	subject := &sample.Subject{Trouble: report.Trouble{Title: text, Names: slices.Repeat([]string{text}, 20)}}
	traces := slices.Repeat([]*sample.Trace{{Waterfall: sample.Waterfall{Spans: slices.Repeat([]sample.Span{{Name: text}}, 20)}}}, 3000)
	marks := slices.Repeat([]*sample.Mark{{Server: text}}, 2000)
	kept := &sample.Sample{
		Findings: slices.Repeat([]*sample.Subject{subject}, 2000), Incidents: slices.Repeat([]*sample.Subject{subject}, 2000),
		Requests: traces, Operations: traces, Marks: marks, Bands: marks,
		Stalls:  slices.Repeat([]*sample.Stall{{Server: text}}, 2000),
		Records: slices.Repeat([]*sample.Record{{Message: text}}, 4000),
		Parts:   slices.Repeat([]*sample.Part{{Verdict: text, Findings: slices.Repeat([]*sample.Subject{subject}, 10)}}, 100),
		Traffic: &sample.Traffic{Names: slices.Repeat([]string{text}, 60_000)},
		Tables:  []report.FullGrid{{Rows: slices.Repeat([]report.GridRow{{Tally: table.Tally{Example: text}}}, 8000)}},
	}
	var out strings.Builder
	require.NoError(t, Write(&out, r, kept))
	assert.LessOrEqual(t, out.Len(), maxSize)

	_, rest, _ := strings.Cut(out.String(), `type="application/json">`)
	var got map[string]any
	require.NoError(t, json.NewDecoder(strings.NewReader(rest)).Decode(&got))
	assert.Equal(t, true, got["is_cut"])
	for key, list := range got {
		assert.NotEmpty(t, list, "%s has its share", key)
	}
}

func TestOffsetsFollowDaylightSavingTime(t *testing.T) {
	zone, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	change := time.Date(2026, time.March, 29, 1, 0, 0, 0, time.UTC)
	first := change.Add(-time.Hour)
	r := &report.Report{Zone: zone, Input: report.Input{First: first, Last: change.Add(time.Hour)}}
	assert.Equal(t, []offset{{first.UnixMilli(), 3_600_000}, {change.UnixMilli(), 7_200_000}}, offsets(r))
}
