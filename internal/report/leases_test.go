package report

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/problem"
)

func TestARenewalNearItsDeadlineGetsALine(t *testing.T) {
	const line = "By default a leader exits after 10 s"
	near, far := only(t, reportOf(t, logtest.Stalled(1, 3, 0, 6*time.Second)), problem.StorageStall), only(t, reportOf(t, logtest.Stalled(1, 3, 0, 3*time.Second)), problem.StorageStall)
	assert.Contains(t, near.text(), "took 6.0 s. "+line)
	assert.NotContains(t, far.text(), line)
}

func TestTwoProgramsCalledManagerAreTwoClients(t *testing.T) {
	second := strings.Replace(logtest.LeaseRead(2, time.Minute, time.Second, "b", "manager/v0.0.0"), "192.0.2.1", "192.0.2.2", 1)
	r := reportOf(t, logtest.LeaseRead(1, 0, 2*time.Second, "a", "manager/v0.0.0"), second)
	require.Len(t, r.Clients.Rows, 2)
	assert.Equal(t, []string{"manager (192.0.2.1)", "manager (192.0.2.2)"}, []string{r.Clients.Rows[0].Name, r.Clients.Rows[1].Name})
}
