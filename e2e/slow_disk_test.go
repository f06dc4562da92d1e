package e2e

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

var slowSync = regexp.MustCompile(`slow fdatasync|sync duration of`)

func TestSlowDiskIsTheReasonOfAStall(t *testing.T) {
	const delay = 2 * time.Second
	c, sink := startCluster(t, flagsFromKubeadmPatch(t)...), harness.NewSink(t)
	config, env := nodeConfig(t, applyManifests(t, c), c.apiserver.LogPath, sink)
	config.Section("receivers::apiserver_log")["include"] = []string{c.apiserver.LogPath, c.etcd.LogPath}
	s := liveServer{c, harness.StartCollector(t, config, env), sink}

	answers := make([]answer, 4)
	var requests sync.WaitGroup
	before, err := os.Stat(c.etcd.LogPath)
	require.NoError(t, err)
	stop := c.etcd.DelaySyncs(delay)
	for i := range answers {
		requests.Go(func() { answers[i] = s.createConfigMap(fmt.Sprint("held-", i), "") })
	}
	// One sync is enough. Several in a row would run into etcd's own timeout.
	c.etcd.WaitUntil("a slow sync", func() bool {
		log, _ := os.ReadFile(c.etcd.LogPath)
		return slowSync.Match(log[before.Size():])
	})
	stop()
	requests.Wait()
	for _, a := range answers {
		require.Equal(t, http.StatusCreated, a.status, a.body)
	}

	held := s.request(t, answers[0])
	var stall logtest.Span
	harness.WaitFor(t, "the stall that held the request", func() bool {
		for _, span := range sink.Result().Named("storage stall") {
			if slices.Contains(span.Links, held.ID) {
				stall = span
			}
		}
		return stall.ID != ""
	})
	assert.Equal(t, "disk", stall.Attributes["apiserver.stall.reason"])
	syncs := sink.Result().Named("etcd fdatasync")
	require.NotEmpty(t, syncs)
	assert.Equal(t, "etcd", syncs[0].Resource["service.name"])
	assert.True(t, slices.ContainsFunc(syncs, func(span logtest.Span) bool { return span.Duration() >= delay && span.End.After(stall.Start) }))
	s.collector.Stop()
}
