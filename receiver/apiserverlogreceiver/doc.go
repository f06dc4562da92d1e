//go:generate mdatagen metadata.yaml
//go:generate go run ../../internal/metadoc

// Package apiserverlogreceiver tails kube-apiserver's log files, and emits their
// Trace blocks as spans and their errors as log records.
package apiserverlogreceiver
