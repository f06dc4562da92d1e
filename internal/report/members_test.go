package report

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func TestTheVerdictNamesAMemberThatIsStillDownAfterAnOutageThatIsOver(t *testing.T) {
	var lines []string
	line := func(second int, level, message, pairs string) {
		lines = append(lines, fmt.Sprintf(`{"level":%q,"ts":%q,"caller":"etcdserver/server.go:1","msg":%q%s}`+"\n",
			level, logtest.At(1000*second).Format("2006-01-02T15:04:05.000001Z"), message, pairs))
	}
	const base = uint64(0xa000_0000_0000_0000)
	reaches := func(second int, peers ...uint64) {
		for _, peer := range peers {
			line(second, "info", "peer became active", fmt.Sprintf(`,"peer-id":"%x"`, base+peer))
		}
	}
	misses := func(from, to int, peers ...uint64) {
		for second := from; second <= to; second += 5 {
			for _, peer := range peers {
				line(second, "warn", "failed to reach the peer URL",
					fmt.Sprintf(`,"address":"https://cp%d:2380/version","remote-member-id":"%x","error":"connect: connection refused"`, peer, base+peer))
			}
		}
	}
	line(0, "info", fmt.Sprintf("%x switched to configuration voters=(%d %d %d)", base+1, base+1, base+2, base+3), "")
	reaches(0, 2, 3)
	misses(100, 130, 2, 3)
	reaches(131, 2, 3)
	misses(600, 900, 2)
	reaches(901, 2)
	misses(1500, 1520, 3)

	verdict := reportOf(t, lines...).Verdict
	assert.Contains(t, verdict, "etcd lost its quorum for 31.0 s")
	assert.Contains(t, verdict, "It was over when the logs end. Also, etcd member cp3 was down for 20.0 s, until the logs end.")
}
