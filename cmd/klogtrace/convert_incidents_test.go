package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/otlp"
)

func TestConvertEmitsTheIncidentsOfTheReport(t *testing.T) {
	path := logtest.Path(t, "incidents/v1.25-short/logs")
	var want, records, roots []string
	for _, i := range reportOn(t, path).Incidents {
		want = append(want, fmt.Sprint(i.ID, i.Kind, i.Severity, i.Count))
	}
	got := runConvert(t, path).result(t)
	facts := func(id string, a map[string]any) string {
		assert.Equal(t, "closed", a[attr.IncidentState])
		return fmt.Sprint(id, a[attr.IncidentKind], a[attr.IncidentSeverity], a[attr.IncidentCount])
	}
	for _, record := range got.Events(otlp.IncidentEvent) {
		records = append(records, facts(record.TraceID, record.Attributes))
	}
	for _, span := range got.Found.Spans {
		if span.Parent == "" && span.Attributes[attr.IncidentKind] != nil {
			roots = append(roots, facts(span.TraceID, span.Attributes))
		}
		assert.Positive(t, span.Duration(), span.Name)
	}
	require.NotEmpty(t, want)
	assert.ElementsMatch(t, want, records)
	assert.ElementsMatch(t, want, roots)
	assert.Empty(t, runConvert(t, "--signal=logs", path).result(t).Found.Spans)
	assert.Empty(t, runConvert(t, "--signal=traces", path).result(t).Found.Records)
}

func TestConvertEmitsPausesAndHeavyClientsAndCountsThem(t *testing.T) {
	path := logtest.Path(t, "incidents/v1.29-default/logs")
	r := runConvert(t, path)
	got := r.result(t)
	assert.NotEmpty(t, got.Named(otlp.PauseName))
	assert.NotEmpty(t, got.Named(otlp.HeavyClientName))
	assert.Contains(t, r.stderr, fmt.Sprintf("the incidents add %d spans and %d log records", len(got.Found.Spans), len(got.Found.Records)))

	got = runConvert(t, "--where", attr.ProblemKind+"=server_paused", path).result(t)
	assert.NotEmpty(t, got.Named(otlp.PauseName))
	assert.Empty(t, got.Named(otlp.HeavyClientName))
}

func TestConvertLinksOnlyToWhatItSends(t *testing.T) {
	for _, flag := range []string{"--min-duration=500ms", "--min-duration=2s", "--where=" + attr.Verb + "=get"} {
		got, sent, links := runConvert(t, flag, logtest.Path(t, "clusters/plugins/logs")).result(t), map[string]bool{}, 0
		for _, span := range got.Spans {
			sent[span.ID] = true
		}
		for _, span := range got.Found.Spans {
			for _, link := range span.Links {
				require.True(t, sent[link], "%s: %s links to a span that was sent", flag, span.Name)
				links++
			}
		}
		assert.Positive(t, links, flag)
	}
}
