package input

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

func indent(t *testing.T, lines string) string {
	t.Helper()
	var out bytes.Buffer
	for line := range strings.Lines(lines) {
		require.NoError(t, json.Indent(&out, []byte(line), "", "  "))
	}
	return out.String()
}

func TestIndentedJSON(t *testing.T) {
	events := string(logtest.Read(t, "cases/audit-events.log"))
	items := strings.ReplaceAll(strings.TrimSpace(events), "\n", ",")
	list := `{"kind":"EventList","apiVersion":"audit.k8s.io/v1","metadata":{},"items":[` + items + "]}\n"
	// The list is longer than a line may be.
	padded := strings.Replace(list, `"items":[`, `"items":[`+strings.Repeat(strings.TrimSpace(auditLine)+",", 6000), 1)
	want := logtest.Decode(t, events)
	require.Len(t, want.Roots(), 3)
	for name, saved := range map[string]string{
		"events":                    indent(t, events),
		"with CRLF":                 strings.ReplaceAll(indent(t, events), "\n", "\r\n"),
		"below a command":           "$ jq . audit.log\n" + indent(t, events),
		"begun in a document":       "  \"verb\": \"get\"\n}\n" + indent(t, events),
		"an array":                  indent(t, "["+items+"]\n"),
		"a list":                    indent(t, list),
		"a long list in a line":     padded,
		"a list with its kind last": indent(t, `{"apiVersion":"audit.k8s.io/v1","items":[`+items+`],"kind":"EventList"}`+"\n"),
	} {
		t.Run(name, func(t *testing.T) { logtest.RequireSameContent(t, want, readSaved(t, []byte(saved))) })
	}
}

func TestAJSONLogThroughJQ(t *testing.T) {
	got, _ := read(t, nil, logtest.Path(t, "cases/json-log-through-jq.log"))
	assert.Len(t, got.Spans, 6)
	require.Len(t, got.Roots(), 2)
	assert.Equal(t, 4102250*time.Microsecond, got.Roots()[1].Duration())

	entry := `{"ts":1773140400000.5,"caller":"a.go:1","msg":"boom","pod":"p","message":"a pair","items":[{"a":1}]}` + "\n"
	logtest.RequireSameContent(t, logtest.Decode(t, entry+etcdLine), readSaved(t, []byte(indent(t, entry+etcdLine))))
}

func TestReadingGoesOnAfterACutDocument(t *testing.T) {
	whole := indent(t, `{"ts":1773140400000.5,"caller":"a.go:1","msg":"boom","pod":{"name":"p","tags":["a"]}}`+"\n")
	for end := 2; end < len(whole)-2; end++ {
		got, result := read(t, strings.NewReader(whole[:end]+"\n"+whole+whole+whole))
		require.GreaterOrEqual(t, len(got.Records), 2, whole[:end])
		require.Len(t, result.Problems, 1, whole[:end])
		require.ErrorContains(t, result.Problems[0], "the JSON is damaged at line")
	}
}

func TestAClusterInfoDump(t *testing.T) {
	objects := indent(t, `{"kind":"EventList","apiVersion":"v1","items":[{"message":"failed calling webhook \"w\": EOF"}]}`+"\n")
	log := "==== START logs for container kube-apiserver of pod kube-system/cp ====\n" + logtest.SlowGet(1, 0, 600) + "Trace[7]: [1s] [1s] END\n"
	got, result := read(t, strings.NewReader(strings.Repeat(objects, 1000)+log))
	assert.Len(t, got.From("k8s.pod.name", "cp").Spans, 2)
	assert.Len(t, got.Records, 1, "only the fragment")
	assert.Equal(t, int64(1000*strings.Count(objects, "\n")+strings.Count(log, "\n")), result.Stats.Where.Headless.Line)
}

func TestResavedExports(t *testing.T) {
	want, _ := read(t, nil, logtest.Path(t, "cases/newest-first.csv"))
	require.Len(t, want.Spans, 11)
	check := func(t *testing.T, saved []byte) {
		t.Helper()
		got := readSaved(t, saved)
		logtest.RequireSameContent(t, want, got.From("service.instance.id", "kube-apiserver-abc"))
	}
	for _, name := range []string{"cases/newest-first-resaved.csv", "cases/newest-first-capitals.csv"} {
		t.Run(name, func(t *testing.T) { check(t, logtest.Read(t, name)) })
	}

	rows, err := csv.NewReader(bytes.NewReader(logtest.Read(t, "cases/newest-first.csv"))).ReadAll()
	require.NoError(t, err)
	for _, layout := range []string{"1/2/2006 15:04", "02/01/2006 15:04:05", "02.01.06 15:04:05,000", "1/2/06 3:04 PM", "2006/1/2 15:04", "06/01/02 15:04", "04:05.0", "Jan 2, 2006 @ 15:04:05", "########"} {
		for _, isNewestFirst := range []bool{true, false} {
			t.Run(fmt.Sprint(layout, isNewestFirst), func(t *testing.T) {
				resaved := [][]string{{" Time Generated", "Pod Name ", "MESSAGE"}}
				for _, row := range rows[1:] {
					at, err := time.Parse("2006-01-02 15:04:05.000", row[0])
					require.NoError(t, err)
					resaved = append(resaved, []string{at.Format(layout), row[1], row[2]})
				}
				if !isNewestFirst {
					slices.Reverse(resaved[1:])
				}
				var out bytes.Buffer
				require.NoError(t, csv.NewWriter(&out).WriteAll(resaved))
				check(t, out.Bytes())
			})
		}
	}
}

func TestAnExportOfTheTextAlone(t *testing.T) {
	log := logtest.SlowGet(1, 0, 600) + logtest.SlowGet(2, 5, 700)
	lines := strings.Split(strings.TrimSpace(log), "\n")
	newestFirst := slices.Clone(lines)
	slices.Reverse(newestFirst)
	for name, cells := range map[string][]string{
		"with a header":     append([]string{"@message"}, lines...),
		"without a header":  lines,
		"newest first":      append([]string{"MESSAGE"}, newestFirst...),
		"a block in a cell": {"Message", strings.TrimSpace(logtest.SlowGet(1, 0, 600)), strings.TrimSpace(logtest.SlowGet(2, 5, 700))},
	} {
		for _, delimiter := range ",;\t" {
			t.Run(name+string(delimiter), func(t *testing.T) {
				var out bytes.Buffer
				writer := csv.NewWriter(&out)
				writer.Comma = delimiter
				require.NoError(t, writer.WriteAll(slices.Collect(slices.Chunk(cells, 1))))
				logtest.RequireSameContent(t, logtest.Decode(t, log), readSaved(t, out.Bytes()))
			})
		}
	}
}

func TestSpacesAroundANameInARowPlayNoPart(t *testing.T) {
	got := readSaved(t, []byte("time, pod, message\n2021-12-01 10:00:00, kube-apiserver-a ,E1201 10:00:00.000000 1 a.go:1] boom\n"))
	assert.Len(t, got.From("service.instance.id", "kube-apiserver-a").Records, 1)
}

func TestTheHeadersTellWhichNumberIsTheDay(t *testing.T) {
	for _, date := range []string{"12/1/2021", "1/12/2021", "01.12.21", "21/12/01", "21-12-01"} {
		got := readSaved(t, []byte("time,message\n"+date+" 10:00,E1201 10:00:00.000000 1 a.go:1] boom\n"))
		assert.Equal(t, "2021-12-01", got.Records[0].Time.UTC().Format(time.DateOnly), date)
	}
}

// repeated is an endless run of one byte.
type repeated byte

func (r repeated) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(r)
	}
	return len(p), nil
}

// heapWatcher notes the largest heap that is in use while its reader is read.
type heapWatcher struct {
	io.Reader
	unwatched int
	most      uint64
}

func (w *heapWatcher) Read(p []byte) (int, error) {
	if w.unwatched += len(p); w.unwatched > 16<<20 {
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		w.unwatched, w.most = 0, max(w.most, memory.HeapAlloc)
	}
	return w.Reader.Read(p)
}

func TestWhatIsPastALimitIsRefusedAsItStreamsBy(t *testing.T) {
	const size = 70 << 20
	line := strings.TrimSpace(undated)
	row, record := "1,"+line+"\n", `{"message":"`+line+`"}`
	for name, c := range map[string]struct {
		before string
		fill   repeated
		size   int64
		after  string
		line   int
	}{
		"a row of commas": {"id,message\n" + row, ',', 2 * 10_000, "\n" + row, 3},
		"a cell":          {"id,message\n" + row + "2,\"a \"\"b\"\",\n", 'x', size, "\n\"\n" + row, 3},
		"an element":      {"[" + record + ",\n" + `{"message":"\"]`, 'x', size, `"},` + record + "]", 2},
		"a member":        {"{\n" + record[1:] + "\n{\n" + `"message":"`, 'x', size, `"}` + record, 3},
	} {
		t.Run(name, func(t *testing.T) {
			got := newCollector(t)
			in := &heapWatcher{Reader: io.MultiReader(strings.NewReader(c.before), io.LimitReader(c.fill, c.size), strings.NewReader(c.after))}
			got.Stdin, got.Options.Year = in, 2026
			assert.Empty(t, got.read(t).Problems)
			assert.Len(t, got.events(), 2, "reading goes on")
			assert.Equal(t, []string{fmt.Sprintf("standard input: skipped 1 line(s) %s, first at line %d", model.RecordTooLarge.Describe(), c.line)}, got.warnings)
			assert.Less(t, in.most, uint64(size*3/4))
		})
	}
}

func TestZerosDoNotSwallowTheNextLine(t *testing.T) {
	zeros, block := strings.Repeat("\x00", 3<<20+17), logtest.SlowGet(1, 0, 600)
	for _, before := range []string{"", undated, undated + "I0222 15:46:24.000000 1 a.go:1] half a li"} {
		got := readSaved(t, []byte(before+zeros+block))
		assert.Len(t, got.Spans, 2)
		assert.Len(t, got.Records, strings.Count(before, "\n"))
	}
}
