//go:generate mdatagen metadata.yaml
//go:generate go run ../../internal/metadoc

// Package noredirectsextension keeps an HTTP exporter from taking a login page for its backend.
package noredirectsextension
