package apiserverincidentsconnector

import (
	"context"
	"maps"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/otlp"
	"github.com/klogtrace/klogtrace/internal/statefile"
)

const (
	storeWarning = "Cannot store the state, so a restart may split an incident"
	// retryAfter is how long a storage that has failed is left alone. Each try can take a second.
	retryAfter = 10 * time.Second
)

// keeper drives a finder in such a way that the next process can go on after a crash at any moment.
//
// Each batch is stored in its cluster's journal before it is accepted. Each update of an incident is stored before it
// is sent, together with a snapshot of its cluster. The next process repeats the journal, which gives it all
// that still waited, and takes the open incidents from the snapshot, since they may be older than the journal.
//
// The finder's mu guards it. No failure of the storage stops the finder.
type keeper struct {
	finder *finder
	config *Config
	id     component.ID
	logger *zap.Logger
	// client is nil until the start, and stays so if the state must not be touched.
	client *statefile.Client

	index  index
	traces unsent[ptrace.Traces]
	logs   unsent[plog.Logs]

	journals map[string]*journal
	// size is that of all journals.
	size, maxSize int
	freeSlots     []int
	// pending holds the slots of the clusters that have yet to be restored.
	pending map[string]int
	// changed holds the clusters that need a new snapshot, and deleted the keys that have yet to go.
	changed map[string]bool
	deleted []string
	// isStale is set while input is lost, and not all snapshots say so. wasStale is how the process before has left it.
	isStale, wasStale bool

	started, restsUntil time.Time
	// These are when an entry, and all else, could last not be stored.
	appendFailed, saveFailed time.Time
}

func newKeeper(f *finder, settings connector.Settings, config *Config) *keeper {
	return &keeper{
		finder: f, config: config, id: settings.ID, logger: settings.Logger, maxSize: maxJournalSize,
		journals: map[string]*journal{}, pending: map[string]int{}, changed: map[string]bool{},
	}
}

// start fails only for a wrong setting.
func (k *keeper) start(ctx context.Context, host component.Host) (err error) {
	f := k.finder
	f.mu.Lock()
	defer f.mu.Unlock()
	if k.client, err = statefile.NewClient(host, *k.config.Storage, component.KindConnector, k.id); err != nil {
		return err
	}
	k.started = time.Now()
	k.index.Began = model.InstantOf(k.started)
	if err = k.load(ctx); err != nil {
		k.logger.Warn(storeWarning, zap.Error(err))
		k.client = nil
		f.every(tickInterval, nil, f.tick)
		return nil
	}
	k.traces, k.logs = unsentTraces(f.traces, &k.index.Traces), unsentLogs(f.logs, &k.index.Logs)
	k.warnOfLoss(k.traces.restore(ctx, k))
	k.warnOfLoss(k.logs.restore(ctx, k))
	k.index.Starts++
	k.save(ctx, nil, true)
	if len(k.pending) > 0 {
		away := model.InstantOf(k.started) - max(k.index.Ticks.ago(0), k.index.Began)
		k.restsUntil = k.started.Add(min(shortestRest+max(0, away), longestRest))
		f.background.Go(k.restoreAll)
	}
	f.every(tickInterval, nil, k.tick)
	return nil
}

func (k *keeper) tick(ctx context.Context, now time.Time) {
	f, ctx := k.finder, context.WithoutCancel(ctx)
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(k.pending) == 0 && !now.Before(k.restsUntil) {
		f.tickClusters(k.index.Ticks.add(now), (*cluster).tickOverGaps)
	}
	if now.Sub(k.started) >= steadyAfter {
		k.index.Starts = 0
	}
	for name, j := range k.journals {
		if f.clusters[name] == nil {
			k.forget(j)
		}
	}
	mayWrite := now.Sub(k.saveFailed) >= retryAfter
	if k.save(ctx, f.results.updates, mayWrite) && len(k.pending) == 0 {
		k.markStale(false)
	}
	if f.passOn(ctx); mayWrite {
		// Also after a failure, since it makes room.
		k.hasWorked(k.trimAll(ctx), &k.saveFailed)
	}
}

// save stores some updates that the outboxes are about to get, their clusters and the index, all or nothing.
func (k *keeper) save(ctx context.Context, updates []*model.IncidentUpdate, mayWrite bool) (isSaved bool) {
	for _, update := range updates {
		k.changed[update.ControlPlane.Cluster] = true
	}
	before := k.index
	operations := append(k.traces.changes(otlp.IncidentTraceBatches(updates)), k.logs.changes(otlp.IncidentRecordBatches(updates, time.Now()))...)
	maps.DeleteFunc(k.changed, func(name string, _ bool) bool { return k.journals[name] == nil })
	if mayWrite {
		for name := range k.changed {
			operations = append(operations, k.snapshotOf(k.journals[name], 0)...)
		}
		isSaved = k.hasWorked(k.write(ctx, append(operations, k.indexChange())), &k.saveFailed)
	}
	if !isSaved {
		// What was not deleted must be later.
		k.index.Traces.First, k.index.Logs.First = before.Traces.First, before.Logs.First
		return false
	}
	for name := range k.changed {
		k.journals[name].isStored = true
	}
	clear(k.changed)
	return true
}

func (k *keeper) markStale(isStale bool) {
	if k.isStale != isStale {
		k.isStale = isStale
		k.client.MarkStale(isStale)
	}
}

func (k *keeper) indexChange() *storage.Operation {
	return storage.SetOperation(indexKey, sealJSON(&k.index))
}

func (k *keeper) write(ctx context.Context, operations []*storage.Operation) error {
	deletions := make([]*storage.Operation, len(k.deleted))
	for i, key := range k.deleted {
		deletions[i] = storage.DeleteOperation(key)
	}
	err := k.client.Batch(ctx, append(deletions, operations...)...)
	if err == nil {
		k.deleted = nil
	}
	return err
}

// hasWorked tells of a failure, and notes its time.
func (k *keeper) hasWorked(err error, failed *time.Time) bool {
	if err != nil {
		*failed = time.Now()
		k.finder.notices.Warn(storeWarning, 1, zap.Error(err))
	}
	return err == nil
}

// handOver saves all at the shutdown, and reports whether the next process can be left to close the incidents.
func (k *keeper) handOver(ctx context.Context) bool {
	if k.client == nil {
		return false
	}
	if k.config.CloseAtShutdown {
		for name := range k.pending {
			k.restore(ctx, name)
		}
	}
	for name := range k.journals {
		k.changed[name] = true
	}
	k.index.Starts = 0
	isSaved := k.save(ctx, k.finder.results.updates, true)
	k.finder.passOn(ctx)
	return isSaved && !k.config.CloseAtShutdown
}

// close deletes what has been sent since handOver.
func (k *keeper) close(ctx context.Context) {
	if k.client != nil {
		// The clusters may have been finished since.
		clear(k.changed)
		k.save(ctx, nil, true)
		k.hasWorked(k.client.Close(ctx), &k.saveFailed)
	}
}
