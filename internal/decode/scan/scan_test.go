package scan

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestEpochFindsItsUnit(t *testing.T) {
	for text, want := range map[string]string{
		"1741605135":          "2025-03-10T11:12:15Z",
		"1741605135.421402":   "2025-03-10T11:12:15.421402Z",
		"1741605135421.402":   "2025-03-10T11:12:15.421402Z",
		"1741605135421402":    "2025-03-10T11:12:15.421402Z",
		"1741605135421402003": "2025-03-10T11:12:15.421402003Z",
	} {
		got, ok := Epoch(text)
		assert.True(t, ok, text)
		assert.Equal(t, want, got.Format(time.RFC3339Nano))
	}
	for _, text := range []string{"", "12", "17416051354", "1741605135x", "1741605135.4e3", "9741605135"} {
		_, ok := Epoch(text)
		assert.False(t, ok, text)
	}
}

func TestReadDateTime(t *testing.T) {
	for _, c := range []struct {
		text, rest, instant string
		zoned               bool
	}{
		{"2025-03-10T07:12:15.4215255-04:00", " stderr", "2025-03-10T11:12:15.4215255Z", true},
		{"2025-03-10T16:42:15+0530", " host", "2025-03-10T11:12:15Z", true},
		{"2019-03-08 08:48:13.26 +0100", " CET m=+9.8", "2019-03-08T07:48:13.26Z", true},
		{"2025-03-10 11:12:15 UTC", "", "2025-03-10T11:12:15Z", true},
		{"2025/03/10 11:12:15,421", " I0310", "2025-03-10T11:12:15.421Z", false},
	} {
		got, n := ReadDateTime(c.text + c.rest)
		assert.Len(t, c.text, n)
		assert.Equal(t, c.instant, got.Instant().Format(time.RFC3339Nano))
		assert.Equal(t, c.zoned, got.Zoned, c.text)
	}
	for _, text := range []string{"2025-13-10T11:12:15Z", "2025-03-10T25:12:15Z", "2025-03-10", "2025-03/10 11:12:15"} {
		_, n := ReadDateTime(text)
		assert.Zero(t, n, text)
	}
}
