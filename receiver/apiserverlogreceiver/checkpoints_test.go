package apiserverlogreceiver

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func TestADamagedCheckpointIsSetAside(t *testing.T) {
	for name, damage := range map[string]func(values map[string][]byte){
		"cut off":     func(values map[string][]byte) { values[offsetsKey] = values[offsetsKey][:40] },
		"one bit":     func(values map[string][]byte) { values[offsetsKey][20] ^= 1 },
		"lost":        func(values map[string][]byte) { delete(values, offsetsKey) },
		"the notes":   func(values map[string][]byte) { values[notesKey][0] = 0 },
		"old, text":   func(values map[string][]byte) { values[offsetsKey], values[notesKey] = []byte("-1\n"), nil },
		"old, hollow": func(values map[string][]byte) { values[offsetsKey], values[notesKey] = []byte("\n\x00"), nil },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t)
				f.config.StartAt = "end"
				f.write(podLog, blocks(1, 1))
				f.start()
				f.after(time.Second)
				f.stop()
				damage(f.store.values)
				damaged := f.store.values[offsetsKey]
				f.write(podLog, blocks(2, 1))
				f.start()
				assert.Len(t, f.after(settled).Roots(), 2)
				assert.Equal(t, 1, f.logged.FilterMessage(damageWarning).Len())
				assert.Equal(t, damaged, f.store.snapshot()[offsetsKey+damagedSuffix])
				restart(f, 0)
				assert.Len(t, f.after(settled).Roots(), 2)
				assert.Zero(t, f.logged.Len())
			})
		})
	}
}

func TestAFullDiskLosesAndRepeatsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.start()
		f.store.fail(syscall.ENOSPC)
		f.write("a.log", blocks(1, 10))
		f.after(time.Second)
		// This makes the receiver replace its file consumer.
		f.writeNow("b.log.1.gz", logtest.Gzip(t, []byte(blocks(11, 2000)))[:5000])
		assert.Len(t, f.after(time.Minute).Roots(), 10)
		f.store.fail(nil)
		restart(f, 0)
		assert.Len(t, f.after(time.Minute).Roots(), 10)
	})
}

// A file that passes the check must not crash bbolt when it is opened for writing.
func TestDamageToTheStateFileIsFound(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state")
	use := func() {
		db, err := bbolt.Open(path, 0o600, &bbolt.Options{NoSync: true, NoFreelistSync: true})
		require.NoError(t, err)
		require.NoError(t, db.Update(func(tx *bbolt.Tx) error {
			bucket, err := tx.CreateBucketIfNotExists([]byte("default"))
			require.NoError(t, err)
			require.NoError(t, bucket.Put([]byte(notesKey), []byte("{}")))
			return bucket.Put([]byte(offsetsKey), bytes.Repeat([]byte("x"), 9000))
		}))
		require.NoError(t, db.Close())
	}
	use()
	use()
	values, err := readStateFile(path)
	require.NoError(t, err)
	assert.Equal(t, "{}", string(values[notesKey]))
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
		_, err = readStateFile(path)
		if found[name] = err != nil; !found[name] {
			use()
		}
	}
	for _, name := range []string{"zeroed", "text", "cut at 0", "cut at 4096", "cut at 8192", "cut at 16384"} {
		assert.True(t, found[name], name)
	}
}
