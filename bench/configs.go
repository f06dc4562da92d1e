package main

import (
	"fmt"
	"os"
	"path/filepath"
)

// ours is a configuration of our receiver, in the same setting as the peer's.
type ours struct {
	minSeverity string
	diagnosis   bool
	// stateDir, if set, turns checkpoints on.
	stateDir string
}

const oursTemplate = `
extensions:
  file_storage: {directory: %q}
receivers:
  apiserver_log:
    include: ["${env:INPUT}"]
    start_at: beginning
    min_severity: %s
    storage: %s
processors:
  apiserver_diagnosis:
exporters:
  nop: {}
service:
  extensions: [%s]
  telemetry:
    logs: {level: error}
    metrics:
      readers: [{pull: {exporter: {prometheus: {host: 127.0.0.1, port: "${env:METRICS_PORT}"}}}}]
  pipelines:
    traces: {receivers: [apiserver_log], processors: [%s], exporters: [nop]}
    logs: {receivers: [apiserver_log], exporters: [nop]}
`

func (o ours) write(dir string) (path string, err error) {
	var storage, processor string
	if o.stateDir != "" {
		storage, dir = "file_storage", o.stateDir
	}
	if o.diagnosis {
		processor = "apiserver_diagnosis"
	}
	path = filepath.Join(dir, "ours-"+o.minSeverity+processor+".yaml")
	return path, os.WriteFile(path, fmt.Appendf(nil, oursTemplate, dir, o.minSeverity, storage, storage, processor), 0o600)
}

// want says what the receiver makes of an input.
func (o ours) want(c counts) delivered {
	if o.minSeverity == "info" {
		return delivered{c.spans, c.entries - c.blocks - c.webhookWarnings}
	}
	return delivered{c.spans, c.records()}
}
