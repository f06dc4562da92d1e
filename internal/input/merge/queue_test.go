package merge

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/input/scratch"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

// A field of the model that gob cannot see would be lost only in large inputs.
func TestTheTemporaryFileLosesNothing(t *testing.T) {
	options := logtest.Options(t, stream.Settings{})
	options.CountRequests = true
	full := &scratch.Space{}
	defer full.Close()
	full.Reserve(scratch.MaxInMemory)
	sorted := func(log []byte, space *scratch.Space) (items []Item) {
		decoder, out, sorter := stream.NewDecoder(options, envelope.FromPath("a.log")), &model.Batch{}, NewSorter(space)
		decoder.Decode(log, out)
		decoder.Finish(out)
		require.NoError(t, errors.Join(sorter.Add(out), sorter.Flush(), sorter.SendRuns(t.Context(), func(page []Item) error {
			items = append(items, page...)
			return nil
		})))
		return items
	}
	for _, name := range logtest.Names(t, "cases/*.log", "field/*.log", "captured/v1.29/apiserver.log.gz") {
		log, roomy := logtest.Read(t, name), &scratch.Space{}
		roomy.Release(1 << 30)
		got := sorted(log, full)
		for i, want := range sorted(log, roomy) {
			require.Empty(t, cmp.Diff(want, got[i], cmpopts.EquateEmpty()), name)
		}
	}
}
