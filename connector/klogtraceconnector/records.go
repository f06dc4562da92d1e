package klogtraceconnector

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format/audit"
	"github.com/klogtrace/klogtrace/internal/decode/format/etcd"
)

// readRecord fills record from a log record. shared holds what its resource says.
func readRecord(record, shared *envelope.Record, from plog.LogRecord) {
	record.CopyFrom(shared)
	if from.Timestamp() != 0 {
		record.SetTime(from.Timestamp().AsTime().UnixNano())
	}
	if severity := severityName(from); severity != "" {
		record.Set("", "severity", severity)
	}
	readValues(record, "", from.Attributes(), 0)
	switch body := from.Body(); body.Type() {
	case pcommon.ValueTypeStr:
		// Azure's decoders leave the body empty, and put the text in an attribute.
		if body.Str() != "" || !record.HasText() {
			record.SetText(body.Str())
		}
	case pcommon.ValueTypeBytes:
		record.SetText(string(body.Bytes().AsRaw()))
	case pcommon.ValueTypeMap:
		readBody(record, body)
	default:
	}
}

func readBody(record *envelope.Record, body pcommon.Value) {
	values := body.Map()
	if has(values, "ts") && has(values, "msg") {
		record.SetText(klogJSON(values))
		return
	}
	// kine's JSON looks like a wrapper's, but its other members are part of the entry.
	if has(values, "severity") && has(values, "message") {
		if text := body.AsString(); etcd.Begins([]byte(text)) {
			record.SetText(text)
			return
		}
	}
	for name, value := range values.All() {
		if envelope.IsList(name) && value.Type() == pcommon.ValueTypeSlice {
			record.SetText(body.AsString()) // A whole payload, which the envelope reads as JSON.
			return
		}
	}
	readValues(record, "", values, 0)
	if mayBeAudit(values) {
		if text := body.AsString(); audit.ShapeOf([]byte(text)) != 0 {
			record.SetText(text)
		}
	}
}

// mayBeAudit is the quick test of whether a parsed line is of an audit log.
func mayBeAudit(values pcommon.Map) bool {
	return has(values, "auditID") || has(values, "AuditId") || has(values, "items") || has(values, "protoPayload")
}

func has(values pcommon.Map, name string) bool {
	_, found := values.Get(name)
	return found
}

// klogJSON writes a parsed line of the JSON logger out again, with its time first.
func klogJSON(values pcommon.Map) string {
	rest := pcommon.NewValueMap()
	values.CopyTo(rest.Map())
	ts, _ := values.Get("ts")
	rest.Map().Remove("ts")
	if ts.Type() == pcommon.ValueTypeStr {
		level, _ := values.Get("level")
		return `{"level":"` + level.Str() + `","ts":"` + ts.Str() + `",` + rest.AsString()[1:] // From etcd's client.
	}
	return `{"ts":` + ts.AsString() + "," + rest.AsString()[1:]
}

func readValues(record *envelope.Record, group string, values pcommon.Map, depth int) {
	const maxDepth = 2
	for name, value := range values.All() {
		switch value.Type() {
		case pcommon.ValueTypeStr:
			record.Set(group, name, value.Str())
		case pcommon.ValueTypeInt, pcommon.ValueTypeDouble:
			// "line" is a text in some shapes, and a line number in others.
			if !envelope.IsText(name) || group != "" {
				record.Set(group, name, value.AsString())
			}
		case pcommon.ValueTypeMap:
			if depth < maxDepth && envelope.IsGroup(name) {
				readValues(record, name, value.Map(), depth+1)
			} else if envelope.IsText(name) && mayBeAudit(value.Map()) {
				record.Set(group, name, value.AsString()) // A shipper has parsed the text.
			}
		case pcommon.ValueTypeSlice:
			record.Set(group, name, sliceText(value.Slice()))
		default:
		}
	}
}

// sliceText reads the conventions' lists of one name, such as aws.log.stream.names,
// and the journal's texts that come as numbers.
func sliceText(values pcommon.Slice) string {
	var text []byte
	for _, value := range values.All() {
		switch value.Type() {
		case pcommon.ValueTypeInt:
			text = append(text, byte(value.Int()&0xff))
		case pcommon.ValueTypeDouble:
			text = append(text, byte(int(value.Double())&0xff))
		default:
			return value.Str()
		}
	}
	return string(text)
}

func severityName(record plog.LogRecord) string {
	switch number := record.SeverityNumber(); {
	case number >= plog.SeverityNumberFatal:
		return "fatal"
	case number >= plog.SeverityNumberError:
		return "error"
	case number >= plog.SeverityNumberWarn:
		return "warning"
	case number != plog.SeverityNumberUnspecified:
		return "info"
	}
	return record.SeverityText()
}
