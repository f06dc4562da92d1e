package report

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func TestAFloodOfStallsLeavesRoomForTheStepOfTheVerdict(t *testing.T) {
	const stalls = maxSteps + 10
	var log []string
	for i := range stalls {
		log = append(log, logtest.Stalled(1+10*i, 4, time.Duration(i)*time.Minute, 6*second+time.Duration(i)*time.Millisecond))
	}
	r := reportOf(t, append(log, logtest.Entry("F", 2*time.Hour, "server.go:1] the end"))...)
	require.Len(t, r.Chronology, maxSteps)
	assert.Equal(t, stalls+1, r.Steps)
	assert.Contains(t, r.Verdict, "ended on an error")
	assert.Contains(t, r.Chronology[r.StepsByWeight()[0]].Text, "ended on an error")
	assert.Equal(t, logtest.Noon.Add(11*time.Minute), r.Chronology[0].Time, "the eleven shortest stalls are left out")
}
