package apiserverlogreceiver

import (
	"bytes"
	"context"
	"io"
	"maps"
	"os"
	"sync"
	"time"
)

// lastBlocks keeps a copy of each block that waits for its end line at the end of a file.
// The file consumer gives it after force_flush_period, but never if the file is removed before.
type lastBlocks struct {
	mu sync.Mutex
	// byHead goes by the first bytes of the file.
	byHead map[string]lastBlock
}

type lastBlock struct {
	*piece
	seenAt time.Time
}

// look copies the last block of each file that is still there.
func (l *lastBlocks) look(listed map[string]delivered) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byHead == nil {
		l.byHead = map[string]lastBlock{}
	}
	for head, d := range listed {
		if text := unreadText(d, head); isUnfinished(text) {
			l.byHead[head] = lastBlock{&piece{d.path, d.size, d.size + int64(len(text)), [][]byte{text}}, time.Now()}
		}
	}
}

// unreadText returns the rest of a file, if it is short and the path still names the file with that head.
func unreadText(d delivered, head string) []byte {
	info, err := os.Stat(d.path)
	if err != nil || !info.Mode().IsRegular() || info.Size() <= d.size || info.Size()-d.size > usualBlock {
		return nil
	}
	file, err := os.Open(d.path)
	if err != nil {
		return nil
	}
	defer file.Close()
	if found, _ := io.ReadAll(io.NewSectionReader(file, 0, int64(len(head)))); string(found) != head {
		return nil
	}
	text, _ := io.ReadAll(io.NewSectionReader(file, d.size, usualBlock))
	return text
}

// forget drops the copy of a block that the file consumer has given after all.
func (l *lastBlocks) forget(given *piece) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.byHead, func(_ string, b lastBlock) bool { return bytes.HasPrefix(given.tokens[0], b.tokens[0]) })
}

// takeUnseen returns the blocks that no look has found for that long.
func (l *lastBlocks) takeUnseen(patience time.Duration) (byHead map[string]*piece) {
	l.mu.Lock()
	defer l.mu.Unlock()
	byHead = map[string]*piece{}
	for head, b := range l.byHead {
		if time.Since(b.seenAt) > patience {
			byHead[head] = b.piece
			delete(l.byHead, head)
		}
	}
	return byHead
}

// watchLastBlocks delivers the last blocks of removed files.
func (r *logReceiver) watchLastBlocks(ctx context.Context) {
	ticker := time.NewTicker(r.config.PollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// While reading waits, the file consumer may yet read a removed file.
		if !r.delivery.isRetrying() {
			r.lastBlocks.look(r.files.progress.listed())
			r.deliverLastBlocks(ctx)
		}
	}
}

func (r *logReceiver) deliverLastBlocks(ctx context.Context) {
	for head, p := range r.lastBlocks.takeUnseen(r.config.ForceFlushPeriod + 2*r.config.PollInterval) {
		live := r.files.paths.liveName(p.path)
		if r.files.progress.of([]byte(head)) > p.start || hasAnyOf(r.files.paths.listParts()[live], []string{head}) {
			continue
		}
		// Its path may name a new file by now, whose decoder must stay as it is.
		state := &file{}
		r.files.catchUp(ctx, state, p)
		_ = r.consumeBatch(ctx, p.path, state, p.tokens) // It fails only at the shutdown.
	}
}
