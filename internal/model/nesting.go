package model

// MaxDepth is how many levels may lie below a block's root.
const MaxDepth = 64

// Hints say what the code that prints a trace or a step is known to do.
type Hints struct {
	// LastSteps are the steps after which the trace returns at once.
	LastSteps []string
	// CallsBack is set for a trace that calls back into the handler, which records
	// its own steps and calls webhooks while the trace is still open.
	CallsBack bool
	// RunsInCallback is set for the steps and traces that may lie within such a trace.
	RunsInCallback bool
	// RunsSideBySide is set for traces of which several are started together.
	RunsSideBySide bool
}
