package statefile

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"
)

// A file that passes the check must not crash bbolt when it is opened for writing.
func TestDamageToTheStateFileIsFound(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state")
	use := func() {
		db, err := bbolt.Open(path, 0o600, &bbolt.Options{NoSync: true, NoFreelistSync: true})
		require.NoError(t, err)
		require.NoError(t, db.Update(func(tx *bbolt.Tx) error {
			bucket, err := tx.CreateBucketIfNotExists([]byte("default"))
			require.NoError(t, err)
			require.NoError(t, bucket.Put([]byte("notes"), []byte("{}")))
			return bucket.Put([]byte("offsets"), bytes.Repeat([]byte("x"), 9000))
		}))
		require.NoError(t, db.Close())
	}
	use()
	use()
	require.NoError(t, checkFile(path))
	values, err := readFile(path, "notes")
	require.NoError(t, err)
	assert.Equal(t, "{}", string(values["notes"]))
	whole, err := os.ReadFile(path)
	require.NoError(t, err)
	const page = 4096
	damaged := map[string][]byte{"zeroed": make([]byte, len(whole)), "text": []byte("no database")}
	for at := 0; at < len(whole); at += page {
		zeroed, noisy := bytes.Clone(whole), bytes.Clone(whole)
		clear(zeroed[at : at+page])
		_, _ = rand.NewChaCha8([32]byte{byte(at / page)}).Read(noisy[at : at+page])
		damaged[fmt.Sprint("cut at ", at)], damaged[fmt.Sprint("zeroed at ", at)], damaged[fmt.Sprint("noise at ", at)] = whole[:at], zeroed, noisy
	}
	found := map[string]bool{}
	for name, content := range damaged {
		require.NoError(t, os.Remove(path))
		require.NoError(t, os.WriteFile(path, content, 0o600))
		if found[name] = checkFile(path) != nil; !found[name] {
			use()
		}
	}
	for _, name := range []string{"zeroed", "text", "cut at 0", "cut at 4096", "cut at 8192", "cut at 16384"} {
		assert.True(t, found[name], name)
	}
}
