package klogtraceconnector

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/model"
)

// laneCount is how many batches of different sources can be under way at once.
const laneCount = 8

// lane converts a share of the sources. A source always takes the same lane.
type lane struct {
	converter *converter

	// mu is held until the pipelines have answered, which keeps each source in order.
	mu      sync.Mutex
	sources map[string]*source
	outbox  outbox
}

// convert returns the pipelines' error. The caller holds mu.
func (l *lane) convert(ctx context.Context, parts []*part) error {
	// Nothing new is decoded while older output waits, which bounds the outbox.
	err := l.send(ctx)
	if mayRetry(err) {
		return err
	}
	if err != nil {
		l.converter.notices.Warn("Dropped an earlier batch that the pipeline refused permanently", 1, zap.Error(err))
	}
	out := &model.Batch{}
	for _, p := range parts {
		l.decode(p, out)
	}
	l.accept(ctx, out)
	for _, p := range parts {
		if s := l.sources[p.key]; s != nil {
			l.acceptTraffic(s)
		}
	}
	return l.send(ctx)
}

func (l *lane) decode(p *part, out *model.Batch) {
	s, known := l.sources[p.key]
	switch {
	case known && s.hasDecoded(p):
		return
	case !known && l.converter.sourceCount.Load() >= envelope.MaxSources:
		out.Stats.Skipped[model.TooManySources] += int64(len(p.records))
		return
	case !known:
		s = &source{decoder: p.newDecoder(l.converter.options)}
	}
	knownLines := out.Stats.Known
	p.decode(s.decoder, out)
	s.traffic.Add(out.Served)
	out.Served = out.Served[:0]
	s.latest, p.isDecoded = p.fingerprint, true
	// Other programs' logs take no place among the sources.
	if !known && (out.Stats.Known > knownLines || s.decoder.Holding()) {
		l.sources[p.key] = s
		l.converter.sourceCount.Add(1)
	}
}

// noteAnswer takes what the sender of the parts was told. The caller holds mu.
func (l *lane) noteAnswer(parts []*part, isRefused bool) {
	for _, p := range parts {
		if s := l.sources[p.key]; s != nil {
			s.noteAnswer(p, isRefused)
		}
	}
}

// releaseSilent emits what the sources that have been silent since then still hold.
func (l *lane) releaseSilent(ctx context.Context, since time.Time) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var keys []string
	for key, s := range l.sources {
		s.traffic.Pass(time.Since(s.silentFrom))
		l.acceptTraffic(s)
		switch silence := since.Sub(s.silentFrom); {
		case silence >= 0 && s.decoder.Holding():
			keys = append(keys, key)
		case silence > forgetAfter:
			delete(l.sources, key)
			l.converter.sourceCount.Add(-1)
		}
	}
	return l.release(ctx, keys)
}

func (l *lane) releaseAll(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.sources {
		s.traffic.Flush()
		l.acceptTraffic(s)
	}
	return l.release(ctx, slices.Collect(maps.Keys(l.sources)))
}

func (l *lane) release(ctx context.Context, keys []string) error {
	if len(keys) > 0 {
		out := &model.Batch{}
		slices.Sort(keys)
		for _, key := range keys {
			l.sources[key].decoder.Release(out)
		}
		l.accept(ctx, out)
	}
	return l.send(ctx)
}

// accept counts what was decoded, and puts it into the outbox.
func (l *lane) accept(ctx context.Context, out *model.Batch) {
	l.converter.count(ctx, &out.Stats)
	l.outbox.put(out, l.converter.next, l.converter.notices)
}

func (l *lane) acceptTraffic(s *source) {
	l.outbox.putTraffic(s.traffic.Take(), l.converter.next, l.converter.notices)
}

func (l *lane) send(ctx context.Context) error { return l.outbox.send(ctx, l.converter.next) }
