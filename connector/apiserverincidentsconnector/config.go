package apiserverincidentsconnector

import "go.opentelemetry.io/collector/component"

// Config configures the connector. The rules have no settings: they are the same
// as in the klogtrace command, so that both give the same answer.
type Config struct {
	// Storage is the extension that keeps the incidents, and the latest input, over a restart.
	Storage *component.ID `mapstructure:"storage"`
	// CloseAtShutdown is for a Storage that the next process may not get, such as an emptyDir.
	// A shutdown then closes the open incidents, as it does without one, and waits for a new alert to be scraped.
	CloseAtShutdown bool `mapstructure:"close_at_shutdown"`

	// Keeps literals keyed, so that a new setting breaks nobody.
	_ struct{}
}
