// Package statefile keeps a component's state in a storage extension, through a full disk and a power loss.
package statefile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
)

// Client is the storage extension's client, opened when it is first needed. file_storage
// writes to its database to open it, and even to read it, so on a full disk that must wait.
type Client struct {
	extension storage.Extension
	kind      component.Kind
	owner     component.ID
	opened    storage.Client
}

// NewClient returns the client of a component, from the extension that its setting 'storage' names.
func NewClient(host component.Host, extension component.ID, kind component.Kind, owner component.ID) (*Client, error) {
	found, ok := host.GetExtensions()[extension].(storage.Extension)
	if !ok {
		return nil, fmt.Errorf("'storage' names %q, which is no storage extension of this service", extension)
	}
	return &Client{extension: found, kind: kind, owner: owner}, nil
}

func (c *Client) open(ctx context.Context) error {
	if c.opened != nil {
		return nil
	}
	path := c.path()
	info, err := os.Stat(path)
	isNew := errors.Is(err, fs.ErrNotExist) || (err == nil && info.Size() == 0)
	client, err := c.extension.GetClient(ctx, c.kind, c.owner, "")
	if err == nil {
		c.opened = client
	} else if isNew {
		_ = os.Truncate(path, 0) // Half of a new database would crash the next try.
	}
	return err
}

// Read returns the values of some keys, also from a full disk.
func (c *Client) Read(ctx context.Context, keys ...string) (values map[string][]byte, err error) {
	values = map[string][]byte{}
	for i := 0; i < len(keys) && err == nil; i++ {
		values[keys[i]], err = c.Get(ctx, keys[i])
	}
	if c.path() == "" || !isDiskFull(err) {
		return values, err
	}
	if err = c.Close(ctx); err != nil {
		return nil, err
	}
	values, err = readFile(c.path(), keys...)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errEmptyFile) {
		err = nil
	}
	return values, err
}

func isDiskFull(err error) bool {
	return errors.Is(err, storage.ErrStorageFull) || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

// Get is that of storage.Client.
func (c *Client) Get(ctx context.Context, key string) ([]byte, error) {
	if err := c.open(ctx); err != nil {
		return nil, err
	}
	return c.opened.Get(ctx, key)
}

// Set is that of storage.Client.
func (c *Client) Set(ctx context.Context, key string, value []byte) error {
	return c.Batch(ctx, storage.SetOperation(key, value))
}

// Delete is that of storage.Client.
func (c *Client) Delete(ctx context.Context, key string) error {
	return c.Batch(ctx, storage.DeleteOperation(key))
}

// Batch is that of storage.Client.
func (c *Client) Batch(ctx context.Context, operations ...*storage.Operation) error {
	if err := c.open(ctx); err != nil {
		return err
	}
	return c.opened.Batch(ctx, operations...)
}

// Close is that of storage.Client.
func (c *Client) Close(ctx context.Context) error {
	opened := c.opened
	if c.opened = nil; opened == nil {
		return nil
	}
	return opened.Close(ctx)
}
