package apiserverlogreceiver

import (
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/statefile"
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
				assert.Equal(t, damaged, f.store.snapshot()[offsetsKey+statefile.DamagedSuffix])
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
