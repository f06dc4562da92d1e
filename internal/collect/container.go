package collect

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/collect/manifest"
)

// restartsOf reads the name that the kubelet gives a container's log: RESTARTS.log.
func restartsOf(name string) (int, bool) {
	number, ok := strings.CutSuffix(name, ".log")
	restarts, err := strconv.Atoi(number)
	return restarts, ok && err == nil
}

func isContainerLog(name string) bool {
	_, ok := restartsOf(name)
	return ok
}

func kindOfContainerLog(name string, live []string) manifest.Kind {
	restarts, _ := restartsOf(name)
	if slices.ContainsFunc(live, func(other string) bool { n, _ := restartsOf(other); return n > restarts }) {
		return manifest.Previous
	}
	return manifest.Current
}

// collectContainer takes the files that are not rotated either from the node or
// from the API, never from both, so that no line comes twice. The node's are better:
// the API cannot tell which restart it gives.
func (h *host) collectContainer(ctx context.Context, r *run, c container) {
	log := manifest.Log{Host: h.name, Component: c.component, Kind: manifest.Rotated}
	if !c.inAPI {
		log.Kind = manifest.All
	}
	var files copied
	if h.filesErr == nil {
		files = h.copyLogs(ctx, r, log, c.dir(), isContainerLog, kindOfContainerLog)
	}
	if c.inAPI || files.exists || len(files.gaps) > 0 {
		r.find(c.component)
	}
	if !c.inAPI || (len(files.live) > 0 && !files.liveFailed) {
		r.lack(files.gaps...)
		return
	}
	current, err := h.openPodLog(ctx, c, false, r.Since)
	if err != nil && len(files.live) > 0 {
		r.lack(files.gaps...) // What came of the node's files is the best there is.
		return
	}
	r.lack(slices.DeleteFunc(files.gaps, func(gap manifest.Gap) bool { return gap.Kind != manifest.Rotated })...)
	for _, name := range files.live {
		r.remove(h.name, name)
	}
	h.copyPodLogs(ctx, r, c, current, err)
}

// copyPodLogs saves the current log, whose opening gave currentErr, and the previous one.
func (h *host) copyPodLogs(ctx context.Context, r *run, c container, current content, currentErr error) {
	name := func(restarts int) string { return path.Join(c.dir(), fmt.Sprint(restarts, ".log")) }
	save := func(kind manifest.Kind, name string, from content, err error) {
		log, saved := manifest.Log{Host: h.name, Component: c.component, Kind: kind}, false
		if err == nil {
			saved, err = r.save(log, name, from)
		}
		if err != nil {
			r.lack(gapOf(log, saved, err))
		}
	}
	// A sick API server has an old count, so the kubelet is asked also if that is 0.
	previous, err := content{}, currentErr
	if err == nil || c.restarts > 0 {
		previous, err = h.openPodLog(ctx, c, true, r.Since)
	}
	restarts := c.restarts
	if err == nil {
		restarts = max(restarts, 1)
	}
	save(manifest.Current, name(restarts), current, currentErr)
	if restarts == 0 {
		return
	}
	save(manifest.Previous, name(restarts-1), previous, err)
	// While a container waits to be restarted, both are the log of the one that ended.
	// Each begins with a time in nanoseconds.
	const enough = 64
	beginning := func(restarts int) []byte { return r.bundle.beginning(path.Join(h.name, name(restarts)), enough) }
	if head := beginning(restarts); len(head) > 0 && bytes.Equal(head, beginning(restarts-1)) {
		r.remove(h.name, name(restarts-1))
	}
}

func (h *host) openPodLog(ctx context.Context, c container, previous bool, since time.Time) (content, error) {
	// The runtime's times tell the year and the zone, which klog leaves out.
	query := url.Values{"container": {c.name}, "timestamps": {"true"}}
	if previous {
		query.Set("previous", "true")
	}
	if !since.IsZero() {
		query.Set("sinceTime", since.UTC().Format(time.RFC3339))
	}
	answer, err := h.client.get(ctx, request{
		path: "/api/v1/namespaces/" + c.namespace + "/pods/" + c.pod + "/log", query: query,
		right: "the right get on pods/log in " + c.namespace,
	})
	if err != nil {
		return content{}, err
	}
	// A kubelet that cannot open the log has already answered 200.
	text, head := peek(answer)
	if bytes.HasPrefix(head, []byte("unable to retrieve container logs")) || bytes.HasPrefix(head, []byte("failed to ")) {
		return content{}, errors.Join(fmt.Errorf("the kubelet says: %s", bytes.TrimSpace(head)), answer.Close())
	}
	return content{ReadCloser: readCloser{text, answer}}, nil
}
