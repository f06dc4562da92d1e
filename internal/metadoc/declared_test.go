package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/verdict"
)

func components(t *testing.T) (receiver, connector, processor *metadata) {
	t.Helper()
	receiver, err := load("../../receiver/apiserverlogreceiver")
	require.NoError(t, err)
	connector, err = load("../../connector/klogtraceconnector")
	require.NoError(t, err)
	processor, err = load("../../processor/apiserverdiagnosisprocessor")
	require.NoError(t, err)
	return receiver, connector, processor
}

func incidents(t *testing.T) *metadata {
	t.Helper()
	m, err := load("../../connector/apiserverincidentsconnector")
	require.NoError(t, err)
	return m
}

var dottedName = regexp.MustCompile(`^[a-z][a-z0-9_]*(\.[a-z0-9_]+)+$`)

// namesIn returns the string literals in some Go files that look like an attribute's or an event's name.
func namesIn(t *testing.T, pattern string) (names []string) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			if literal, ok := node.(*ast.BasicLit); ok {
				if text, _ := strconv.Unquote(literal.Value); dottedName.MatchString(text) {
					names = append(names, text)
				}
			}
		}
	}
	require.NotEmpty(t, names)
	return names
}

func TestEveryNameIsDeclared(t *testing.T) {
	receiver, _, processor := components(t)
	declared := map[string]attribute{}
	for _, some := range []map[string]attribute{receiver.Resource, receiver.Emitted, processor.Emitted, incidents(t).Emitted} {
		maps.Copy(declared, some)
	}
	for _, name := range namesIn(t, "../attr/*.go") {
		assert.NotEmpty(t, declared[name].Description, "declare %s in metadata.yaml, and run make generate", name)
	}
	assert.ElementsMatch(t, namesIn(t, "../model/*.go"), slices.Collect(maps.Keys(receiver.Events)))
}

// pick returns the declarations of some emitted attributes.
func (m *metadata) pick(lists ...[]string) map[string]attribute {
	picked := map[string]attribute{}
	for _, name := range slices.Concat(lists...) {
		picked[name] = m.Emitted[name]
	}
	return picked
}

func TestEveryDeclaredAttributeHasAPlace(t *testing.T) {
	receiver, _, processor := components(t)
	for _, m := range []*metadata{receiver, processor, incidents(t)} {
		lists := [][]string{m.Spans, m.Records}
		for _, e := range m.Events {
			lists = append(lists, e.Attributes)
		}
		assert.Equal(t, m.Emitted, m.pick(lists...))
	}
}

func TestReceiverAndConnectorDeclareTheSame(t *testing.T) {
	receiver, connector, _ := components(t)
	// Their own telemetry differs in this.
	delete(receiver.Telemetry, "signal")
	delete(connector.Telemetry, "signal")
	assert.Equal(t, receiver, connector)
	for reason := range model.SkipReasons {
		assert.Contains(t, receiver.Telemetry["reason"].Enum, reason.String())
	}
}

func typeOf(value any) string {
	switch value.(type) {
	case string:
		return "string"
	case int64:
		return "int"
	case float64:
		return "double"
	case bool:
		return "bool"
	}
	return "slice"
}

func TestSampleLogsGiveWhatIsDeclared(t *testing.T) {
	receiver, _, processor := components(t)
	onSpans := receiver.pick(receiver.Spans)
	maps.Copy(onSpans, processor.pick(processor.Spans))
	undeclared := map[string]bool{}
	check := func(where string, got map[string]any, declared map[string]attribute) {
		for name, value := range got {
			if !strings.HasPrefix(name, attr.FieldPrefix) && declared[name].Type != typeOf(value) {
				undeclared[where+": "+name] = true
			}
		}
	}
	for _, name := range logtest.RealLogs(t) {
		out, engine := logtest.Output(t, logtest.SettingsFor(name), logtest.Read(t, name)), verdict.New()
		engine.Diagnose(out.Traces, logtest.Now())
		engine.Flush()
		out.Stalls = engine.TakeStalls()
		got := logtest.Of(out)
		for _, span := range got.Spans {
			check("span", span.Attributes, onSpans)
			check("resource", span.Resource, receiver.Resource)
		}
		for _, record := range got.Records {
			check("record "+record.Event, record.Attributes, receiver.pick(receiver.Records, receiver.Events[record.Event].Attributes))
		}
	}
	assert.Empty(t, undeclared)
}
