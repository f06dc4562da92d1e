package apiserverincidentsconnector

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// A journal holds the input of at least keptTicks, which is longer than anything waits, and than a
	// repeat is known. It is trimmed when it holds that of trimTicks. The times of maxTicks are stored.
	keptTicks = 11 * 60
	trimTicks = 15 * 60
	maxTicks  = 20 * 60
	// maxJournalSize is how many bytes all journals may take without compression. It also bounds the time of a start.
	maxJournalSize = 256 << 20
	// maxPastSize is about how many bytes the lasting events of one cluster may take.
	maxPastSize = 256 << 10
	// maxTrims is how many journals are trimmed at one tick. Those of a fleet all begin at once.
	maxTrims = 2 * maxClusters / (trimTicks - keptTicks)
)

// journal stands for what is stored of one cluster.
type journal struct {
	name string
	slot int
	// first is the number of entries[0].
	first   uint64
	entries []entry
	size    int
	// isStored is set once it has a snapshot.
	isStored bool
	// lostUntil is the log's time up to which it may lack input, or 0.
	lostUntil model.Instant
}

func (j *journal) next() uint64 { return j.first + uint64(len(j.entries)) }

func (k *keeper) note(j *journal, added entry) {
	j.entries, j.size, k.size = append(j.entries, added), j.size+added.size, k.size+added.size
}

func (k *keeper) journalOf(name string) *journal {
	j := k.journals[name]
	if j == nil {
		j = &journal{name: name, slot: k.index.Slots}
		if last := len(k.freeSlots) - 1; last >= 0 {
			j.slot, k.freeSlots = k.freeSlots[last], k.freeSlots[:last]
		}
		k.journals[name], k.index.Slots = j, max(k.index.Slots, j.slot+1)
	}
	return j
}

// snapshotOf returns what stores a cluster as it is now, without its first entries.
func (k *keeper) snapshotOf(j *journal, trimmed int) []*storage.Operation {
	s := k.finder.clusters[j.name].snapshot()
	s.Began, s.Cluster, s.Entries = k.index.Began, j.name, numbers{j.first + uint64(trimmed), j.next()}
	s.LostUntil = j.lostUntil
	operations := []*storage.Operation{storage.SetOperation(snapshotKey(j.slot), sealJSON(s))}
	if !j.isStored {
		// The slot may hold what is left of a damaged state.
		operations = append(operations, storage.DeleteOperation(pastKey(j.slot)), storage.DeleteOperation(entryKey(j.slot, j.next())))
	}
	return operations
}

// append stores an entry that its cluster has yet to get.
func (k *keeper) append(ctx context.Context, j *journal, value []byte) error {
	var operations []*storage.Operation
	if !j.isStored {
		operations = append(k.snapshotOf(j, 0), k.indexChange())
	}
	operations = append(operations, storage.SetOperation(entryKey(j.slot, j.next()), value), storage.DeleteOperation(entryKey(j.slot, j.next()+1)))
	if err := k.write(ctx, operations); err != nil {
		return err
	}
	j.isStored = true
	return nil
}

// trimAll takes the room that it lacks from the largest journal, so that a storm costs no other cluster its own.
func (k *keeper) trimAll(ctx context.Context) error {
	for k.size > k.maxSize {
		largest := slices.MaxFunc(slices.Collect(maps.Values(k.journals)), func(a, b *journal) int { return cmp.Compare(a.size, b.size) })
		count := 0
		for freed := 0; freed <= largest.size/8; count++ {
			freed += largest.entries[count].size
		}
		if err := k.trim(ctx, largest, count); err != nil {
			return err
		}
	}
	tooOld, kept := k.index.Ticks.ago(trimTicks), k.index.Ticks.ago(keptTicks)
	left := maxTrims
	for _, j := range k.journals {
		if len(j.entries) == 0 || j.entries[0].came >= tooOld {
			continue
		}
		count := 1
		for count < len(j.entries) && j.entries[count].came < kept {
			count++
		}
		if err := k.trim(ctx, j, count); err != nil {
			return err
		}
		if left--; left == 0 {
			break
		}
	}
	return nil
}

// trim deletes the first entries, and adds what lasts of them to the past.
func (k *keeper) trim(ctx context.Context, j *journal, count int) error {
	var past []*model.Event
	keys, operations := []string{pastKey(j.slot)}, k.snapshotOf(j, count)
	for n, e := range j.entries[:count] {
		key := entryKey(j.slot, j.first+uint64(n))
		if operations = append(operations, storage.DeleteOperation(key)); e.isLogs {
			keys = append(keys, key)
		}
	}
	for some := range slices.Chunk(keys, readAtOnce) {
		values, err := k.client.Read(ctx, some...)
		if err != nil {
			return err
		}
		for _, key := range some {
			past = incident.Lasting(append(past, eventsIn(values[key], key != keys[0])...), maxPastSize)
		}
	}
	if err := k.write(ctx, append(operations, storage.SetOperation(pastKey(j.slot), seal(marshalEvents(past))))); err != nil {
		return err
	}
	for _, e := range j.entries[:count] {
		j.size, k.size = j.size-e.size, k.size-e.size
	}
	j.first, j.entries = j.first+uint64(count), slices.Clone(j.entries[count:])
	return nil
}

// eventsIn returns none for a value that is damaged, since that is lost either way.
func eventsIn(value []byte, isEntry bool) []*model.Event {
	var text []byte
	if isEntry {
		_, text, _ = unsealEntry(value)
	} else {
		text, _ = unseal(value)
	}
	events, _ := unmarshalEvents(text)
	return events
}

// forget deletes a journal with the next write that succeeds.
func (k *keeper) forget(j *journal) {
	if j.isStored {
		k.deleted = append(k.deleted, snapshotKey(j.slot), pastKey(j.slot))
	}
	for n := j.first; n < j.next(); n++ {
		k.deleted = append(k.deleted, entryKey(j.slot, n))
	}
	k.size, k.freeSlots = k.size-j.size, append(k.freeSlots, j.slot)
	delete(k.journals, j.name)
}
