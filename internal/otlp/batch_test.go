package otlp_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/otlp"
	"github.com/klogtrace/klogtrace/internal/verdict"
)

// deliver writes all batches, has them diagnosed as the processor does, and
// requires that each is within the limit and that no item is missing.
func deliver(t *testing.T, out *model.Batch) (traces []ptrace.Traces, logs []plog.Logs) {
	t.Helper()
	engine, items := verdict.New(), len(out.Events)+len(out.Stalls)
	for _, trace := range out.Traces {
		items += len(trace.Items)
	}
	for _, batch := range slices.Concat(otlp.TraceBatches(out.Traces), otlp.StallBatches(out.Stalls)) {
		var reader otlp.Reader
		written := batch.Write()
		engine.Diagnose(reader.Read(written), logtest.Now())
		reader.WriteVerdicts()
		require.LessOrEqual(t, (&ptrace.ProtoMarshaler{}).TracesSize(written), otlp.MaxBatchSize)
		require.Equal(t, batch.Items, written.SpanCount())
		traces, items = append(traces, written), items-batch.Items
	}
	for _, batch := range otlp.EventBatches(out.Events, logtest.Now()) {
		written := batch.Write()
		require.LessOrEqual(t, (&plog.ProtoMarshaler{}).LogsSize(written), otlp.MaxBatchSize)
		require.Equal(t, batch.Items, written.LogRecordCount())
		logs, items = append(logs, written), items-batch.Items
	}
	require.Zero(t, items)
	return traces, logs
}

// randomLog returns some megabytes of entries that are large in different ways.
func randomLog(random *rand.Rand) []byte {
	var log strings.Builder
	text := func() string {
		// An invalid byte becomes three.
		unit := []string{"x", "é", "\xff"}[random.IntN(3)]
		return strings.Repeat(unit, (1+random.IntN(1_000_000/len(unit)))>>(random.IntN(3)*random.IntN(8)))
	}
	for number := 1; log.Len() < 4<<20; number++ {
		switch random.IntN(7) {
		case 0:
			for range random.IntN(1500) {
				number++
				log.WriteString(logtest.SlowGet(number, 0, 600))
			}
		case 1:
			step := logtest.Step("a", 0, 0)
			steps := strings.Repeat(fmt.Sprintf("%s\nTrace[%d]: ", step, number), random.IntN(30_000)) + step
			log.WriteString(logtest.Block(number, 0, 600, `"R"`, steps))
		case 2:
			log.WriteString(logtest.Block(number, 0, 600, `"Get" url:/api/v1/pods/`+text(), `---"`+text()+`" 600ms (11:00:00.600)`))
		case 3:
			log.WriteString(logtest.Block(number, 0, 600, `"Create"`, `---"failed" err:`+text()+"\n"+text()+"\n"+text()+" 600ms (11:00:00.600)"))
		case 4:
			log.WriteString("E0310 11:00:05.000000 1 a.go:1] \"failed\" err=<\n" + strings.Repeat("\t"+text()+"\n", random.IntN(6)) + " >\n")
		case 5:
			log.WriteString("E0310 11:00:05.000000 1 a.go:1] " + strings.Repeat(text()+"\n", 1+random.IntN(5)))
		default:
			log.WriteString(strings.Repeat("E0310 11:00:05.000000 1 a.go:1] \"a\" b=1 c=2\n", random.IntN(12_000)))
		}
	}
	return []byte(log.String())
}

func TestNoLogGivesABatchOverTheLimit(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			settings := stream.Settings{Resource: map[string]string{"team": strings.Repeat("x", 1+random.IntN(4<<20)>>(8*random.IntN(3)))}}
			deliver(t, logtest.Output(t, settings, randomLog(random)))
		})
	}
}

func TestRealBlocksStayWholeAndUnchanged(t *testing.T) {
	out := &model.Batch{}
	for _, name := range logtest.RealLogs(t) {
		decoded := logtest.Output(t, logtest.SettingsFor(name), logtest.Read(t, name))
		out.Traces, out.Events = append(out.Traces, decoded.Traces...), append(out.Events, decoded.Events...)
	}
	deliver(t, out)
	var traces []ptrace.Traces
	for _, batch := range otlp.TraceBatches(out.Traces) {
		traces = append(traces, batch.Write())
		spans := logtest.Flatten(traces[len(traces)-1:], nil).Spans
		ids := map[string]bool{}
		for _, span := range spans {
			ids[span.ID] = true
			require.True(t, span.Attributes[attr.Part] == "root" || ids[span.Parent], "the parent of %q is in another batch", span.Name)
		}
	}
	require.Greater(t, len(traces), 1)
	var logs []plog.Logs
	for _, batch := range otlp.EventBatches(out.Events, time.Time{}) {
		logs = append(logs, batch.Write())
	}
	logtest.RequireSame(t, logtest.Of(out), logtest.Flatten(traces, logs))
}

func TestAnItemThatIsTooLargeIsCutAndMarked(t *testing.T) {
	huge, server := strings.Repeat("é", 2<<20), &model.Server{Service: model.APIServer, Instance: "a"}
	fields := model.Fields{{Key: "long", Text: huge}, {Key: huge, Text: "a"}, {Key: "short", Text: "kept"}}
	out := &model.Batch{
		Traces: []*model.Trace{{Server: server, Items: []model.Item{
			{Name: "small", Parent: -1},
			{Name: huge, Part: model.Step, Fields: fields, Failure: &model.Failure{Message: huge}},
		}}},
		Events: []*model.Event{{Server: server, Message: huge, Fields: fields}},
		Stalls: []*model.Stall{{Server: server, Leases: []string{huge}}},
	}
	got := logtest.Flatten(deliver(t, out))
	assert.NotContains(t, got.Named("small")[0].Attributes, attr.Truncated)
	cut := got.Where(attr.Truncated, true)
	require.Len(t, cut, 2)
	for _, attributes := range []map[string]any{cut[0].Attributes, got.Records[0].Attributes} {
		assert.Equal(t, true, attributes[attr.Truncated])
		assert.Equal(t, "kept", attributes["klog.field.short"])
		assert.Regexp(t, "^é+…$", attributes["klog.field.long"])
	}
	assert.True(t, strings.HasSuffix(got.Records[0].Body, "é…"))
}

func TestManyServersAndHugeResources(t *testing.T) {
	out := &model.Batch{}
	for i := range 10_000 {
		server := &model.Server{Instance: fmt.Sprint(i), Pod: strings.Repeat("p", 300)}
		if i%1000 == 0 {
			server.Other = map[string]any{"labels": map[string]any{"a": make([]byte, 4<<20)}}
		}
		out.Events, out.Stalls = append(out.Events, &model.Event{Server: server}), append(out.Stalls, &model.Stall{Server: server})
	}
	got := logtest.Flatten(deliver(t, out)).From(attr.Truncated, true)
	assert.Len(t, got.Records, 10)
	assert.Equal(t, "0", got.Spans[0].Resource[attr.ServiceInstance])
}
