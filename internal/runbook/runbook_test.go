package runbook

import (
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "write docs/runbook.md anew")

func TestThePageIsCurrent(t *testing.T) {
	const path = "../../docs/runbook.md"
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(Page()), 0o600))
	}
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, Page(), string(page), "run make generate")
	assert.NotRegexp(t, `\{[a-z ]+\}`, Page(), "a word in braces is left")
}

func names(entries []Entry) (names []string) {
	for i := range entries {
		names = append(names, entries[i].Name())
	}
	return names
}

func TestEitherHalfOfANameFindsIt(t *testing.T) {
	assert.Equal(t, []string{"storage_stall/disk"}, names(Find("storage_stall/disk")))
	assert.Equal(t, []string{"storage_stall/disk"}, names(Find("Storage_Stall:disk")))
	assert.Equal(t, []string{"storage_full", "storage_full/database", "storage_full/disk"}, names(Find("storage_full/")))
	assert.Subset(t, names(Find("disk")), []string{"storage_full/disk", "storage_stall/disk"})
	assert.Empty(t, Find("disk/storage_stall"))
	assert.Empty(t, Find("/"))
}

func TestTheSeverityIsReadFromTheBars(t *testing.T) {
	assert.Equal(t, "Critical.", Find("storage_full/disk")[0].Severity)
	assert.Equal(t, "A warning from 2 times if the logs end in it, or from 3 times; else a note.", Find("clock_drift")[0].Severity)
	assert.Equal(t, "Critical. Only a note while etcd starts or stops.", Find("no_leader")[0].Severity)
}
