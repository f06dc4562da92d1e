package manifest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReadAndTell(t *testing.T) {
	m, err := Read(strings.NewReader(`{"version": 1, "later": true,
		"got": [
			{"host": "cp1", "component": "etcd", "kind": "rotated", "path": "a", "bytes": 1400000},
			{"host": "cp1", "component": "etcd", "kind": "current", "path": "b", "bytes": 100000}],
		"lacking": [
			{"host": "cp1", "kind": "audit", "reason": "forbidden", "detail": "not allowed", "right": "a right"},
			{"host": "cp2", "kind": "audit", "reason": "forbidden", "detail": "not allowed", "right": "a right"},
			{"host": "cp2", "component": "etcd", "kind": "current", "reason": "failed", "partial": true, "detail": "reset.", "advice": "Try again."}]}`))
	require.NoError(t, err)
	assert.Equal(t, []string{"cp1: etcd, 1.5 MB (current, rotated)"}, m.GotText())
	assert.Equal(t, []string{
		"the audit log on cp1, cp2: not allowed. You need a right.",
		"the end of the current log of etcd on cp2: reset. Try again.",
	}, m.LackingText())
}

func TestReadRefusesWhatItCannotTrust(t *testing.T) {
	for text, want := range map[string]string{"": "damaged", `{"version": 1, "got": [`: "damaged", `{}`: "version 0", `{"version": 2}`: "version 2"} {
		_, err := Read(strings.NewReader(text))
		assert.ErrorContains(t, err, want)
	}
}
