package apiserverlogreceiver

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

const (
	// headSize is by how many of its first bytes the file consumer knows a file.
	headSize = 1000
	// progressLife is far longer than it takes to compress a log.
	progressLife = time.Hour
)

// progress knows from the checkpoints how much of each plain file has been
// delivered. The file consumer tells nobody, and forgets a file three polls after it is gone.
type progress struct {
	mu     sync.Mutex
	byHead map[string]delivered
	// latest has all files of the latest checkpoint.
	latest []knownFile
}

// knownFile is one entry of a checkpoint.
type knownFile struct {
	head, path string
	// offset counts the compressed bytes of a gzip file.
	offset int64
	isGzip bool
}

func (p *progress) known() []knownFile {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.latest
}

type delivered struct {
	size int64
	// path is the name that the file had when it was last read.
	path string
	// isListed is set if the latest checkpoint has the file. Otherwise it has been missing since goneAt.
	isListed bool
	goneAt   time.Time
}

// of returns how much was delivered of the text that begins so.
func (p *progress) of(head []byte) (size int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for known, d := range p.byHead {
		if bytes.HasPrefix(head, []byte(known)) {
			size = max(size, d.size)
		}
	}
	return size
}

// listed returns the plain files of the latest checkpoint, by their first bytes.
func (p *progress) listed() map[string]delivered {
	p.mu.Lock()
	defer p.mu.Unlock()
	listed := maps.Clone(p.byHead)
	maps.DeleteFunc(listed, func(_ string, d delivered) bool { return !d.isListed || isCompressed(d.path) })
	return listed
}

// update takes a checkpoint. It fails for one that the file consumer could not use.
func (p *progress) update(checkpoint []byte) error {
	known, err := readCheckpoint(checkpoint)
	if err != nil {
		return err
	}
	listed := map[string]delivered{}
	for _, file := range known {
		if !file.isGzip {
			listed[file.head] = delivered{size: max(file.offset, listed[file.head].size), path: file.path, isListed: true}
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for head, d := range p.byHead {
		if _, isListed := listed[head]; !isListed && d.isListed {
			listed[head] = delivered{size: d.size, goneAt: time.Now()}
		} else if !isListed {
			listed[head] = d
		}
	}
	maps.DeleteFunc(listed, func(_ string, d delivered) bool { return !d.isListed && time.Since(d.goneAt) > progressLife })
	p.byHead, p.latest = listed, known
	return nil
}

// These are the numbers of the fields in the file consumer's checkpoint, whose types are internal.
const (
	fieldFingerprint = 1
	fieldFirstBytes  = 1
	fieldOffset      = 2
	fieldAttributes  = 4
	fieldFileType    = 8
)

var errNoCheckpoint = errors.New("it is no list of files and offsets")

func readCheckpoint(checkpoint []byte) (known []knownFile, _ error) {
	for len(checkpoint) > 0 {
		_, kind, tagSize := protowire.ConsumeTag(checkpoint)
		if tagSize < 0 || kind != protowire.BytesType {
			return nil, errNoCheckpoint
		}
		message, size := protowire.ConsumeBytes(checkpoint[tagSize:])
		file := fieldsOf(message)
		head, offset := fieldsOf(file[fieldFingerprint].bytes)[fieldFirstBytes].bytes, file[fieldOffset].number
		var named struct {
			Path string `json:"log.file.path"`
		}
		if attributes := file[fieldAttributes].bytes; len(head) == 0 || offset < 0 || (len(attributes) > 0 && json.Unmarshal(attributes, &named) != nil) {
			return nil, errNoCheckpoint
		}
		known = append(known, knownFile{string(head), named.Path, offset, len(file[fieldFileType].bytes) > 0})
		checkpoint = checkpoint[tagSize+size:]
	}
	return known, nil
}

type field struct {
	bytes  []byte
	number int64
}

// fieldsOf returns nil for a text that is no message.
func fieldsOf(message []byte) map[protowire.Number]field {
	fields := map[protowire.Number]field{}
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil
		}
		value := message[protowire.SizeTag(number):size]
		if kind == protowire.BytesType {
			content, _ := protowire.ConsumeBytes(value)
			fields[number] = field{bytes: content}
		} else {
			content, _ := protowire.ConsumeVarint(value)
			fields[number] = field{number: int64(content)} //nolint:gosec // That is how an int64 is encoded.
		}
		message = message[size:]
	}
	return fields
}
