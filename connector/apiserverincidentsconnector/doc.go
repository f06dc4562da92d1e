//go:generate mdatagen metadata.yaml
//go:generate go run ../../internal/metadoc

// Package apiserverincidentsconnector finds the incidents of each cluster in the spans and
// records of its control plane, as the klogtrace command does in saved logs.
package apiserverincidentsconnector
