// Package manifest is the list, kept in a bundle of "klogtrace collect", of the
// logs that the bundle has and of those that it lacks.
package manifest

import (
	"encoding/json"
	"fmt"
	"io"
	"time"
)

// FileName is the manifest's name. It lies beside the folders of the hosts.
const FileName = "klogtrace-collect.json"

// Version changes only if a reader of the earlier one would misread the file.
const Version = 1

// maxSize is far above what the logs of any control plane add up to.
const maxSize = 16 << 20

// Manifest tells what one run got.
type Manifest struct {
	Version     int       `json:"version"`
	CollectedAt time.Time `json:"collected_at"`
	// Since is zero if all logs were asked for.
	Since time.Time `json:"since,omitzero"`
	// Context is that of the kubeconfig. It is empty for a machine's own files.
	Context string `json:"context,omitempty"`
	Got     []File `json:"got"`
	Lacking []Gap  `json:"lacking"`
}

// Log names a log, or several.
type Log struct {
	// Host and Component are empty if all are meant.
	Host      string `json:"host,omitempty"`
	Component string `json:"component,omitempty"`
	Kind      Kind   `json:"kind"`
}

// Kind tells the logs of a component apart.
type Kind string

// The kinds of log.
const (
	All      Kind = "all"
	Current  Kind = "current"
	Previous Kind = "previous"
	Rotated  Kind = "rotated"
	Audit    Kind = "audit"
	Journal  Kind = "journal"
)

// File is a file of the bundle.
type File struct {
	Log
	// Path has slashes, and starts at the manifest's folder.
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
}

// Gap is a log that is lacking, in whole or in part.
type Gap struct {
	Log
	Reason Reason `json:"reason"`
	// Partial is set if the bundle has the log's beginning.
	Partial bool `json:"partial,omitempty"`
	// Detail says what happened. It can quote a server, so it is no safer than a log's text.
	Detail string `json:"detail"`
	// Right is what the user needs, if Reason is Forbidden.
	Right string `json:"right,omitempty"`
	// Advice is another way to get the log.
	Advice string `json:"advice,omitempty"`
}

// Reason is why a log is lacking.
type Reason string

// The reasons.
const (
	Forbidden   Reason = "forbidden"
	TimedOut    Reason = "timed_out"
	Failed      Reason = "failed"
	Interrupted Reason = "interrupted"
	// OutOfReach is a log that no right would get in this way.
	OutOfReach Reason = "out_of_reach"
	// NotWritten is a log that the cluster does not keep, as far as can be seen.
	NotWritten Reason = "not_written"
)

// Read reads a manifest.
func Read(r io.Reader) (*Manifest, error) {
	var m Manifest
	if err := json.NewDecoder(io.LimitReader(r, maxSize)).Decode(&m); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", FileName, err)
	}
	if m.Version != Version {
		return nil, fmt.Errorf("%s has version %d, and this klogtrace reads version %d", FileName, m.Version, Version)
	}
	return &m, nil
}

// Write writes what Read reads.
func (m *Manifest) Write(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(m)
}
