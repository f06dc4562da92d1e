package apiserverlogreceiver

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
)

// stateClient is the storage extension's client, opened when it is first needed. file_storage
// writes to its database to open it, and even to read it, so on a full disk that must wait.
type stateClient struct {
	extension storage.Extension
	receiver  component.ID
	opened    storage.Client
}

func (c *stateClient) open(ctx context.Context) error {
	if c.opened != nil {
		return nil
	}
	path := stateFileOf(c.extension, c.receiver)
	info, err := os.Stat(path)
	isNew := errors.Is(err, fs.ErrNotExist) || (err == nil && info.Size() == 0)
	client, err := c.extension.GetClient(ctx, component.KindReceiver, c.receiver, "")
	if err == nil {
		c.opened = client
	} else if isNew {
		_ = os.Truncate(path, 0) // Half of a new database would crash the next try.
	}
	return err
}

// read returns the two values of a checkpoint, also from a full disk.
func (c *stateClient) read(ctx context.Context) (offsets, notes []byte, err error) {
	if offsets, err = c.Get(ctx, offsetsKey); err == nil {
		notes, err = c.Get(ctx, notesKey)
	}
	path := stateFileOf(c.extension, c.receiver)
	if path == "" || !isDiskFull(err) {
		return offsets, notes, err
	}
	if err = c.Close(ctx); err != nil {
		return nil, nil, err
	}
	values, err := readStateFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errEmptyStateFile) {
		err = nil
	}
	return values[offsetsKey], values[notesKey], err
}

func isDiskFull(err error) bool {
	return errors.Is(err, storage.ErrStorageFull) || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

func (c *stateClient) Get(ctx context.Context, key string) ([]byte, error) {
	if err := c.open(ctx); err != nil {
		return nil, err
	}
	return c.opened.Get(ctx, key)
}

func (c *stateClient) Set(ctx context.Context, key string, value []byte) error {
	return c.Batch(ctx, storage.SetOperation(key, value))
}

func (c *stateClient) Delete(ctx context.Context, key string) error {
	return c.Batch(ctx, storage.DeleteOperation(key))
}

func (c *stateClient) Batch(ctx context.Context, operations ...*storage.Operation) error {
	if err := c.open(ctx); err != nil {
		return err
	}
	return c.opened.Batch(ctx, operations...)
}

func (c *stateClient) Close(ctx context.Context) error {
	opened := c.opened
	if c.opened = nil; opened == nil {
		return nil
	}
	return opened.Close(ctx)
}
