//go:generate mdatagen metadata.yaml
//go:generate go run ../../internal/metadoc

// Package apiserverdiagnosisprocessor adds the cause of the delay to each slow
// request, and emits a span for each storage stall.
package apiserverdiagnosisprocessor
