package otlp

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/logtext"
)

// minTextSize is how much of an attribute's text is always kept.
const minTextSize = 256

func truncateSpan(span ptrace.Span) {
	span.SetName(logtext.Shorten(span.Name(), maxItemSize/4))
	span.Status().SetMessage(logtext.Shorten(span.Status().Message(), maxItemSize/4))
	room := maxItemSize - itemSize - verdictSize - len(span.Name()) - len(span.Status().Message()) - span.Links().Len()*linkSize
	span.SetDroppedAttributesCount(truncateAttributes(span.Attributes(), room))
}

func truncateRecord(record plog.LogRecord) {
	record.Body().SetStr(logtext.Shorten(record.Body().Str(), maxItemSize/2))
	room := maxItemSize - itemSize - len(record.EventName()) - len(record.Body().Str())
	record.SetDroppedAttributesCount(truncateAttributes(record.Attributes(), room))
}

// truncateResource leaves a resource of a usual size as it is.
func truncateResource(resource pcommon.Resource) {
	if mapSize(resource.Attributes()) > maxResourceSize {
		resource.SetDroppedAttributesCount(truncateAttributes(resource.Attributes(), maxResourceSize))
	}
}

// truncateAttributes makes attributes fit, and marks them. It shortens the
// longest texts, and drops attributes only if that is not enough.
func truncateAttributes(values pcommon.Map, room int) (dropped uint32) {
	room -= attributeSize + len(attr.Truncated)
	for length := room / 2; length >= minTextSize && mapSize(values) > room; length /= 2 {
		for _, value := range values.All() {
			shortenTexts(value, length)
		}
	}
	values.RemoveIf(func(key string, value pcommon.Value) bool {
		size := len(key) + valueSize(value)
		if size > room {
			dropped++
			return true
		}
		room -= size
		return false
	})
	values.PutBool(attr.Truncated, true)
	return dropped
}

func shortenTexts(value pcommon.Value, length int) {
	switch value.Type() {
	case pcommon.ValueTypeStr:
		value.SetStr(logtext.Shorten(value.Str(), length))
	case pcommon.ValueTypeSlice:
		for _, element := range value.Slice().All() {
			shortenTexts(element, length)
		}
	default:
	}
}
