package apiserverincidentsconnector

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	lostWarning = "Cannot read all of the state from before the restart, so an incident may come in two parts, or lack its cause"
	// A process that ends within steadyAfter without a shutdown may have crashed on its state. After maxStarts of them, that is set aside.
	steadyAfter = 5 * time.Minute
	maxStarts   = 5
	// readAtOnce is how many entries are in memory at a time.
	readAtOnce = 32
)

// load reads which clusters there are, and what is still to be sent.
func (k *keeper) load(ctx context.Context) error {
	if _, err := k.client.SetAsideIfDamaged(k.logger, lostWarning); err != nil {
		return err
	}
	k.wasStale = k.client.IsStale()
	k.isStale = k.wasStale
	values, err := k.client.Read(ctx, indexKey)
	if err != nil {
		k.logger.Warn(lostWarning, zap.Error(err))
	}
	if values[indexKey] == nil {
		return nil
	}
	var stored index
	if err = unsealJSON(values[indexKey], &stored); err == nil && stored.Starts >= maxStarts {
		err = errors.New("the collector has crashed again and again after it had read it")
	}
	if err != nil {
		return errors.Join(k.client.Close(ctx), k.client.SetAside(k.logger, lostWarning, err))
	}
	k.index = stored
	for slot := range min(stored.Slots, maxClusters) {
		s, err := k.readSnapshot(ctx, slot)
		k.warnOfLoss(err)
		if s == nil || s.Began != stored.Began {
			k.freeSlots = append(k.freeSlots, slot)
		} else {
			k.pending[s.Cluster] = slot
		}
	}
	return nil
}

func (k *keeper) warnOfLoss(err error) {
	if err != nil {
		k.finder.notices.Warn(lostWarning, 1, zap.Error(err))
	}
}

func (k *keeper) read(ctx context.Context, key string) ([]byte, error) {
	values, err := k.client.Read(ctx, key)
	if err != nil {
		return nil, err
	}
	return unseal(values[key])
}

// readSnapshot returns nil for a slot that is free.
func (k *keeper) readSnapshot(ctx context.Context, slot int) (*snapshot, error) {
	values, err := k.client.Read(ctx, snapshotKey(slot))
	if values[snapshotKey(slot)] == nil {
		return nil, err
	}
	var s snapshot
	if err = unsealJSON(values[snapshotKey(slot)], &s); err != nil {
		return nil, err
	}
	return &s, nil
}

// restoreAll runs beside the start, since a fleet takes longer than a probe waits.
func (k *keeper) restoreAll() {
	for isLeft := true; isLeft && k.finder.running.Err() == nil; {
		k.finder.mu.Lock()
		for name := range k.pending {
			k.restore(context.Background(), name)
			break
		}
		isLeft = len(k.pending) > 0
		k.finder.mu.Unlock()
	}
	k.finder.sendMetricsSoon()
}

// restore brings a cluster to where the process before had it, unless that has been done.
func (k *keeper) restore(ctx context.Context, name string) {
	slot, isPending := k.pending[name]
	if !isPending {
		return
	}
	delete(k.pending, name)
	s, err := k.readSnapshot(ctx, slot)
	if k.warnOfLoss(err); s == nil {
		k.freeSlots = append(k.freeSlots, slot)
		return
	}
	j := &journal{name: name, slot: slot, first: s.Entries.First, isStored: true, lostUntil: s.LostUntil}
	r := &repeat{keeper: k, journal: j, snapshot: s, ticks: k.index.Ticks.all(), servers: map[model.ServerKey]*model.Server{}}
	damage := r.run(ctx)
	if k.warnOfLoss(damage); damage != nil || k.wasStale {
		j.lostUntil, k.changed[name] = model.InstantOf(k.started), true
	}
	if j.lostUntil > 0 {
		r.assumeAllBack()
	}
	k.journals[name], k.finder.clusters[name] = j, r.cluster
	k.finder.waitingSize += r.cluster.waiting.Size()
	k.finder.makeRoom(time.Now())
}

// repeat gives a new cluster the stored input and the ticks, in the order in which the process before did.
// What comes of them up to the snapshot has been told, and is dropped.
type repeat struct {
	keeper  *keeper
	journal *journal
	// snapshot is nil once it has been reached.
	snapshot *snapshot
	ticks    []model.Instant
	cluster  *cluster
	damage   error
	// servers holds those of the input.
	servers map[model.ServerKey]*model.Server
}

// assumeAllBack keeps an alert from firing for weeks because the start of a program was lost.
func (r *repeat) assumeAllBack() {
	for _, i := range r.cluster.timeline.Open() {
		r.servers[i.Servers[0].Key()] = i.Servers[0]
	}
	for _, server := range r.servers {
		r.cluster.timeline.AssumeBack(server, r.journal.lostUntil)
	}
}

func (r *repeat) run(ctx context.Context) error {
	k, j, last := r.keeper, r.journal, r.snapshot.Entries.Next
	for isAtEnd := false; !isAtEnd; {
		keys := make([]string, readAtOnce)
		for i := range keys {
			keys[i] = entryKey(j.slot, j.next()+uint64(i))
		}
		values, err := k.client.Read(ctx, keys...)
		r.damage = cmp.Or(r.damage, err)
		for _, key := range keys {
			if isAtEnd = values[key] == nil && j.next() >= last; isAtEnd {
				break
			}
			head, batch, err := unsealEntry(values[key])
			if r.damage = cmp.Or(r.damage, err); err == nil {
				r.goTo(ctx, head.Came, j.next() >= last)
				r.add(head, batch)
			}
			k.note(j, head.entryOf(batch))
		}
	}
	r.goTo(ctx, model.Never, true)
	return r.damage
}

// goTo does all that came before an entry.
func (r *repeat) goTo(ctx context.Context, came model.Instant, isAfterSnapshot bool) {
	if r.cluster == nil {
		r.begin(ctx, min(came, r.snapshot.Ticked))
	}
	if s := r.snapshot; s != nil {
		if !isAfterSnapshot {
			r.tickUntil(min(came, s.Ticked))
			return
		}
		// The snapshot of a silent cluster is older than the ticks.
		if r.tickUntil(s.Ticked); r.cluster.ticked.Before(model.TimeOf(s.Ticked)) {
			r.cluster.tick(model.TimeOf(s.Ticked))
		}
		r.damage = cmp.Or(r.damage, r.cluster.resume(s, model.TimeOf(s.Ticked)))
		r.snapshot, r.cluster.out = nil, &r.keeper.finder.results
	}
	r.tickUntil(came)
}

// begin makes the cluster, and gives it its past so early that this holds up nothing.
func (r *repeat) begin(ctx context.Context, first model.Instant) {
	if r.journal.first == 0 {
		r.cluster = newCluster(model.TimeOf(r.snapshot.Created), &results{})
		return
	}
	early := first - 2*patience.Backlog
	r.cluster = newCluster(model.TimeOf(first), &results{})
	r.cluster.ticked = model.TimeOf(early)
	text, err := r.keeper.read(ctx, pastKey(r.journal.slot))
	r.damage = cmp.Or(r.damage, err)
	r.add(entryHead{IsLogs: true, Came: early}, text)
}

// add hurries nothing, since the cluster must not get beyond its snapshot before it has that.
func (r *repeat) add(head entryHead, batch []byte) {
	reader := newItemReader()
	defer reader.release()
	items, err := reader.ofStored(head, batch)
	r.damage = cmp.Or(r.damage, err)
	for _, it := range items {
		r.cluster.add(it, model.TimeOf(head.Came))
		r.servers[it.Server().Key()] = it.Server()
	}
}

func (r *repeat) tickUntil(last model.Instant) {
	for ; len(r.ticks) > 0 && r.ticks[0] <= last; r.ticks = r.ticks[1:] {
		if now := model.TimeOf(r.ticks[0]); now.After(r.cluster.ticked) {
			r.cluster.tickOverGaps(now)
		}
	}
}
