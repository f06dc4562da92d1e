package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/logtest"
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
	for _, record := range got.Found.Records {
		records = append(records, facts(record.TraceID, record.Attributes))
	}
	sent := map[string]bool{}
	for _, span := range got.Spans {
		sent[span.ID] = true
	}
	for _, span := range got.Found.Spans {
		if span.Parent == "" {
			roots = append(roots, facts(span.TraceID, span.Attributes))
		}
		for _, link := range span.Links {
			require.True(t, sent[link], "%s links to a span that was sent", span.Name)
		}
	}
	require.NotEmpty(t, want)
	assert.ElementsMatch(t, want, records)
	assert.ElementsMatch(t, want, roots)
	assert.Empty(t, runConvert(t, "--signal=logs", path).result(t).Found.Spans)
	assert.Empty(t, runConvert(t, "--signal=traces", path).result(t).Found.Records)
}
