package apiserverincidentsconnector

// Config configures the connector. It has no settings: the rules are the same
// as in the klogtrace command, so that both give the same answer.
type Config struct {
	// Keeps literals keyed, so that a new setting breaks nobody.
	_ struct{}
}
