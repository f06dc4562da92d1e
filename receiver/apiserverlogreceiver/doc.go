//go:generate mdatagen metadata.yaml
//go:generate go run ../../internal/metadoc

// Package apiserverlogreceiver tails the logs of a Kubernetes control plane, and
// emits slow requests as spans and errors as log records.
package apiserverlogreceiver
