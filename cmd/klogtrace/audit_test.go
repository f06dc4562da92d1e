package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func TestTheHintNamesTheAuditLogUnlessItWasGiven(t *testing.T) {
	silent, audit := logtest.Path(t, "captured/v1.31-silent/apiserver.log.gz"), logtest.Path(t, "cases/audit-events.log")
	assert.Contains(t, runConvert(t, silent).stderr, "its audit log tells of slow requests too")
	assert.NotContains(t, runConvert(t, silent, audit).stderr, "no Trace block found")
}

func TestMinDurationFlag(t *testing.T) {
	audit := logtest.Path(t, "cases/audit-events.log")
	assert.Contains(t, runConvert(t, "--min-duration=10s", audit).stderr, "3 requests in audit events or request lines, 1 span,")
	assert.Contains(t, runConvert(t, "--min-duration=-1s", audit).stderr, "--min-duration must not be negative")
}
