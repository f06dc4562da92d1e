package main

import (
	"bytes"
	"flag"
	"fmt"
	"hash/fnv"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

var correct = flag.Bool("correct", false, "write today's digests into released.txt, after a wrong result was corrected")

// releasedFile records what the release b29eb88 emits for each sample log. Its
// lines are "field CLASS NAME COUNT DIGEST" and "log CLASS PATH COUNT DIGEST",
// so a change shows in two lines: one names the field, and one the log.
const releasedFile = "released.txt"

// row names a line of releasedFile.
type row struct{ table, class, name string }

// digest sums hashes, so that the order of the output plays no part.
type digest struct {
	count int
	sum   uint64
}

func (d digest) with(values ...any) digest {
	hash := fnv.New64a()
	fmt.Fprintf(hash, "%#v", values)
	return digest{d.count + 1, d.sum + hash.Sum64()}
}

// emitted is a span or a record, as named values.
type emitted struct {
	class, id string
	fields    map[string]any
}

func (e emitted) with(prefix string, attributes map[string]any) emitted {
	for key, value := range attributes {
		e.fields[prefix+key] = value
	}
	return e
}

func emittedSpan(s logtest.Span) emitted {
	class := s.Attributes["klog.trace.part"]
	if s.Name == "storage stall" {
		class = "stall"
	}
	fields := map[string]any{
		"trace_id": s.TraceID, "parent": s.Parent, "name": s.Name, "kind": s.Kind.String(),
		"start": s.Start.UnixNano(), "end": s.End.UnixNano(), "status": s.Error, "links": strings.Join(s.Links, " "),
	}
	return emitted{fmt.Sprint(class), s.ID, fields}.with("", s.Attributes).with("resource:", s.Resource)
}

// emittedRecord takes an error that has been given a new event name for the ordinary entry that it was.
func emittedRecord(r logtest.Record, released map[row]digest) emitted {
	class := r.Event
	if _, known := released[row{"field", class, "body"}]; !known && r.Severity >= plog.SeverityNumberError {
		class = "entry"
	}
	fields := map[string]any{"body": r.Body, "trace_id": r.TraceID, "time": r.Time.UnixNano(), "severity": r.Severity.String()}
	return emitted{class, r.UID(), fields}.with("", r.Attributes).with("resource:", r.Resource)
}

func convertSample(t *testing.T, path string, released map[row]digest) (all []emitted) {
	t.Helper()
	var out bytes.Buffer
	env := &environment{stdout: &out, stderr: io.Discard, getenv: func(string) string { return "" }, now: logtest.Now}
	// The release made nothing of request lines, so their spans and failures are left out.
	require.Equal(t, exitOK, run(t.Context(), []string{"convert", "--min-duration=24h", path}, env), path)
	result := logtest.ParseJSONLines(t, out.Bytes())
	for _, span := range result.Spans {
		if span.Resource["service.name"] != "etcd" { // Nor did it read etcd's log.
			all = append(all, emittedSpan(span))
		}
	}
	for _, record := range result.Records {
		if record.Event != "apiserver.request.failure" {
			all = append(all, emittedRecord(record, released))
		}
	}
	return all
}

func readReleased(t *testing.T) map[row]digest {
	t.Helper()
	released := map[row]digest{}
	for line := range strings.Lines(string(logtest.Read(t, releasedFile))) {
		var r row
		var d digest
		_, err := fmt.Sscanf(line, "%s %s %s %d %x", &r.table, &r.class, &r.name, &d.count, &d.sum)
		require.NoError(t, err, line)
		released[r] = d
	}
	return released
}

func formatReleased(digests map[row]digest) (lines []string) {
	for r, d := range digests {
		lines = append(lines, fmt.Sprintf("%s %s %s %d %016x\n", r.table, r.class, r.name, d.count, d.sum))
	}
	slices.Sort(lines)
	return lines
}

// Users build on what a release emits. New attributes, events and samples pass
// this test, because only what releasedFile names is compared. Any other
// difference is a break, unless it corrects a wrong result: then run the test
// with -correct, and say in the commit what was wrong.
func TestWhatWasReleasedStays(t *testing.T) {
	t.Chdir(logtest.Path(t, ""))
	released, today, paths := readReleased(t), map[row]digest{}, map[string]bool{}
	for r := range released {
		today[r] = digest{}
		if r.table == "log" {
			paths[r.name] = true
		}
	}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		for _, item := range convertSample(t, path, released) {
			maps.DeleteFunc(item.fields, func(name string, _ any) bool {
				_, known := released[row{"field", item.class, name}]
				return !known
			})
			for name, value := range item.fields {
				field := row{"field", item.class, name}
				today[field] = today[field].with(path, item.id, value)
			}
			if log := (row{"log", item.class, path}); len(item.fields) > 0 {
				today[log] = today[log].with(item.id, item.fields)
			}
		}
	}
	if *correct {
		require.NoError(t, os.WriteFile(releasedFile, []byte(strings.Join(formatReleased(today), "")), 0o600))
		return
	}
	assert.Equal(t, strings.Join(formatReleased(released), ""), strings.Join(formatReleased(today), ""))
}
