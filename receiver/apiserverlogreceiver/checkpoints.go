package apiserverlogreceiver

import (
	"bytes"
	"context"
	"fmt"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
)

// checkpoints is where the file consumer keeps its offsets. It does not write a
// checkpoint that is stored already: one is saved at every poll, and the disk is
// often the one etcd is on. It is called from one goroutine at a time.
type checkpoints struct {
	storage.Client
	// key and value are the latest checkpoint. Without a storage extension they are the only copy.
	key   string
	value []byte
	// saved gets a signal at each checkpoint, which is how the end of a poll shows.
	saved chan struct{}
}

func openCheckpoints(ctx context.Context, host component.Host, id *component.ID, receiver component.ID) (*checkpoints, error) {
	client := storage.NewNopClient()
	if id != nil {
		extension, ok := host.GetExtensions()[*id].(storage.Extension)
		if !ok {
			return nil, fmt.Errorf("'storage' names %q, which is no storage extension of this service", id)
		}
		var err error
		if client, err = extension.GetClient(ctx, component.KindReceiver, receiver, ""); err != nil {
			return nil, err
		}
	}
	return &checkpoints{Client: client, saved: make(chan struct{}, 1)}, nil
}

func (c *checkpoints) Get(ctx context.Context, key string) ([]byte, error) {
	if key == c.key {
		return c.value, nil
	}
	return c.Client.Get(ctx, key)
}

func (c *checkpoints) Set(ctx context.Context, key string, value []byte) error {
	return c.Batch(ctx, storage.SetOperation(key, value))
}

func (c *checkpoints) Batch(ctx context.Context, operations ...*storage.Operation) error {
	defer signal(c.saved)
	isOneSet := len(operations) == 1 && operations[0].Type == storage.Set
	if isOneSet && operations[0].Key == c.key && bytes.Equal(operations[0].Value, c.value) {
		return nil
	}
	err := c.Client.Batch(ctx, operations...)
	if c.key = ""; isOneSet && err == nil {
		c.key, c.value = operations[0].Key, bytes.Clone(operations[0].Value)
	}
	return err
}
