package report

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/report/table"
)

func TestEachWebhookHasItsOwnTime(t *testing.T) {
	b := NewBuilder(Options{Rows: 200})
	r := b.Report(1, feed(t, b, stream.Settings{}, string(logtest.Read(t, "captured/v1.29/apiserver.log.gz"))))
	request := r.Slowest[slices.IndexFunc(r.Slowest, func(r Request) bool { return strings.HasPrefix(r.TraceID, "e81519ee") })]
	require.Len(t, request.Webhooks, 4)
	slow := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Cause == string(model.CauseWebhook) })
	for _, webhook := range request.Webhooks {
		assert.InDelta(t, 1.05, time.Duration(webhook.Total).Seconds(), 0.06)
		row := r.SlowWebhooks.Rows[slices.IndexFunc(r.SlowWebhooks.Rows, func(row table.Row) bool { return row.Name == webhook.Name })]
		assert.Equal(t, []any{1, webhook.Total}, []any{row.Count, row.Total})
		assert.Contains(t, r.Findings[slow].Names, webhook.Name)
	}
}
