package apiserverlogreceiver

import (
	"bytes"
	"encoding/json"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func TestAuditEvents(t *testing.T) {
	event := logtest.AuditEvent(`{"note":"` + logtest.BodyMark + `"}`)
	var indented bytes.Buffer
	require.NoError(t, json.Indent(&indented, []byte(event), "", "  "))
	for _, log := range []string{event, indented.String(), logtest.LargeAuditEvent(2 << 20)} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t)
			f.write("audit.log", log)
			f.start()
			logtest.RequireSameContent(t, logtest.Decode(t, event), f.after(settled))
		})
	}
}

func TestNoHintWhenAnAuditLogTellsOfRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.write("apiserver.log", string(logtest.Read(t, "captured/v1.31-silent/apiserver.log.gz")))
		f.write("audit.log", logtest.AuditEvent("{}"))
		f.start()
		f.after(time.Minute)
		assert.Zero(t, f.logged.FilterMessageSnippet("-v=2").Len())
	})
}

func TestMinDuration(t *testing.T) {
	options, err := load(t, map[string]any{"min_duration": "0s"}).decodingOptions()
	require.NoError(t, err)
	assert.Zero(t, options.MinDuration)
	assert.ErrorContains(t, load(t, map[string]any{"min_duration": "-1s"}).Validate(), "'min_duration'")
}
