package kube

import (
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/model"
)

func timeout(written form) func(*klog.Entry, string, string) reading {
	return func(e *klog.Entry, _, rest string) reading {
		return reading{Meaning: readTimeout(e, rest), form: written}
	}
}

// readTimeout reads the lines of the two filters that notice an abandoned request:
//
//	timeout or abort while handling: method=GET URI="/api?x=y" audit-ID="..."
//	timeout or abort while handling: GET "/api"
//	post-timeout activity - time-elapsed: 1ms, GET "/api" result: <nil>
func readTimeout(e *klog.Entry, rest string) model.Meaning {
	found := model.Meaning{Kind: model.RequestTimeout, Method: e.Value("method"), Path: e.Value("path")}
	uri := e.Value("URI")
	if quote := strings.IndexByte(rest, '"'); quote > 0 {
		quoted, _, _ := klog.Unquote(rest[quote:])
		before, isURI := strings.CutSuffix(rest[:quote], " URI=")
		before = strings.TrimSpace(before)
		found.Method = before[strings.LastIndexAny(before, " =")+1:]
		if isURI {
			uri = quoted
		} else {
			found.Path = quoted
		}
	}
	if uri != "" {
		path, _, _ := strings.Cut(uri, "?")
		// Blocks print the decoded path, and one search should find both.
		found.Path = unescapePath(path)
	}
	return found
}

const (
	// maxTimeouts is how many timeouts wait for their other line.
	maxTimeouts = 10_000
	// handlerRunsOn is how long a handler may run on after its request has timed out.
	handlerRunsOn = time.Minute
)

// timeoutHistory pairs the lines about requests that timed out. A request may
// be logged when it is given up, when its handler returns, or both, in either
// order. Only the first kind of line has an audit ID, so they are paired by
// method and path.
type timeoutHistory struct {
	unpaired *simplelru.LRU[uint64, unpairedLines]
}

type unpairedLines struct {
	// balance counts lines of the first kind, less those of the second.
	balance int
	latest  time.Time
}

// add takes a line, and reports whether an earlier one told of the same request.
func (h *timeoutHistory) add(line *reading, at time.Time) (isRepeat bool) {
	if h.unpaired == nil {
		h.unpaired, _ = simplelru.NewLRU[uint64, unpairedLines](maxTimeouts, nil) // Only a size below 1 fails.
	}
	key, side := xxhash.Sum64String(line.Method+" "+line.Path), 1
	if line.form == afterReturn {
		side = -1
	}
	earlier, _ := h.unpaired.Get(key)
	if at.Sub(earlier.latest).Abs() > handlerRunsOn {
		earlier.balance = 0
	}
	h.unpaired.Add(key, unpairedLines{earlier.balance + side, at})
	return earlier.balance*side < 0
}
