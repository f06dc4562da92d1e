package kube

import (
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/format/traceblock"
	"github.com/klogtrace/klogtrace/internal/meaning"
	"github.com/klogtrace/klogtrace/internal/model"
)

// TraceOfCutBlock is Trace for a block whose first line lost its end. The name
// of a handler shows that it is a request, even if the URL is gone.
func (h *History) TraceOfCutBlock(block *traceblock.Block, start time.Time, arena *model.Arena) *model.Trace {
	root := &block.Items[0]
	if _, hasURL := root.Field("url"); hasURL || meaning.OfTrace(root.Name).Verb == "" || requestOfBlock(root, arena) != nil {
		return h.Trace(block, start, arena)
	}
	root.Fields = append(slices.Clip(root.Fields), traceblock.Field{Key: "url", Value: "/"})
	t := h.Trace(block, start, arena)
	if t.Request != nil {
		t.Request.Path = ""
	}
	return t
}

// Headless returns what a block without its first line still tells. It names a
// cause only if one step waited on something else for most of the time.
func Headless(block *traceblock.Block) model.LostBlock {
	lost := model.LostBlock{Length: block.Duration(), Cause: model.CauseUnknown}
	for i := range block.Items {
		step := &block.Items[i]
		if step.Kind != traceblock.Step || step.Printed <= lost.Length/2 {
			continue
		}
		parent := &block.Items[step.Parent]
		// Other causes depend on the request: a stream writes its response for as long as it likes.
		if cause := stepCause(step, parent); cause == model.CauseStorage || cause == model.CauseWebhook || cause == model.CauseEncryption {
			lost.Cause = cause
			lost.Webhook, _ = parent.Field("webhook")
			break
		}
	}
	return lost
}
