package apiserverincidentsconnector

import (
	"cmp"
	"context"

	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/internal/otlp"
)

// unsent stores the batches of an outbox from before they are offered until they are gone. Its methods do nothing without an outbox.
type unsent[T any] struct {
	outbox *outbox[T]
	// stored lies in the index. offset is the number of the first batch that the outbox got.
	stored *numbers
	offset uint64

	marshal   func(T) ([]byte, error)
	unmarshal func([]byte) (T, error)
	count     func(T) int
}

func unsentTraces(o *outbox[ptrace.Traces], stored *numbers) unsent[ptrace.Traces] {
	return unsent[ptrace.Traces]{o, stored, stored.First, new(ptrace.ProtoMarshaler).MarshalTraces, new(ptrace.ProtoUnmarshaler).UnmarshalTraces, ptrace.Traces.SpanCount}
}

func unsentLogs(o *outbox[plog.Logs], stored *numbers) unsent[plog.Logs] {
	return unsent[plog.Logs]{o, stored, stored.First, new(plog.ProtoMarshaler).MarshalLogs, new(plog.ProtoUnmarshaler).UnmarshalLogs, plog.Logs.LogRecordCount}
}

// restore fills the outbox with what the process before could not send.
func (u *unsent[T]) restore(ctx context.Context, k *keeper) (damage error) {
	if u.outbox == nil {
		return nil
	}
	var batches []otlp.Batch[T]
	for n := u.stored.First; n < u.stored.Next; n++ {
		text, err := k.read(ctx, unsentKey(u.outbox.signal, n))
		var batch T
		if err == nil {
			batch, err = u.unmarshal(text)
		}
		if damage = cmp.Or(damage, err); err != nil {
			u.offset++
			continue
		}
		batches = append(batches, otlp.Batch[T]{Items: u.count(batch), Write: func() T {
			batch, _ := u.unmarshal(text) // It has worked before.
			return batch
		}})
	}
	u.outbox.put(ctx, batches)
	return damage
}

// changes returns what stores some more batches, and deletes those that are gone.
func (u *unsent[T]) changes(added []otlp.Batch[T]) (operations []*storage.Operation) {
	if u.outbox == nil {
		return nil
	}
	u.outbox.mu.Lock()
	gone := min(u.offset+u.outbox.gone, u.stored.Next)
	u.outbox.mu.Unlock()
	for ; u.stored.First < gone; u.stored.First++ {
		operations = append(operations, storage.DeleteOperation(unsentKey(u.outbox.signal, u.stored.First)))
	}
	for _, batch := range added {
		text, _ := u.marshal(batch.Write()) // It never fails.
		operations = append(operations, storage.SetOperation(unsentKey(u.outbox.signal, u.stored.Next), seal(text)))
		u.stored.Next++
	}
	return operations
}
