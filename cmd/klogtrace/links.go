package main

import (
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/recent"
)

// maxLinkable is how many of the latest slow traces a link can lead to, if not all are sent.
const maxLinkable = 200_000

// sentSpans knows which traces have passed the flags, so that no incident links to one that has not. Its methods do nothing on nil.
type sentSpans struct {
	roots *recent.Map[model.SpanID, struct{}]
}

func newSentSpans() *sentSpans {
	return &sentSpans{recent.New[model.SpanID, struct{}](maxLinkable)}
}

// add takes the next batch, and removes the links of its incidents that lead nowhere.
func (s *sentSpans) add(batch *model.Batch) {
	if s == nil {
		return
	}
	for _, t := range batch.Traces {
		s.roots.Add(t.Root().ID, struct{}{})
	}
	for _, i := range batch.Closed {
		for _, clues := range [][]model.Clue{i.Slowest, i.Clues} {
			for n := range clues {
				if s.lacks(clues[n].Ref) {
					clues[n].Ref = model.Ref{}
				}
			}
		}
	}
}

func (s *sentSpans) lacks(ref model.Ref) bool {
	_, isSent := s.roots.Get(ref.Span)
	return !isSent
}
