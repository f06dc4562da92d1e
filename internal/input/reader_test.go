package input

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

func read(t *testing.T, stdin io.Reader, args ...string) (logtest.Result, Result) {
	t.Helper()
	files, problems := Find(args)
	require.Empty(t, problems)
	var batches []*model.Batch
	reader := Reader{Options: logtest.Options(t, stream.Settings{}), Stdin: stdin, Emit: func(out *model.Batch) error {
		batches = append(batches, out)
		return nil
	}}
	result, err := reader.Read(t.Context(), files)
	require.NoError(t, err)
	return logtest.Of(batches...), result
}

func readSaved(t *testing.T, data []byte) logtest.Result {
	t.Helper()
	got, result := read(t, nil, logtest.Write(t, t.TempDir(), "saved", data))
	require.Empty(t, result.Problems)
	return got
}

func TestFilesAsSaved(t *testing.T) {
	log := logtest.Read(t, "field/etcd-stalls.log")
	want, windows := logtest.Decode(t, log), bytes.ReplaceAll(log, []byte("\n"), []byte("\r\n"))
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) []byte {
		encoded, err := unicode.UTF16(order, mark).NewEncoder().Bytes(windows)
		require.NoError(t, err)
		return encoded
	}
	for name, data := range map[string][]byte{
		"gzip":                     logtest.Gzip(t, log),
		"two gzip members":         append(logtest.Gzip(t, log[:5000]), logtest.Gzip(t, log[5000:])...),
		"PowerShell":               utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16 without a mark":    utf16(unicode.BigEndian, unicode.IgnoreBOM),
		"UTF-16 in gzip":           logtest.Gzip(t, utf16(unicode.LittleEndian, unicode.UseBOM)),
		"Notepad":                  append([]byte("\uFEFF"), windows...),
		"carriage returns alone":   bytes.ReplaceAll(log, []byte("\n"), []byte("\r")),
		"zeros after a truncation": append(make([]byte, 10_000), log...),
	} {
		t.Run(name, func(t *testing.T) {
			logtest.RequireSameContent(t, want, readSaved(t, data))
			piped, _ := read(t, bytes.NewReader(data))
			logtest.RequireSameContent(t, want, piped)
		})
	}
}

func TestACutGzipFileGivesWhatItHas(t *testing.T) {
	packed := logtest.Gzip(t, logtest.Read(t, "field/etcd-stalls.log"))
	got, result := read(t, nil, logtest.Write(t, t.TempDir(), "a.log.gz", packed[:len(packed)*3/4]))
	assert.NotEmpty(t, got.Spans)
	require.Len(t, result.Problems, 1)
	assert.ErrorIs(t, result.Problems[0], io.ErrUnexpectedEOF)
}

func TestTheYearComesFromABlockFarAhead(t *testing.T) {
	filler := strings.Repeat("I1231 23:00:01.000000 1 a.go:1] filler\n", 30_000)
	log := []byte("E1231 23:00:00.000000 1 a.go:1] early\n" + filler + strings.ReplaceAll(logtest.SlowGet(1, 0, 600), "2026", "2021"))
	piped, _ := read(t, bytes.NewReader(log))
	for _, got := range []logtest.Result{readSaved(t, log), readSaved(t, logtest.Gzip(t, log)), piped} {
		assert.Equal(t, 2020, got.Records[0].Time.Year())
	}
}

func TestFolderOfANode(t *testing.T) {
	const pod = "node/pods/kube-system_kube-apiserver-cp_0a1b/kube-apiserver/0.log"
	dir, cut := t.TempDir(), logtest.SlowGet(2, 0, 700)
	head, rest, _ := strings.Cut(cut, "\n")
	logtest.Write(t, dir, pod+".20260310-110000.gz", logtest.Gzip(t, []byte(logtest.SlowGet(1, 0, 600))))
	logtest.Write(t, dir, pod+".20260310-110001", []byte(head+"\n"))
	logtest.Write(t, dir, pod+".20260310-110001.tmp", []byte("\x1f\x8b half written"))
	logtest.Write(t, dir, pod, []byte(rest+logtest.SlowGet(3, 0, 800)))
	logtest.Write(t, dir, "node/containers/kube-apiserver-cp_kube-system_kube-apiserver-"+strings.Repeat("a", 64)+".log", []byte(rest))
	logtest.Write(t, dir, "node/kubelet.log", []byte(logtest.SlowGet(4, 0, 900)))
	logtest.Write(t, dir, "node/inspect.json", []byte(`[{"Id": "abc", "State": `))
	logtest.Write(t, dir, "node/image.png", []byte("\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"))
	logtest.Write(t, dir, "node/empty.log", nil)

	got, result := read(t, nil, dir)
	logtest.RequireSameContent(t, logtest.Decode(t, logtest.SlowGet(1, 0, 600)+cut+logtest.SlowGet(3, 0, 800)), got.From("service.instance.id", "0a1b"))
	assert.Len(t, got.From("service.name", "kubelet").Spans, 2)
	assert.Len(t, got.Spans, 8)
	assert.Empty(t, got.Records)
	assert.Empty(t, result.Problems)
	assert.Len(t, result.PassedOver, 2)
}

func TestAFolderThatCannotBeRead(t *testing.T) {
	// Permissions do not stop root, but a path that is too long stops everyone.
	dir := t.TempDir()
	root, err := os.OpenRoot(dir)
	require.NoError(t, err)
	defer root.Close()
	require.NoError(t, root.MkdirAll(strings.Repeat(strings.Repeat("d", 200)+"/", 25), 0o750))
	logtest.Write(t, dir, "a.log", nil)
	files, problems := Find([]string{dir})
	assert.Len(t, files, 1)
	require.Len(t, problems, 1)
	assert.ErrorContains(t, problems[0], "cannot read "+dir)
}

func TestPartsWithATimeInTheirNameAreOneServer(t *testing.T) {
	dir := t.TempDir()
	head, rest, _ := strings.Cut(logtest.SlowGet(2, 0, 700), "\n")
	logtest.Write(t, dir, "apiserver-2026-03-10T11-00-00.700.log.gz", logtest.Gzip(t, []byte(logtest.SlowGet(1, 0, 600)+head+"\n")))
	logtest.Write(t, dir, "apiserver.log", []byte(rest))
	got, _ := read(t, nil, dir)
	logtest.RequireSameContent(t, logtest.Decode(t, logtest.SlowGet(1, 0, 600)+logtest.SlowGet(2, 0, 700)), got.From("service.instance.id", filepath.Join(dir, "apiserver.log")))
}

func TestCloudSamples(t *testing.T) {
	for name, want := range map[string]time.Duration{
		"eks-cloudwatch.csv": 10000912345, "aks-eventhub.json": 59999479644, "gke-logging.json": 557959949,
	} {
		got, _ := read(t, nil, logtest.Path(t, "shapes/"+name))
		require.Len(t, got.Roots(), 1, name)
		assert.Equal(t, want, got.Spans[0].Duration(), name)
	}
}

type object = map[string]any

func TestCloudExports(t *testing.T) {
	// More than the limit on a line, and more records than decide the order.
	var log string
	for i := range 1500 {
		log += logtest.Block(i, i*1000, i*1000+600, `"R" pad:`+strings.Repeat("x", 700)+`,quote:"a;b"`, logtest.Step("s", i*1000, i*1000+600))
	}
	each := func(shape func(text string, at time.Time) object) (records []object) {
		for line := range strings.Lines(log) {
			records = append(records, shape(strings.TrimSuffix(line, "\n"), logtest.At(len(records)/3*1000+600)))
		}
		return records
	}
	newestFirst := func(records []object) []object {
		slices.Reverse(records)
		return records
	}
	asJSON := func(value any, indent string) []byte {
		var out bytes.Buffer
		encoder := json.NewEncoder(&out)
		encoder.SetIndent("", indent)
		require.NoError(t, encoder.Encode(value))
		return out.Bytes()
	}
	asCSV := func(title string, comma rune, columns []string, records []object) []byte {
		out := bytes.NewBufferString(title)
		writer := csv.NewWriter(out)
		writer.Comma, writer.UseCRLF = comma, true
		rows := [][]string{columns}
		for _, record := range records {
			var row []string
			for _, column := range columns {
				row = append(row, fmt.Sprint(record[column]))
			}
			rows = append(rows, row)
		}
		require.NoError(t, writer.WriteAll(rows))
		return out.Bytes()
	}
	const awsStream, azureID = "kube-apiserver-0123", "/SUBSCRIPTIONS/S/RESOURCEGROUPS/G/PROVIDERS/MICROSOFT.CONTAINERSERVICE/MANAGEDCLUSTERS/PROD"
	events := each(func(text string, at time.Time) object {
		return object{"timestamp": at.UnixMilli(), "message": text, "logStreamName": awsStream}
	})
	payload := asJSON(object{"logGroup": "/aws/eks/prod/cluster", "logStream": awsStream, "owner": "123", "logEvents": each(func(text string, at time.Time) object {
		return object{"timestamp": at.UnixMilli(), "message": text}
	})}, "")
	eks, aks := object{"service.instance.id": awsStream, "cloud.platform": "aws_eks"}, object{"k8s.cluster.name": "prod", "k8s.pod.name": "p", "cloud.account.id": "s"}
	eksCluster := object{"service.instance.id": awsStream, "k8s.cluster.name": "prod", "cloud.account.id": "123"}

	want := logtest.Decode(t, log)
	for name, c := range map[string]struct {
		data     []byte
		resource object
	}{
		"filter-log-events": {asJSON(object{"events": events, "searchedLogStreams": []any{}}, "    "), eks},
		"subscription":      {logtest.Gzip(t, append([]byte(`{"messageType":"CONTROL_MESSAGE","logEvents":[{"message":"CWL CONTROL"}]}`), payload...)), eksCluster},
		"Lambda":            {asJSON(object{"awslogs": object{"data": base64.StdEncoding.EncodeToString(logtest.Gzip(t, payload))}}, ""), eksCluster},
		"console CSV":       {asCSV("", ',', []string{"timestamp", "message", "logStreamName"}, events), eks},
		"Insights CSV from a spreadsheet": {asCSV("\uFEFFMy export\r\n\r\n", ';', []string{"@logStream", "@message", "@timestamp"}, newestFirst(each(func(text string, at time.Time) object {
			return object{"@timestamp": at.Format("2006-01-02 15:04:05.000"), "@message": text, "@logStream": awsStream}
		}))), eks},
		"CSV with unknown columns": {asCSV("", ',', []string{"When", "Who", "What"}, each(func(text string, at time.Time) object {
			return object{"When": at.Format(time.RFC3339Nano), "Who": "kube-apiserver-cp", "What": text}
		})), object{"service.instance.id": "kube-apiserver-cp"}},
		"get-query-results": {asJSON(object{"results": func() (rows [][]object) {
			for _, event := range events {
				rows = append(rows, []object{{"field": "@message", "value": event["message"]}, {"field": "@logStream", "value": awsStream}})
			}
			return rows
		}()}, " "), eks},
		"newest first, but equal times as written": {asJSON(func() []object {
			sorted := slices.Clone(events)
			slices.SortStableFunc(sorted, func(a, b object) int { return cmp.Compare(b["timestamp"].(int64), a["timestamp"].(int64)) })
			return sorted
		}(), ""), eks},
		"Event Hub": {asJSON(object{"records": each(func(text string, at time.Time) object {
			return object{"time": at.Truncate(time.Second), "category": "kube-apiserver", "resourceId": azureID, "properties": object{"log": text + "\n", "pod": "p"}}
		})}, ""), aks},
		"Log Analytics CSV": {asCSV("", ',', []string{"TimeGenerated [UTC]", "Category", "Message", "PodName", "_ResourceId"}, newestFirst(each(func(text string, at time.Time) object {
			return object{"TimeGenerated [UTC]": at.Format("1/2/2006, 3:04:05.000 PM"), "Category": "kube-apiserver", "Message": text, "PodName": "p", "_ResourceId": azureID}
		}))), aks},
		"gcloud": {asJSON(newestFirst(each(func(text string, at time.Time) object {
			if _, message, hasHeader := strings.Cut(text, "trace.go:236] "); hasHeader {
				text = message
			}
			return object{"timestamp": at, "textPayload": text, "resource": object{"labels": object{"cluster_name": "prod", "component_name": "apiserver", "location": "europe-west3-a"}}}
		})), "  "), object{"k8s.cluster.name": "prod", "cloud.region": "europe-west3", "cloud.availability_zone": "europe-west3-a", "service.name": "kube-apiserver"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := readSaved(t, c.data)
			logtest.RequireSameContent(t, want, got)
			assert.Subset(t, got.Spans[0].Resource, c.resource)
			assert.Equal(t, want.Spans[0].ID, got.Spans[0].ID, "the oldest comes first")
		})
	}
}

func TestTextAboveALogDoesNotMakeItAnExport(t *testing.T) {
	log := logtest.SlowGet(1, 0, 600)
	for _, above := range []string{"fields @timestamp, @message", "log, as promised", "TYPE\tREASON\tMESSAGE", `[{"op":"replace"}]`, "{\n  \"message\": \"x\"\n}"} {
		logtest.RequireSameContent(t, logtest.Decode(t, log), readSaved(t, []byte(above+"\n"+log)))
	}
}

func TestLinesAfterDamagedJSONAreRead(t *testing.T) {
	var lines []string
	for i := range 3 {
		quoted, err := json.Marshal(logtest.SlowGet(i, 0, 600))
		require.NoError(t, err)
		lines = append(lines, `{"records":[{"properties":{"log":`+string(quoted)+`}}]}`)
	}
	lines[1] = lines[1][:100]
	got, result := read(t, strings.NewReader(strings.Join(lines, "\n")))
	assert.Len(t, got.Roots(), 2)
	assert.Len(t, result.Problems, 1)
}

func TestTheYearComesFromALaterPart(t *testing.T) {
	dir := t.TempDir()
	logtest.Write(t, dir, "a.log.1", []byte("E0309 23:00:00.000000 1 a.go:1] early\n"))
	logtest.Write(t, dir, "a.log", []byte(strings.ReplaceAll(logtest.SlowGet(1, 0, 600), "2026", "2021")))
	got, _ := read(t, nil, dir)
	assert.Equal(t, 2021, got.Records[0].Time.Year())
}

func TestDamagedExport(t *testing.T) {
	quoted, err := json.Marshal(logtest.SlowGet(1, 0, 600))
	require.NoError(t, err)
	got, result := read(t, strings.NewReader(`{"events": [{"message": "`+strings.Repeat("x", 2<<20)+`"}, {"message": `+string(quoted)+`}, {"mess`))
	assert.Len(t, got.Spans, 2)
	assert.Equal(t, int64(1), result.Stats.Skipped[model.LineTooLong])
	require.Len(t, result.Problems, 1)
	assert.ErrorContains(t, result.Problems[0], "the JSON is damaged at line 1")
}

func FuzzRead(f *testing.F) {
	for _, name := range logtest.Names(f, "cases/*.csv", "cases/json-log-through-jq.log") {
		f.Add(logtest.Read(f, name))
	}
	for _, name := range logtest.Names(f, "shapes/*.json", "shapes/*.csv") {
		f.Add(logtest.Read(f, name))
	}
	f.Add([]byte(`[{"timestamp":1669811532000,"message":"b"},{"logEvents":[{"timestamp":1669811531000,"message":"a"}]}]`))
	f.Add([]byte("E0310 11:00:00.000000 1 a.go:1] a\n{\n \"ts\": 1,\n \"msg\": \"b\"\n}\n\"E0310 11:00:00.000000 1 a.go:1] c\\n\"\n"))
	f.Add([]byte("\xff\xfea\x00,\x00l\x00o\x00g\x00\n\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		got, result := read(t, bytes.NewReader(data))
		require.Len(t, got.Spans, int(result.Stats.Spans))
		require.Len(t, got.Records, int(result.Stats.Records))
	})
}
