package otlp_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

func TestTheFirstPartOfABlockGivesNoWrongCause(t *testing.T) {
	large := ` ---"a" k:` + strings.Repeat("x", 900_000) + " 0ms (11:00:00.000)"
	out := logtest.Output(t, stream.Settings{}, []byte(logtest.Block(1, 0, 2000, `"Update" url:/api/v1/pods/a,verb:PUT`, slices.Concat(
		[]string{`["GuaranteedUpdate etcd3" audit-id: 2000ms (11:00:00.000)`},
		slices.Repeat([]string{large}, 5),
		[]string{
			" " + logtest.Step("Txn call completed", 1900, 2000) + "]",
			`["Call mutating webhook" webhook:a 1999ms (11:00:00.001)`, " " + logtest.Step("Request completed", 1, 1900) + "]",
		})...)))
	out.Traces[0].Verdict = model.Verdict{} // As the receiver sends it.
	traces, _ := deliver(t, out)
	require.Greater(t, len(traces), 1)
	assert.Equal(t, "unknown", logtest.Flatten(traces, nil).Roots()[0].Attributes["apiserver.latency.cause"])
}
