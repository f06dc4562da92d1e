package apiserverdiagnosisprocessor

import "go.opentelemetry.io/collector/component"

// Config configures the processor. The rules have no settings: they are the same
// as in the klogtrace command, so that both give the same answer.
type Config struct {
	// Storage is the extension that keeps the latest slow requests over a restart.
	Storage *component.ID `mapstructure:"storage"`

	// Keeps literals keyed, so that a new setting breaks nobody.
	_ struct{}
}
