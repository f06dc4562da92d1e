package apiserverlogreceiver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.uber.org/zap"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/statefile"
)

const (
	// offsetsKey is the file consumer's, and notesKey is ours. Both are written at once.
	offsetsKey = "knownFiles"
	notesKey   = "notes"

	damageWarning = "The checkpoint is damaged. It is set aside, and all logs are read again from their beginning"

	// longPoll is less than it takes any log to fill all its files.
	longPoll = time.Second
)

// notes is what is stored beside the offsets. It holds no text of a log but versions.
type notes struct {
	// Sum is the hash of the offsets. The database has none, and a wrong offset would skip lines.
	Sum uint64 `json:"sum"`
	// Announced goes by the live name of a log.
	Announced map[string][]stream.Announced `json:"announced,omitempty"`
	// Unread has the files that a stop has cut short.
	Unread []string `json:"unread,omitempty"`
}

// checkpoints is where the file consumer keeps its offsets. It does not write a
// checkpoint that is stored already: one is saved at every poll, and the disk is
// often the one etcd is on. It is called from one goroutine at a time.
type checkpoints struct {
	storage.Client
	files *files
	// offsets is the latest checkpoint. On a full disk, or without a storage extension, it is the only copy.
	offsets  []byte
	isStored bool
	unread   unreadFiles
	// hasRunBefore is set if the receiver has been started with this storage, whatever it read then.
	hasRunBefore bool
	// saved gets a signal at each checkpoint, which is how the end of a poll shows.
	saved chan struct{}
	// afterWait is called at the end of a poll that took long, as one does while the pipeline refuses data.
	afterWait   func(context.Context)
	lastPollEnd time.Time
	isStopping  atomic.Bool
}

func (r *logReceiver) openCheckpoints(ctx context.Context, host component.Host) (*checkpoints, error) {
	c := &checkpoints{Client: storage.NewNopClient(), files: r.files, saved: make(chan struct{}, 1), lastPollEnd: time.Now()}
	c.afterWait = func(ctx context.Context) { r.reportGaps(ctx, true) }
	if r.config.Storage == nil {
		return c, nil
	}
	client, err := statefile.NewClient(host, *r.config.Storage, component.KindReceiver, r.id)
	if err != nil {
		return nil, err
	}
	if c.hasRunBefore, err = client.SetAsideIfDamaged(r.logger, damageWarning); err != nil {
		return nil, err
	}
	stored, err := client.Read(ctx, offsetsKey, notesKey)
	if err != nil {
		return nil, errors.Join(err, client.Close(ctx))
	}
	c.Client = client
	c.load(ctx, stored[offsetsKey], stored[notesKey], r.logger)
	return c, nil
}

func (c *checkpoints) load(ctx context.Context, offsets, written []byte, logger *zap.Logger) {
	var err error
	c.hasRunBefore = c.hasRunBefore || offsets != nil || written != nil
	if damage := c.restore(offsets, written); damage != nil {
		logger.Warn(damageWarning, zap.Error(damage))
		err = c.Client.Batch(ctx, storage.SetOperation(offsetsKey+statefile.DamagedSuffix, offsets))
	}
	// The file consumer saves nothing while no file matches, but the next start must know of this one.
	if err = errors.Join(err, c.store(ctx)); err != nil {
		logger.Warn("Cannot save the checkpoint", zap.Error(err))
	}
}

// restore takes a checkpoint, unless it is damaged. One of an earlier release has no notes.
func (c *checkpoints) restore(offsets, written []byte) error {
	stored := notes{Sum: xxhash.Sum64(offsets)}
	if written != nil {
		if err := json.Unmarshal(written, &stored); err != nil {
			return err
		}
	}
	if stored.Sum != xxhash.Sum64(offsets) {
		return errors.New("its checksum is wrong")
	}
	if err := c.files.progress.update(offsets); err != nil {
		return err
	}
	c.offsets = offsets
	c.files.recall(stored.Announced)
	c.unread.add(stored.Unread...)
	return nil
}

func (c *checkpoints) store(ctx context.Context) error {
	written, err := json.Marshal(notes{xxhash.Sum64(c.offsets), c.files.allAnnounced(), c.unread.list()})
	if err == nil {
		err = c.Client.Batch(ctx, storage.SetOperation(offsetsKey, c.offsets), storage.SetOperation(notesKey, written))
	}
	c.isStored = err == nil
	return err
}

func (c *checkpoints) Get(ctx context.Context, key string) ([]byte, error) {
	if key == offsetsKey {
		return c.offsets, nil
	}
	return c.Client.Get(ctx, key)
}

func (c *checkpoints) Set(ctx context.Context, key string, value []byte) error {
	return c.Batch(ctx, storage.SetOperation(key, value))
}

func (c *checkpoints) Batch(ctx context.Context, operations ...*storage.Operation) error {
	if len(operations) != 1 || operations[0].Type != storage.Set || operations[0].Key != offsetsKey {
		return c.Client.Batch(ctx, operations...)
	}
	defer signal(c.saved)
	c.files.endPoll()
	// At a stop the poll is cut short, and the next start looks for gaps.
	if time.Since(c.lastPollEnd) > c.files.config.PollInterval+longPoll && !c.isStopping.Load() {
		defer c.afterWait(ctx)
	}
	c.lastPollEnd = time.Now()
	if len(c.unread.list()) > 0 {
		c.isStored = false
		if ctx.Err() == nil && !c.isStopping.Load() {
			c.unread.clear()
		}
	}
	if offsets := operations[0].Value; !bytes.Equal(offsets, c.offsets) {
		c.offsets, c.isStored = bytes.Clone(offsets), false
		return errors.Join(c.files.progress.update(c.offsets), c.store(ctx))
	}
	if c.isStored {
		return nil
	}
	return c.store(ctx)
}
