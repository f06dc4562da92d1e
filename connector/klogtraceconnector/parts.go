package klogtraceconnector

import (
	"encoding/binary"
	"encoding/hex"

	"github.com/cespare/xxhash/v2"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/xpdata/xhash"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format"
	"github.com/klogtrace/klogtrace/internal/decode/format/traceblock"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/ids"
	"github.com/klogtrace/klogtrace/internal/model"
)

// part is one source's records in one batch.
type part struct {
	key      string
	resource pcommon.Resource
	shared   *envelope.Record
	records  []plog.LogRecord
	// fingerprint is a hash of all the records, and firstText one of the first record's text.
	fingerprint, firstText uint64
	// isDistinctive is set if a log cannot hold these records twice in a row. It
	// can hold one line twice: a server may log it twice in a microsecond.
	isDistinctive bool
	isDecoded     bool
}

func (p *part) add(record *envelope.Record, from plog.LogRecord) {
	text := xxhash.Sum64(record.Text())
	if len(p.records) == 0 {
		p.firstText, p.isDistinctive = text, isUniqueLine(record.Text(), from)
	}
	p.isDistinctive = p.isDistinctive || text != p.firstText
	p.records, p.fingerprint = append(p.records, from), fingerprint(p.fingerprint, text, from)
}

// isUniqueLine reports whether a text is a line that its block has only once.
// Two steps can be printed alike, but were then observed at different times.
func isUniqueLine(text []byte, from plog.LogRecord) bool {
	var line format.Line
	format.Classify(text[max(0, format.Syntax{}.Index(text, len(text))):], &line)
	role := line.Block.Role
	return role != traceblock.NotInBlock && (role != traceblock.ItemLine || from.ObservedTimestamp() != 0)
}

// split sorts a batch's records by source. It returns the parts in order of
// appearance, and the number of records with no text.
func split(logs plog.Logs) (parts []*part, textless int64) {
	var (
		record envelope.Record
		key    []byte
		p      *part
	)
	byKey := map[string]*part{}
	for _, group := range logs.ResourceLogs().All() {
		shared, resourceHash := &envelope.Record{}, xhash.MapHash(group.Resource().Attributes())
		readValues(shared, "", group.Resource().Attributes(), 0)
		for _, scope := range group.ScopeLogs().All() {
			for _, from := range scope.LogRecords().All() {
				if readRecord(&record, shared, from); !record.HasText() {
					textless++
					continue
				}
				// Most records have the source of the one before them.
				if key = record.AppendIdentity(append(key[:0], resourceHash[:]...)); p == nil || p.key != string(key) {
					p = byKey[string(key)]
				}
				if p == nil {
					p = &part{key: string(key), resource: group.Resource(), shared: shared}
					byKey[p.key], parts = p, append(parts, p)
				}
				p.add(&record, from)
			}
		}
	}
	return parts, textless
}

// newDecoder returns the decoder for a source that p is the first part of.
func (p *part) newDecoder(options stream.Options) *stream.Decoder {
	options.Incoming = p.resource.Attributes().AsRaw()

	var record envelope.Record
	readRecord(&record, p.shared, p.records[0])
	origin := record.Origin()
	path := origin.Path
	if origin.Instance() == "" {
		// Nothing names the server, but its attributes still tell it from others.
		sum := ids.Hash(p.key)
		origin.Path = "source-" + hex.EncodeToString(sum[:6])
	}
	decoder := stream.NewDecoder(options, origin)
	decoder.SetPath(path)
	return decoder
}

// decode reads the records a second time. To keep what split has read would
// take more memory than the batch itself.
func (p *part) decode(decoder *stream.Decoder, out *model.Batch) {
	var record envelope.Record
	for _, from := range p.records {
		readRecord(&record, p.shared, from)
		record.ForgetIdentity() // It is the decoder's own.
		decoder.DecodeRecord(&record, out)
	}
	decoder.EmitWhole(out)
}

// fingerprint folds a record into the hash by which a repeated batch is known.
func fingerprint(hash, text uint64, from plog.LogRecord) uint64 {
	var parts [32]byte
	binary.LittleEndian.PutUint64(parts[0:], hash)
	binary.LittleEndian.PutUint64(parts[8:], text)
	binary.LittleEndian.PutUint64(parts[16:], uint64(from.Timestamp()))
	binary.LittleEndian.PutUint64(parts[24:], uint64(from.ObservedTimestamp()))
	return xxhash.Sum64(parts[:])
}
