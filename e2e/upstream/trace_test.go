package upstream

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/klog/v2"
	"k8s.io/utils/trace"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

// item is what was given to the library, and so what has to come back.
type item struct {
	name       string
	parent     int
	attributes map[string]any
	start, end time.Time
}

// hostile is text that imitates the format. A header can hold all of it.
var hostile = []string{
	"a", " ", ", ", ":", "]", "]]", "[", `"`, `\`, "{", "}", "é", "世界", ",verb:FAKE", ",client:10.0.0.9", ",audit-id:x", ",protocol:x",
	" 12ms (01:02:03.456)", " 12ms (01:02:03.456)]", " (01-Jan-2001 01:02:03.456) (total time: 5ms):", `---"x"`, " END", "Trace[5]: ",
}

// hostileLines can only be in an error.
var hostileLines = []string{"\n", "\n\n", "\n  indented", "\n]", "\n{\"a\":1}", "\nI0101 is no header"}

var forgery = regexp.MustCompile(`(?s)(\)\]*|\):) *\n.*Trace\[`)

type grower struct {
	*rand.Rand
	items []item
}

// text begins and ends with a letter, since white space at the end of a line does not survive saving.
func (g *grower) text(pieces ...[]string) string {
	var all []string
	for _, some := range pieces {
		all = append(all, some...)
	}
	text := "x"
	for range g.IntN(6) {
		text += all[g.IntN(len(all))]
	}
	return text + "x"
}

func (g *grower) pass() { time.Sleep(time.Duration(g.IntN(3000)) * time.Millisecond) }

func (g *grower) request() *trace.Trace {
	name, agent, accept := g.text(hostile[:13]), g.text(hostile), g.text(hostile[:13])
	path := "/api/v1/nodes/" + name
	fields := map[bool][]string{
		true: {
			"accept", accept, "audit-id", "mine", "client", "::1", "api-group", "", "api-version", "v1", "name", name, "subresource", "", "namespace", "",
			"protocol", "HTTP/2.0", "resource", "nodes", "scope", "resource", "url", path, "user-agent", agent, "verb", "GET",
		},
		false: {"url", path, "user-agent", agent, "audit-id", "mine", "client", "::1", "accept", accept, "protocol", "HTTP/2.0"},
	}[g.IntN(2) == 0]
	var given []trace.Field
	for i := 0; i < len(fields); i += 2 {
		given = append(given, trace.Field{Key: fields[i], Value: fields[i+1]})
	}
	g.items = append(g.items, item{name: "Get nodes", parent: -1, start: time.Now(), attributes: map[string]any{
		"apiserver.request.name": name, "url.path": path, "user_agent.original": agent, "klog.field.accept": accept,
		"client.address": "::1", "apiserver.audit_id": "mine",
	}})
	return trace.New("Get", given...)
}

// grow runs random steps and nested traces, and ends the trace at index.
func (g *grower) grow(parent *trace.Trace, index, depth int) {
	for range g.IntN(5) {
		start, name := time.Now(), g.text(hostile, hostileLines)
		if depth < 4 && g.IntN(3) == 0 {
			name = "nested " + strings.NewReplacer("/", "", "=", "").Replace(name)
			key := g.text(hostile[:13])
			g.items = append(g.items, item{name: name, parent: index, start: start, attributes: map[string]any{"klog.field.key": key}})
			g.grow(parent.Nest(name, trace.Field{Key: "key", Value: key}, trace.Field{Key: "type", Value: "T"}), len(g.items)-1, depth+1)
			continue
		}
		g.pass()
		size, err := g.IntN(1000), g.text(hostile, hostileLines)
		// A finished line and then another block's is how a log with gaps looks, and is read so.
		if forgery.MatchString(err) {
			err = "x"
		}
		parent.Step(name, trace.Field{Key: "len", Value: size}, trace.Field{Key: "err", Value: err})
		g.items = append(g.items, item{name, index, map[string]any{"klog.field.len": int64(size), "klog.field.err": err}, start, time.Now()})
	}
	if depth == 0 {
		g.pass()
	}
	g.items[index].end = time.Now()
	parent.Log()
}

func captureKlog(t *testing.T) *bytes.Buffer {
	t.Helper()
	t.Cleanup(klog.CaptureState().Restore)
	flags, printed := flag.NewFlagSet("klog", flag.ContinueOnError), &bytes.Buffer{}
	klog.InitFlags(flags)
	require.NoError(t, flags.Parse([]string{"-v=4", "-logtostderr=false"}))
	klog.SetOutput(io.Discard)
	klog.SetOutputBySeverity("INFO", printed)
	return printed
}

func TestRandomTreesComeBack(t *testing.T) {
	printed := captureKlog(t)
	for seed := range uint64(2000) {
		g := grower{Rand: rand.New(rand.NewPCG(seed, 0))}
		printed.Reset()
		// The fake clock makes durations exact, and many of the trees cross midnight.
		synctest.Test(t, func(*testing.T) {
			time.Sleep(24*time.Hour - 10*time.Second)
			g.grow(g.request(), 0, 0)
		})
		context := fmt.Sprintf("seed %d:\n%s", seed, printed)
		got := logtest.Of(logtest.Output(t, stream.Settings{Timezone: "Local"}, printed.Bytes()))
		require.Empty(t, got.Records, context)
		require.Len(t, got.Spans, len(g.items), context)
		require.Empty(t, got.Where("klog.trace.incomplete", true), context)
		for i, want := range g.items {
			span := got.Spans[i]
			require.Equal(t, want.name, span.Name, context)
			require.Subset(t, span.Attributes, want.attributes, context)
			if want.parent >= 0 {
				require.Equal(t, got.Spans[want.parent].ID, span.Parent, context)
			}
			require.True(t, want.start.Equal(span.Start), context)
			// Where nothing follows a nested trace, the log gives only a bound.
			if span.Attributes["klog.trace.part"] == "nested" {
				require.False(t, span.End.Before(want.end), context)
			} else {
				require.True(t, want.end.Equal(span.End), context)
			}
		}
	}
}
