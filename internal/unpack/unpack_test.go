package unpack_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/unpack"
)

func readAll(packed []byte) (string, error) {
	r, err := unpack.NewReader(bytes.NewReader(packed))
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(r)
	return string(text), err
}

// The samples are "seq 300", compressed by each format's own program.
func TestEveryCompression(t *testing.T) {
	var want strings.Builder
	for i := range 300 {
		fmt.Fprintln(&want, i+1)
	}
	for _, suffix := range []string{".gz", ".xz", ".lzma", ".bz2", ".zst"} {
		t.Run(suffix, func(t *testing.T) {
			packed, err := os.ReadFile("testdata/numbers" + suffix)
			require.NoError(t, err)
			assert.True(t, unpack.IsCompressed(packed))

			text, err := readAll(packed)
			require.NoError(t, err)
			assert.Equal(t, want.String(), text)
			// That format holds one stream only.
			if suffix != ".lzma" {
				text, err = readAll(slices.Concat(packed, packed))
				require.NoError(t, err)
				assert.Equal(t, want.String()+want.String(), text, "two files joined by cat")
			}

			for size := 3; size < len(packed); size++ {
				text, err = readAll(packed[:size])
				assert.ErrorIs(t, err, io.ErrUnexpectedEOF, "cut at %d of %d", size, len(packed))
				assert.True(t, strings.HasPrefix(want.String(), text), "cut at %d", size)
			}
		})
	}
}

func TestPlainTextPasses(t *testing.T) {
	for _, want := range []string{"", "x", "BZh9 is how this line begins\n"} {
		text, err := readAll([]byte(want))
		require.NoError(t, err)
		assert.Equal(t, want, text)
	}
}

func TestCutSuffix(t *testing.T) {
	for name, want := range map[string]string{
		"a.log.1.gz": "a.log.1", "a.log.2.xz": "a.log.2", "A.LOG.BZ2": "A.LOG", "a.tar.zst": "a.tar", "a.tgz": "a.tar", "a.tbz": "a.tar", "a.log": "a.log",
	} {
		plain, isCompressed := unpack.CutSuffix(name)
		assert.Equal(t, want, plain)
		assert.Equal(t, name != want, isCompressed, name)
	}
}
