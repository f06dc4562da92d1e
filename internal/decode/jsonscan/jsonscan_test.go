package jsonscan

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// FuzzObject checks the scanner against encoding/json.
func FuzzObject(f *testing.F) {
	for _, seed := range []string{
		`{}`, `{"a":"b\\","c":"\"\n\u00e9\ud83d\ude00\ud83d \/"}`, `{ "a" : [1, {"b":"]}"}] , "c":null,"d":-1.5e3}`, `{"a":"cut`, `{"a"`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, escapedKey := map[string]Value{}, false
		it := Iterate([]byte(text))
		for it.Next() {
			got[string(it.Key)] = it.Value
			escapedKey = escapedKey || strings.Contains(string(it.Key), `\`)
			it.Value.Text()
		}
		var want map[string]json.RawMessage
		if json.Unmarshal([]byte(text), &want) != nil || text[0] != '{' || escapedKey || !utf8.ValidString(text) {
			return
		}
		require.True(t, it.Complete())
		require.Len(t, got, len(want))
		for key, raw := range want {
			require.Equal(t, string(raw), string(got[key]))
			if raw[0] == '"' {
				var content string
				require.NoError(t, json.Unmarshal(raw, &content))
				require.Equal(t, content, got[key].Text())
			}
		}
	})
}

func TestDamagedObjectIsNotComplete(t *testing.T) {
	for _, text := range []string{`{"a":"cut`, `{"a":1`, `{"a":{"b":1}`, `{a:1}`, `text`} {
		it := Iterate([]byte(text))
		for it.Next() {
			require.Equal(t, "a", string(it.Key))
		}
		require.False(t, it.Complete(), text)
	}
}
