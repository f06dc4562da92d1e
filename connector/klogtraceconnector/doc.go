//go:generate mdatagen metadata.yaml
//go:generate go run ../../internal/metadoc

// Package klogtraceconnector turns log records from any receiver into the spans
// and records that the apiserver_log receiver makes of the same lines.
package klogtraceconnector
