package report

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

// feed decodes and diagnoses a log as the command does, and returns its counts.
func feed(t *testing.T, b *Builder, settings stream.Settings, log string) *model.Stats {
	t.Helper()
	out, replay := logtest.Output(t, settings, []byte(log)), incident.NewReplay(func(batch *model.Batch) error {
		b.Add(batch)
		return nil
	})
	require.NoError(t, errors.Join(replay.Add(out), replay.Finish()))
	return &out.Stats
}

func reportOf(t *testing.T, lines ...string) *Report {
	t.Helper()
	b := NewBuilder(Options{})
	return b.Report(1, feed(t, b, stream.Settings{}, strings.Join(lines, "\n")+"\n"))
}

func sample(t *testing.T, name string) *Report {
	t.Helper()
	return reportOf(t, string(logtest.Read(t, name)))
}

func (r *Report) all(kind model.ProblemKind) []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Kind != kind })
}

func only(t *testing.T, r *Report, kind model.ProblemKind) Finding {
	t.Helper()
	found := r.all(kind)
	require.Len(t, found, 1, kind)
	return found[0]
}

func (r *Report) kinds() (kinds []model.ProblemKind) {
	for i := range r.Findings {
		kinds = append(kinds, r.Findings[i].Kind)
	}
	return kinds
}

func (f Finding) text() string { return f.Title + " " + strings.Join(f.Evidence, " ") + " " + f.Next }

func version(v string) string { return logtest.Entry("I", 0, "server.go:148] Version: "+v) }
