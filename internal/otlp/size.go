package otlp

import (
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/model"
)

// These are upper bounds of what protobuf needs beside the texts. With them, a
// size is a sum over the model, and nothing has to be written to be measured.
const (
	// groupSize is for a resource and its scope, with the scope's texts.
	groupSize = 512
	// itemSize is for a span's or a record's IDs, times, kind and status.
	itemSize      = 100
	attributeSize = 20
	// linkSize also covers the span's ID in a list of them.
	linkSize = 64
	// verdictSize is the room for what diagnosis adds to a root: its attributes, and links to its calls.
	verdictSize = attr.MaxDetailSize + 3<<10
)

// sizer is an attr.Sink that only adds up.
type sizer struct {
	total int
	// bare is the current item without its fields, whose names need not be made to be measured.
	bare model.Item
}

func (s *sizer) PutStr(key, value string)        { s.total += attributeSize + len(key) + len(value) }
func (s *sizer) PutInt(key string, _ int64)      { s.total += attributeSize + len(key) }
func (s *sizer) PutDouble(key string, _ float64) { s.total += attributeSize + len(key) }
func (s *sizer) PutBool(key string, _ bool)      { s.total += attributeSize + len(key) }

func (s *sizer) ofItem(t *model.Trace, item *model.Item) int {
	s.total = itemSize + len(item.Name)
	for i := range item.Fields {
		s.total += attributeSize + len(attr.FieldPrefix) + len(item.Fields[i].Key) + len(item.Fields[i].Text)
	}
	if item.Failure != nil {
		s.total += len(item.Failure.Message)
	}
	if item.Part == model.Root {
		s.total += verdictSize
	}
	s.bare = *item
	s.bare.Fields = nil
	attr.OfItem(t, &s.bare, s)
	return s.total
}

func (s *sizer) ofTrace(t *model.Trace) (size int) {
	for i := range t.Items {
		size += s.ofItem(t, &t.Items[i])
	}
	return size
}

func (s *sizer) ofEvent(e *model.Event) int {
	s.total = itemSize + len(e.Kind) + len(e.Message)
	attr.OfEvent(e, s)
	return s.total
}

func stallSize(stall *model.Stall) int {
	// namesSize is for the span's name, and the keys of its attributes.
	const namesSize = 512
	size := itemSize + namesSize + len(stall.Reason) + len(stall.Links)*linkSize
	for _, lease := range stall.Leases {
		size += attributeSize + len(lease)
	}
	return size
}

func serverSize(server *model.Server) int {
	size := 0
	attr.OfServer(server, func(key string, value any) {
		if text, isText := value.(string); isText {
			size += attributeSize + len(key) + len(text)
			return
		}
		written := pcommon.NewValueEmpty()
		_ = written.FromRaw(value) // It came from AsRaw.
		size += len(key) + valueSize(written)
	})
	return groupSize + min(size, maxResourceSize)
}

func mapSize(values pcommon.Map) (size int) {
	for key, value := range values.All() {
		size += len(key) + valueSize(value)
	}
	return size
}

func valueSize(value pcommon.Value) int {
	size := attributeSize
	switch value.Type() {
	case pcommon.ValueTypeStr:
		size += len(value.Str())
	case pcommon.ValueTypeBytes:
		size += value.Bytes().Len()
	case pcommon.ValueTypeMap:
		size += mapSize(value.Map())
	case pcommon.ValueTypeSlice:
		for _, element := range value.Slice().All() {
			size += valueSize(element)
		}
	default:
	}
	return size
}
