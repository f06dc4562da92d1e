package apiserverincidentsconnector

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/klauspost/compress/s2"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pipeline"

	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/otlp"
)

// This file says what is stored. Later releases must open it: see TestTheStateOfAReleaseOpens.
// Each value is one byte with formatVersion, the CRC-32 of the rest, and a block of Snappy. Numbers are big-endian. The block holds:
//
//	index            an index, in JSON
//	SLOT/snapshot    the snapshot of a cluster, in JSON
//	SLOT/input/N     an entry: the length of its entryHead in 4 bytes, that in JSON, and OTLP's protobuf
//	SLOT/past        the lasting events of the entries that were trimmed, in OTLP's protobuf
//	unsent/SIGNAL/N  a batch of the output, in OTLP's protobuf
//
// Times are nanoseconds since 1970.

const (
	formatVersion = 1
	indexKey      = "index"
)

func snapshotKey(slot int) string        { return fmt.Sprint(slot, "/snapshot") }
func pastKey(slot int) string            { return fmt.Sprint(slot, "/past") }
func entryKey(slot int, n uint64) string { return fmt.Sprint(slot, "/input/", n) }

func unsentKey(signal pipeline.Signal, n uint64) string { return fmt.Sprint("unsent/", signal, "/", n) }

type index struct {
	// Began tells this state from one that could not be read, and whose values may still lie around.
	Began model.Instant `json:"began"`
	// Slots is how many have been in use at once.
	Slots int `json:"slots"`
	// Starts counts the processes in a row that have crashed soon after their start.
	Starts int       `json:"starts"`
	Ticks  tickTimes `json:"ticks"`
	Traces numbers   `json:"unsent_traces"`
	Logs   numbers   `json:"unsent_logs"`
}

// numbers are those from First up to, but without, Next.
type numbers struct {
	First uint64 `json:"first"`
	Next  uint64 `json:"next"`
}

// snapshot is a cluster at one moment.
type snapshot struct {
	Began   model.Instant `json:"began"`
	Cluster string        `json:"cluster"`
	// Entries are those that it had got by then. Later ones follow without a gap in their numbers.
	Entries numbers `json:"entries"`
	// Clock is the log's time. The other three are by the wall clock.
	Clock   model.Instant `json:"clock"`
	Created model.Instant `json:"created"`
	Heard   model.Instant `json:"heard"`
	Ticked  model.Instant `json:"ticked"`
	// LostUntil is that of its journal.
	LostUntil model.Instant `json:"lost_until,omitempty"`

	Incidents []incident.Stored `json:"incidents"`
	// Servers holds those of the incidents in OTLP's protobuf, each as the resource of an empty record.
	Servers []byte         `json:"servers"`
	Series  []storedSeries `json:"series"`
}

// storedSeries is the sign of the open incident with an ID, a sign that has closed, or else a total.
type storedSeries struct {
	Kind     model.ProblemKind `json:"kind"`
	Reason   model.Reason      `json:"reason,omitempty"`
	Severity string            `json:"severity"`
	Subject  string            `json:"subject,omitempty"`

	ID     string        `json:"id,omitempty"`
	At     model.Instant `json:"at,omitempty"`
	Closed model.Instant `json:"closed,omitempty"`

	Count  int64         `json:"count,omitempty"`
	Length time.Duration `json:"length,omitempty"`
	Since  model.Instant `json:"since,omitempty"`
}

type entryHead struct {
	IsLogs bool          `json:"logs,omitempty"`
	Came   model.Instant `json:"came"`
	// Times are those of its items, some of which depend on when they came.
	Times []model.Instant `json:"times"`
}

// sealSize is that of the version and the checksum.
const sealSize = 5

func seal(content []byte) []byte {
	block := s2.EncodeSnappy(nil, content)
	return append(binary.BigEndian.AppendUint32([]byte{formatVersion}, crc32.ChecksumIEEE(block)), block...)
}

func unseal(value []byte) ([]byte, error) {
	if len(value) < sealSize || value[0] != formatVersion || binary.BigEndian.Uint32(value[1:]) != crc32.ChecksumIEEE(value[sealSize:]) {
		return nil, errors.New("a value is missing, damaged, or of a later release")
	}
	return s2.Decode(nil, value[sealSize:])
}

func sealJSON(value any) []byte {
	text, _ := json.Marshal(value) // What fails gives a value that is later found to be damaged.
	return seal(text)
}

func unsealJSON(value []byte, into any) error {
	text, err := unseal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

func sealEntry(head entryHead, batch []byte) []byte {
	text, _ := json.Marshal(head) // It has only numbers.
	return seal(slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(text))), text, batch))
}

func unsealEntry(value []byte) (head entryHead, batch []byte, err error) {
	content, err := unseal(value)
	if err != nil {
		return head, nil, err
	}
	if len(content) < 4 || int64(binary.BigEndian.Uint32(content)) > int64(len(content)-4) {
		return head, nil, errors.New("an entry is cut off")
	}
	end := 4 + int(binary.BigEndian.Uint32(content))
	err = json.Unmarshal(content[4:end], &head)
	return head, content[end:], err
}

func marshalEvents(events []*model.Event) []byte {
	text, _ := new(plog.ProtoMarshaler).MarshalLogs(otlp.WriteEvents(events, time.Time{})) // It never fails.
	return text
}

func unmarshalEvents(text []byte) ([]*model.Event, error) {
	batch, err := new(plog.ProtoUnmarshaler).UnmarshalLogs(text)
	if err != nil {
		return nil, err
	}
	return new(otlp.Reader).ReadEvents(batch), nil
}
