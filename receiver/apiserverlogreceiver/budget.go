package apiserverlogreceiver

import (
	"bufio"
	"context"
	"sync"
	"time"
)

const (
	// maxHeldText is how much text, of all files together, may be read and not yet
	// delivered. It is held through an outage, so it must stay far below what
	// makes memory_limiter refuse data: that refusal would never end.
	maxHeldText = 2 << 20
	// turnInterval is how often a waiting file looks whether the others are done.
	turnInterval = 10 * time.Millisecond
)

// budget bounds the text that the file consumer holds.
//
// The file consumer collects 100 tokens of a file, of any size, before it hands
// them over, and does so for many files at once. It has no setting for bytes.
// So once the budget is used up, the split function gives empty tokens. They
// complete each file's hundred, and the file then delivers what it has. A file
// that has nothing waits for its turn.
type budget struct {
	mu   sync.Mutex
	held int64
	// firstInLine is held by the one waiting file that goes next.
	firstInLine chan struct{}
}

func newBudget() *budget { return &budget{firstInLine: make(chan struct{}, 1)} }

// limit returns a split function that charges its tokens to the budget.
func (b *budget) limit(split bufio.SplitFunc) bufio.SplitFunc {
	return func(data []byte, atEOF bool) (int, []byte, error) {
		// At the end, all that is left is in memory already, and bufio allows no empty tokens.
		if !atEOF && b.heldText() >= maxHeldText {
			return 0, []byte{}, nil
		}
		advance, token, err := split(data, atEOF)
		b.add(int64(advance))
		return advance, token, err
	}
}

// add takes a negative size for text that was delivered. That can be more than
// was charged, since the file consumer makes the token of a forced flush itself.
func (b *budget) add(size int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.held = max(0, b.held+size)
}

func (b *budget) heldText() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.held
}

// waitForTurn returns when no other file is being read. It looks only now and
// then, so that a file is mostly read to its end before the next begins: one
// that waits halfway keeps a buffer as large as its longest entry.
func (b *budget) waitForTurn(ctx context.Context) {
	select {
	case b.firstInLine <- struct{}{}:
		defer func() { <-b.firstInLine }()
	case <-ctx.Done():
		return
	}
	ticker := time.NewTicker(turnInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			if b.heldText() == 0 {
				return
			}
		}
	}
}
