package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

// nodeConfig returns the DaemonSet's configuration, moved to a test's folders and ports.
func nodeConfig(t *testing.T, config harness.Config, pattern string, sink *harness.Sink) (harness.Config, harness.Env) {
	t.Helper()
	env := sink.Env()
	env["NODE_NAME"], env["POD_IP"] = "cp1", "127.0.0.1"
	config.Section("extensions::file_storage")["directory"] = env["STATE_DIR"]
	config.Section("extensions::health_check")["endpoint"] = harness.FreeAddress(t)
	config.Section("receivers::apiserver_log")["include"] = []string{pattern}
	config.Section("receivers::apiserver_log/incidents")["include"] = []string{pattern}
	env["GATEWAY_ENDPOINT"], env["GATEWAY_INSECURE"] = harness.NewSink(t).Address, "true"
	return config, env
}

const daemonSetConfig = "deploy/kubernetes/collector.yaml"

// faultRun is a node on which things go wrong.
type faultRun struct {
	t         *testing.T
	pods      string
	source    *syntheticLog
	log       *kubeletLog
	sink      *harness.Sink
	config    harness.Config
	env       harness.Env
	collector *harness.Collector

	kills, stops, outages int
	// otherLogs is the text of the other pods' files.
	otherLogs              []string
	longLines, largeBlocks int
	// cut holds the numbers of the blocks that a rotation cut in two.
	cut map[int64]bool
}

func TestNothingIsLostUnderFaults(t *testing.T) {
	pods := t.TempDir()
	r := &faultRun{t: t, pods: pods, source: newSyntheticLog(1), log: newKubeletLog(t, pods), sink: harness.NewSink(t), cut: map[int64]bool{}}
	r.config, r.env = nodeConfig(t, harness.LoadConfig(t, daemonSetConfig), podLogPattern(pods), r.sink)
	// A busy machine must not turn a pause in mid-block into a writer that has died.
	r.config.Section("receivers::apiserver_log")["force_flush_period"] = "10s"

	r.start()
	for range 2 {
		for _, fault := range []func(){
			r.killWhileReading, r.killInMidBlock, r.stopInMidBlock, r.restartBeforeEcho, r.rotateWhileReading,
			r.rotateWhileDown, r.rotateInMidBlock, r.outage, r.killWhileCatchingUp, r.longEntries, r.manyFiles,
		} {
			r.grow(100)
			fault()
		}
	}
	r.grow(100)
	require.GreaterOrEqual(t, r.source.number, 5000)

	clean := r.cleanRun()
	harness.Poll(harness.Patience, func() bool { return len(compare(clean, r.sink.Result(), r.cut).missing) == 0 })
	r.stop()
	v := compare(clean, r.sink.Result(), r.cut)
	t.Logf("input: %d blocks, %d spans, %d records", r.source.number, len(clean.Spans), len(clean.Records))
	t.Logf("among it: %d lines over the limit, %d large blocks, %d other files", r.longLines, r.largeBlocks, len(r.otherLogs))
	t.Logf("faults: %d kill -9, %d SIGTERM, %d outages, %d rotations", r.kills, r.stops, r.outages, r.log.rotations)
	t.Logf("missing: %d; invented or changed: %d", len(v.missing), len(v.invented))
	t.Logf("duplicates: %d spans, %d records", v.duplicateSpans, v.duplicateRecords)
	t.Logf("blocks cut by a rotation: %d, of which %d joined and %d marked", len(r.cut), len(r.cut)-v.marked, v.marked)
	require.Empty(t, v.missing[:min(10, len(v.missing))], "missing")
	require.Empty(t, v.invented[:min(10, len(v.invented))], "invented or changed")
}

// cleanRun gives the same text to the same collector, in one file for each pod and without faults.
func (r *faultRun) cleanRun() logtest.Result {
	pods, sink := r.t.TempDir(), harness.NewSink(r.t)
	logtest.Write(r.t, pods, podLog, []byte(r.log.written.String()))
	for i, text := range r.otherLogs {
		logtest.Write(r.t, pods, otherPodLog(i), []byte(text))
	}
	config, env := nodeConfig(r.t, harness.LoadConfig(r.t, daemonSetConfig), podLogPattern(pods), sink)
	collector := harness.StartCollector(r.t, config, env)
	collector.WaitUntil("the clean run", func() bool {
		got := sink.Result()
		return len(got.Records) >= r.source.records && len(withoutStalls(got).Spans) >= r.source.spans
	})
	collector.Stop()
	clean := withoutStalls(sink.Result())
	require.Equal(r.t, r.source.spans, len(clean.Spans))
	require.Equal(r.t, r.source.records, len(clean.Records))
	self := compare(clean, clean, nil)
	require.Zero(r.t, self.duplicateSpans+self.duplicateRecords, "the input's IDs are not distinct")
	return clean
}

func (r *faultRun) start() { r.collector = harness.StartCollector(r.t, r.config, r.env) }

func (r *faultRun) kill() {
	r.kills++
	r.collector.Kill()
}

func (r *faultRun) stop() {
	r.stops++
	r.collector.Stop()
}

// grow writes over some time and at no boundary, so that polls and faults land anywhere.
func (r *faultRun) grow(blocks int) {
	for text := r.source.text(blocks); text != ""; time.Sleep(rand.N(20 * time.Millisecond)) {
		size := min(len(text), 1+rand.N(10000))
		r.log.write(text[:size])
		text = text[size:]
	}
}

// hasRead reports whether the block of that number has reached the sink.
func (r *faultRun) hasRead(number int) bool {
	return slices.ContainsFunc(r.sink.Result().Spans, func(s logtest.Span) bool { return s.Attributes["klog.trace.id"] == int64(number) })
}

func (r *faultRun) catchUp() {
	r.collector.WaitUntil("the latest block", func() bool { return r.hasRead(r.source.number) })
}

// writeHalfBlock returns when the collector has seen the beginning of a block.
// It comes in one write with the block before it, whose arrival is the sign.
func (r *faultRun) writeHalfBlock(inMidLine bool) (rest string) {
	r.catchUp()
	before, lines := r.source.text(1), r.source.block()
	text, at := strings.Join(lines, ""), len(strings.Join(lines[:len(lines)-2], ""))
	if inMidLine {
		at -= 20
	}
	r.log.write(before + text[:at])
	r.collector.WaitUntil("the block before the half one", func() bool { return r.hasRead(r.source.number - 1) })
	// Time for the checkpoint to be saved, which must not lie after the half block.
	time.Sleep(300 * time.Millisecond)
	return text[at:]
}

func (r *faultRun) killWhileReading() {
	for range 3 {
		r.grow(50)
		r.kill()
		r.grow(20)
		r.start()
	}
}

func (r *faultRun) killInMidBlock() {
	for _, inMidLine := range []bool{false, true} {
		rest := r.writeHalfBlock(inMidLine)
		r.kill()
		r.log.write(rest)
		r.start()
	}
}

func (r *faultRun) stopInMidBlock() {
	rest := r.writeHalfBlock(false)
	r.stop()
	r.log.write(rest)
	r.start()
}

func (r *faultRun) restartBeforeEcho() {
	warning, echo := r.source.webhookFailure()
	r.log.write(warning)
	r.collector.WaitUntil("the warning", func() bool {
		return slices.ContainsFunc(r.sink.Result().Records, func(record logtest.Record) bool { return strings.HasSuffix(warning, record.Body+"\n") })
	})
	r.stop()
	r.log.write(echo)
	r.start()
}

func (r *faultRun) rotateWhileReading() {
	for range 3 {
		r.log.rotate()
		r.grow(50)
	}
}

// cutBlock rotates between two lines of a block.
func (r *faultRun) cutBlock() {
	lines := r.source.block()
	r.cut[int64(r.source.number)] = true
	r.log.write(lines[:len(lines)-2]...)
	r.log.rotate()
	r.log.write(lines[len(lines)-2:]...)
}

// rotateWhileDown leaves a half-read file, unread files and half a block in gzip files.
func (r *faultRun) rotateWhileDown() {
	r.catchUp()
	r.kill()
	r.grow(50)
	r.log.rotate()
	r.grow(50)
	r.cutBlock()
	r.grow(50)
	r.log.rotate()
	r.grow(50)
	r.start()
}

func (r *faultRun) rotateInMidBlock() {
	rest := r.writeHalfBlock(false)
	r.cut[int64(r.source.number)] = true
	r.log.rotate()
	r.log.write(rest)
}

// outage lasts through restarts and rotations.
func (r *faultRun) outage() {
	r.outages++
	r.sink.Down()
	r.log.write(r.source.text(2500))
	r.collector.WaitForOutput("The pipeline refused traces")
	r.log.rotate()
	r.grow(50)
	r.stop()
	r.start()
	r.collector.WaitForOutput("The pipeline refused traces")
	r.log.rotate()
	r.grow(50)
	r.kill()
	r.start()
	r.log.rotate()
	r.grow(50)
	r.sink.Up()
}

func (r *faultRun) killWhileCatchingUp() {
	r.kill()
	r.log.write(r.source.text(1000))
	arrived := len(r.sink.Result().Spans)
	r.start()
	r.collector.WaitUntil("the first new spans", func() bool { return len(r.sink.Result().Spans) > arrived })
	r.kill()
	r.start()
}

// largeBlock returns a block with one more step, which has a field of that size.
func (r *faultRun) largeBlock(size int) string {
	r.largeBlocks++
	lines := r.source.block()
	r.source.spans++
	step := fmt.Sprintf(`Trace[%d]: ---"large" text:%s 1ms (%s)`, r.source.number, strings.Repeat("x", size), r.source.now.Add(-time.Millisecond).Format("15:04:05.000"))
	return strings.Join(slices.Insert(lines, len(lines)-1, r.source.cri("F", step)), "")
}

// longEntries leaves a backlog behind entries that make the read buffer grow.
func (r *faultRun) longEntries() {
	r.kill()
	r.longLines++
	r.log.write(r.source.longLine(2_200_000), r.source.text(2500), r.largeBlock(900_000), r.source.text(500))
	r.start()
}

// manyFiles adds the logs of other pods during an outage.
func (r *faultRun) manyFiles() {
	r.outages++
	r.sink.Down()
	for i := range 25 {
		text := r.source.text(80)
		if i%5 == 0 {
			r.longLines++
			text += r.source.longLine(1_100_000) + r.largeBlock(300_000)
		}
		logtest.Write(r.t, r.pods, otherPodLog(len(r.otherLogs)), []byte(text))
		r.otherLogs = append(r.otherLogs, text)
	}
	r.collector.WaitForOutput("The pipeline refused traces")
	r.kill()
	r.start()
	r.sink.Up()
}
