package stream_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

// Between them these have all dialects of blocks, and errors over several lines.
var pastedLogs = []string{
	"field/brief-stall.log", "captured/v1.17/apiserver.log.gz", "captured/v1.20/apiserver.log.gz",
	"captured/v1.25/apiserver.log.gz", "captured/v1.29/apiserver.log.gz",
}

func decodePaste(t *testing.T, log string) *model.Batch {
	t.Helper()
	return logtest.Output(t, stream.Settings{Year: 2026}, []byte(log))
}

func decodeCase(t *testing.T, name string) *model.Batch {
	t.Helper()
	return logtest.Output(t, stream.Settings{Year: 2025}, logtest.Read(t, "cases/"+name+".log"))
}

var blockPattern = regexp.MustCompile(`(?m)^I.*\] Trace\[\d+\]: ".*\):\n(Trace\[.*\n)*Trace\[.* END\n`)

// wholeBlocks returns the blocks of a log that have an end line, and no value over several lines.
func wholeBlocks(t *testing.T, name string) []string {
	t.Helper()
	blocks := blockPattern.FindAllString(string(logtest.Read(t, name)), 150)
	require.NotEmpty(t, blocks)
	return blocks
}

func eachLine(log string, change func(string) string) string {
	var out strings.Builder
	for line := range strings.Lines(log) {
		out.WriteString(change(strings.TrimSuffix(line, "\n")) + "\n")
	}
	return out.String()
}

func TestPastedCases(t *testing.T) {
	for name, want := range map[string]struct {
		root, start string
		length      time.Duration
		incomplete  bool
	}{
		"first-prefix-damaged": {"Update leases", "2025-06-23 15:20:01.047", 4410500 * time.Microsecond, false},
		"header-cut-by-pager":  {"Update", "2025-04-22 20:46:18.102", 3412500 * time.Microsecond, true},
		"block-on-one-line":    {"Create pods", "2025-11-21 12:44:14.130", 5230500 * time.Microsecond, false},
	} {
		out := decodeCase(t, name)
		require.Len(t, out.Traces, 1, name)
		trace := out.Traces[0]
		assert.Len(t, trace.Items, 3, name)
		assert.NotNil(t, trace.Request, name)
		assert.Equal(t, want.root, trace.Root().Name)
		assert.Equal(t, want.start, model.TimeOf(trace.Root().Start).Format("2006-01-02 15:04:05.000"))
		assert.Equal(t, want.length, trace.Root().Length())
		assert.Equal(t, want.incomplete, trace.Incomplete, name)
		for _, event := range out.Events {
			assert.Same(t, trace.Server, event.Server, name)
		}
	}
	headless := decodeCase(t, "block-without-first-line")
	assert.Empty(t, headless.Traces)
	assert.Equal(t, model.LostBlock{Length: 9120500 * time.Microsecond, Cause: model.CauseStorage}, headless.Stats.LongestFragment.LostBlock)
	assert.Equal(t, int64(3), decodeCase(t, "hard-wrapped-lines").Stats.Damaged[model.WrappedLine])
	assert.Equal(t, int64(1), decodeCase(t, "trace-without-id").Stats.Damaged[model.UnnumberedBlock])
}

func TestNoPartOfACleanLogLooksDamaged(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, name := range logtest.RealLogs(t) {
		lines := strings.SplitAfter(string(logtest.Read(t, name)), "\n")
		for range 100 {
			from := random.IntN(len(lines))
			part := strings.Join(lines[from:min(len(lines), from+2+random.IntN(40))], "")
			require.Zero(t, decodePaste(t, part).Stats.Damaged, part)
		}
	}
}

func TestASlipAtTheStartOfAPasteChangesNothing(t *testing.T) {
	log := []byte(strings.Join(wholeBlocks(t, "field/brief-stall.log")[:3], "") + errorLine)
	for _, how := range []string{"journal", "kubectl --timestamps", "kubectl --prefix", "grep -n", "compose", "talosctl", "grep over pod logs", "stern", "bare", "whole CRI", "whole Docker"} {
		wrapper := map[string]func(saved) string{
			"bare": constant(""), "stern": constant("kube-apiserver-a kube-apiserver "),
			"whole CRI":    prefixed(func(s saved) string { return s.iso() + " stderr F " }),
			"whole Docker": func(s saved) string { return `{"log":` + quote(s.text+"\n") + `,"stream":"stderr"}` + "\n" },
		}[how]
		if wrapper == nil {
			wrapper = wrappers[how].wrap
		}
		whole := strings.Join(wrap(log, 0, wrapper), "")
		want := logtest.Of(decodePaste(t, whole))
		for _, paste := range []string{"`" + whole, "```" + whole, `"` + whole, "'" + whole, "x" + whole, "(" + whole, "Logs:\n`" + whole, whole[1:], whole[2:]} {
			assert.Equal(t, want, logtest.Of(decodePaste(t, paste)), "%s: %.60s", how, paste)
		}
	}
}

func TestSimilarNamesStayApart(t *testing.T) {
	out := decodePaste(t, "cp-1 | "+errorLine+"cp-2 | "+errorLine)
	assert.NotEqual(t, out.Events[0].Server.Instance, out.Events[1].Server.Instance)
}

func TestBlocksThatLostTheirLineBreaks(t *testing.T) {
	journal := func(line string) string { return "Mar 10 11:12:15 cp-1 k3s[608]: " + line }
	for _, name := range pastedLogs {
		blocks := wholeBlocks(t, name)
		for _, log := range []string{blocks[0], strings.Join(blocks, ""), eachLine(strings.Join(blocks, ""), journal), errorLine + blocks[0]} {
			want := logtest.Of(decodePaste(t, log))
			for _, separator := range []string{" ", "", `\n`} {
				if separator != " " && strings.HasPrefix(log, "Mar") {
					continue // Nothing shows where a step of the old dialect ends and a wrapper begins.
				}
				got := decodePaste(t, strings.ReplaceAll(strings.TrimSpace(log), "\n", separator))
				logtest.RequireSameContent(t, want, logtest.Of(got))
			}
		}
	}
	assert.Equal(t, int64(1), decodePaste(t, strings.ReplaceAll(strings.Repeat(errorLine, 3), "\n", " ")).Stats.Damaged[model.JoinedLine])
}

func TestAPagerInventsNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	for _, name := range pastedLogs {
		recovered := 0
		for _, block := range wholeBlocks(t, name) {
			width, mark := 80+random.IntN(strings.IndexByte(block, '\n')-81), []string{">", "", "$", "…"}[random.IntN(4)]
			paste := eachLine(block, func(line string) string {
				if len(line) > width {
					return line[:width] + mark
				}
				return line
			})
			want, out := decodePaste(t, block).Traces[0], decodePaste(t, paste)
			if len(out.Traces) == 0 {
				require.Positive(t, out.Stats.Fragments, paste)
				if strings.HasSuffix(paste, "END\n") {
					require.Equal(t, want.Root().Length(), out.Stats.LongestFragment.LostBlock.Length, paste)
				}
				continue
			}
			recovered++
			got := out.Traces[0]
			require.True(t, got.Incomplete, paste)
			require.Positive(t, out.Stats.Damaged[model.CutLine], paste)
			require.Equal(t, want.Request == nil, got.Request == nil, paste)
			require.Equal(t, want.Root().Length(), got.Root().Length(), paste)
			require.InDelta(t, want.Root().Start, got.Root().Start, float64(50*time.Millisecond), paste)
			require.Contains(t, []string{"", want.AuditID}, got.AuditID, paste)
			require.Subset(t, append(model.Fields{}, want.Root().Fields...), append(model.Fields{}, got.Root().Fields...), paste)
			if r := got.Request; r != nil {
				require.Subset(t, []string{"", want.Request.Path, want.Request.Name, want.Request.Namespace, want.Request.UserAgent},
					[]string{r.Path, r.Name, r.Namespace, r.UserAgent}, paste)
			}
		}
		assert.Greater(t, recovered, len(wholeBlocks(t, name))*2/3, name)
	}
}

func TestANarrowPagerLeavesTheLength(t *testing.T) {
	log := string(logtest.Read(t, "cases/header-cut-by-pager.log"))
	for width := 80; width < 130; width++ {
		out := decodePaste(t, eachLine(log, func(line string) string { return line[:min(len(line), width)] }))
		if len(out.Traces) > 0 {
			assert.Equal(t, 3412500*time.Microsecond, out.Traces[0].Root().Length(), width)
		} else {
			require.NotNil(t, out.Stats.LongestFragment, width)
			assert.Equal(t, 3412500*time.Microsecond, out.Stats.LongestFragment.LostBlock.Length, width)
		}
	}
}

func TestABlockWithoutItsFirstLineKeepsItsLength(t *testing.T) {
	for _, name := range pastedLogs {
		for _, block := range wholeBlocks(t, name) {
			_, rest, _ := strings.Cut(block, "\n")
			want, out := decodePaste(t, block).Traces[0], decodePaste(t, rest)
			require.Empty(t, out.Traces)
			lost := out.Stats.LongestFragment.LostBlock
			require.Equal(t, want.Root().Length(), lost.Length, block)
			causes := []model.Cause{model.CauseUnknown}
			for _, item := range want.Items {
				if item.Length() > lost.Length/2 {
					causes = append(causes, item.Cause)
				}
			}
			require.Contains(t, causes, lost.Cause, block)
		}
	}
}

func TestWrappedLinesAreReportedAndInventNoTime(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 0))
	for _, name := range pastedLogs {
		log := strings.Join(wholeBlocks(t, name), "")
		want := map[int64]model.Interval{}
		for _, trace := range decodePaste(t, log).Traces {
			want[trace.Number] = trace.Root().Interval
		}
		for range 5 {
			width, layout := 80+random.IntN(100), []string{"%[2]s", "│ %-*s │"}[random.IntN(2)]
			out := decodePaste(t, eachLine(log, func(line string) (wrapped string) {
				for ; len(line) > width; line = line[width:] {
					wrapped += fmt.Sprintf(layout, width, line[:width]) + "\n"
				}
				return wrapped + fmt.Sprintf(layout, width, line)
			}))
			require.Positive(t, out.Stats.Damaged[model.WrappedLine], "%s at %d", name, width)
			require.Greater(t, len(out.Traces), len(want)/2, "%s at %d", name, width)
			for _, trace := range out.Traces {
				require.InDelta(t, want[trace.Number].Start, trace.Root().Start, float64(50*time.Millisecond))
				require.InDelta(t, want[trace.Number].Length(), trace.Root().Length(), float64(time.Millisecond))
			}
		}
	}
}

var headerPattern = regexp.MustCompile(`^[IWEF]\d{4} \S+ +\d+ ([^\]]+)\] (.*)`)

// inVCluster logs a line again as vcluster does, but leaves the pairs of an entry in its message.
func inVCluster(s saved) string {
	message, pairs := s.text, ""
	if header := headerPattern.FindStringSubmatch(s.text); header != nil {
		message, pairs = header[2], fmt.Sprintf(`, "location": %q`, header[1])
	}
	return fmt.Sprintf("%s\t\x1b[34mINFO\x1b[0m\tcommandwriter/commandwriter.go:128\t%s\t{\"component\": \"vcluster\", \"component\": \"apiserver\"%s}\n",
		s.time.Format(time.DateTime), message, pairs)
}

func TestVClusterKeepsBlocksAndFailures(t *testing.T) {
	countKinds := func(out *model.Batch) map[model.EventKind]int {
		kinds := map[model.EventKind]int{}
		for _, event := range out.Events {
			kinds[event.Kind]++
		}
		delete(kinds, "")
		return kinds
	}
	for _, name := range []string{"field/etcd-stalls.log", "captured/v1.29/apiserver.log.gz"} {
		log := logtest.Read(t, name)
		want, bare := decodePaste(t, string(log)), strings.Join(wrap(log, 0, inVCluster), "")
		for _, prefix := range []string{"", "syncer ", "TIME stderr F "} {
			got := decodePaste(t, eachLine(bare, func(line string) string {
				return strings.Replace(prefix, "TIME", line[:10]+"T"+line[11:19]+"Z", 1) + line
			}))
			require.Len(t, got.Traces, len(want.Traces))
			for i, trace := range got.Traces {
				require.Len(t, trace.Items, len(want.Traces[i].Items))
				require.Equal(t, want.Traces[i].Root().Interval, trace.Root().Interval)
				require.Equal(t, want.Traces[i].Request, trace.Request)
			}
			assert.Equal(t, countKinds(want), countKinds(got), name)
		}
	}
}

func TestVClusterPairsAndComponents(t *testing.T) {
	const start = "2025-03-14 08:35:17\tINFO\tcommandwriter/commandwriter.go:128\t"
	out := decodePaste(t, start+"Post-timeout activity\t"+`{"component": "vcluster", "component": "apiserver", "location": "timeout.go:140", "logger": "UnhandledError", "method": "GET", "path": "/a"}`+"\n"+
		start+"Unhandled Error\t"+`{"component": "vcluster", "component": "controller-manager", "location": "a.go:1", "err": "a \"b\"", "logger": "UnhandledError"}`+"\n")
	require.Len(t, out.Events, 2)
	assert.Equal(t, []any{model.RequestTimeout, "/a", "timeout.go"}, []any{out.Events[0].Kind, out.Events[0].Path, out.Events[0].CodeFile})
	assert.Equal(t, []string{`a "b"`, "kube-controller-manager"}, []string{out.Events[1].Summary, out.Events[1].Server.Service})

	events := decodeCase(t, "vcluster-wrapper").Events
	require.GreaterOrEqual(t, len(events), 2)
	assert.Equal(t, []model.EventKind{model.EtcdFailure, model.EtcdFailure}, []model.EventKind{events[0].Kind, events[1].Kind})
	assert.Equal(t, "2025-03-14 08:35:17", events[0].Time.UTC().Format(time.DateTime))
}

func FuzzPaste(f *testing.F) {
	for _, name := range []string{"first-prefix-damaged", "header-cut-by-pager", "block-on-one-line", "block-without-first-line", "hard-wrapped-lines", "trace-without-id", "vcluster-wrapper"} {
		f.Add(logtest.Read(f, "cases/"+name+".log"))
	}
	f.Fuzz(func(t *testing.T, log []byte) {
		require.LessOrEqual(t, stream.Cut(log, true), len(log))
		r := logtest.Of(logtest.Output(t, stream.Settings{MinSeverity: "info"}, log))
		for _, span := range r.Spans {
			require.False(t, span.End.Before(span.Start))
			requireValidText(t, span.Attributes)
			requireValidText(t, span.Resource)
		}
		for _, record := range r.Records {
			requireValidText(t, record.Attributes)
		}
	})
}
