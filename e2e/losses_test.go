package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
)

// The configuration is the DaemonSet's, with no change but its folders and ports.
func TestAFullDiskAnExpiredTokenAndADamagedCheckpointLoseNothing(t *testing.T) {
	pods := t.TempDir()
	r := &faultRun{t: t, pods: pods, source: newSyntheticLog(1), log: newKubeletLog(t, pods), sink: harness.NewSink(t)}
	r.config, r.env = nodeConfig(t, harness.LoadConfig(t, daemonSetConfig), podLogPattern(pods), r.sink)
	r.start()
	for _, fault := range []func(){r.expiredToken, r.fullDiskInAnOutage, r.killOnAFullDisk, r.startOnAFullDisk, r.damagedCheckpoints} {
		r.log.write(r.source.text(50))
		r.catchUp()
		fault()
		r.catchUp()
	}
	clean := r.cleanRun()
	harness.Poll(harness.Patience, func() bool { return len(compare(clean, r.sink.Result(), nil).missing) == 0 })
	r.stop()
	v := compare(clean, r.sink.Result(), nil)
	require.Empty(t, v.missing[:min(10, len(v.missing))], "missing")
	require.Empty(t, v.invented[:min(10, len(v.invented))], "invented or changed")
}

// writeUntilRefused returns when new text has been refused several times.
func (r *faultRun) writeUntilRefused() {
	refused := func() int {
		metrics := harness.Scrape(r.collector.TelemetryURL)
		return metrics.Sum("otelcol_receiver_refused_spans") + metrics.Sum("otelcol_receiver_refused_log_records")
	}
	for range 3 {
		before := refused()
		r.log.write(r.source.text(100))
		r.collector.WaitUntil("a refusal", func() bool { return refused() > before })
	}
}

func (r *faultRun) expiredToken() {
	r.sink.TokenExpired.Store(true)
	r.writeUntilRefused()
	r.collector.WaitForOutput("reading waits")
	r.collector.WaitForOutput("the token has expired")
	r.sink.TokenExpired.Store(false)
}

func (r *faultRun) fullDiskInAnOutage() {
	defer r.collector.FillDisk()()
	r.sink.Down()
	r.writeUntilRefused()
	r.sink.Up()
	r.catchUp()
}

func (r *faultRun) killOnAFullDisk() {
	r.collector.FillDisk()
	r.sink.Down()
	r.writeUntilRefused()
	r.kill()
	r.sink.Up()
	r.start()
}

// onAFullDisk returns a program that runs the collector, and lets it write no file.
func onAFullDisk(t *testing.T) string {
	t.Helper()
	launcher := filepath.Join(t.TempDir(), "on-a-full-disk")
	// Its output goes to a file too, so cat writes that.
	script := fmt.Sprintf("#!/bin/bash\nexec > >(cat) 2>&1\nulimit -S -f 0\nexec '%s' \"$@\"\n", harness.Program(t, "otelcol-klogtrace"))
	require.NoError(t, os.WriteFile(launcher, []byte(script), 0o700)) //nolint:gosec // It is a program.
	return launcher
}

func (r *faultRun) startOnAFullDisk() {
	r.stop()
	r.log.write(r.source.text(20))
	r.collector = harness.StartDistribution(r.t, onAFullDisk(r.t), r.config, r.env)
	r.collector.WaitForOutput("Cannot save the checkpoint")
	r.catchUp()
	free := r.collector.FillDisk()
	free()
}

func (r *faultRun) damagedCheckpoints() {
	const page = 4096
	path := filepath.Join(r.env["STATE_DIR"], "receiver_apiserver_log_")
	for _, damage := range []func([]byte) []byte{
		func([]byte) []byte { return nil },
		func(whole []byte) []byte { return whole[:2*page] },
		func(whole []byte) []byte { return make([]byte, len(whole)) },
		func(whole []byte) []byte { return append(whole[:2*page], make([]byte, len(whole)-2*page)...) },
	} {
		r.stop()
		whole, err := os.ReadFile(path)
		require.NoError(r.t, err)
		damaged := damage(whole)
		require.NoError(r.t, os.WriteFile(path, damaged, 0o600))
		r.log.write(r.source.text(20))
		r.start()
		r.collector.WaitForOutput("The checkpoint is damaged")
		r.catchUp()
		aside, err := os.ReadFile(path + ".damaged")
		require.NoError(r.t, err)
		require.Len(r.t, aside, len(damaged))
	}
}
