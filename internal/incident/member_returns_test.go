package incident_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func (l *memberLog) regains(second, peer int) *memberLog {
	l.line(second, "info", "peer became active", fmt.Sprintf(`,"peer-id":"%x"`, memberID(peer)))
	return l
}

// compacts prints a line that says nothing of the peers.
func (l *memberLog) compacts(second int) *memberLog {
	l.line(second, "warn", "apply request took too long", `,"took":"110ms","request":"compaction:<revision:7 > "`)
	return l
}

func TestAMemberIsDownOnlyUntilItIsBack(t *testing.T) {
	down := func(l *memberLog, from, to int) *memberLog {
		l.loses(from, 2, "unexpected EOF")
		return l.misses(from+1, to-1, refused, true, 2).regains(to, 2)
	}
	for name, log := range map[string]*memberLog{
		"a probe from before its return is logged after it": down(member(1), 100, 115).misses(116, 116, refused, true, 2).compacts(125),
		"it was slow to answer half a minute before":        down(member(1).misses(70, 70, timedOut, true, 2), 100, 115).compacts(125),
	} {
		assert.Contains(t, faultsIn(replay(t, "etcd-1.log", log.String())), "warning etcd_failure/member_down [cp2] 15s false", name)
	}
}

func TestADeathIsNoPartOfThePlannedRestartBeforeIt(t *testing.T) {
	witness := member(2)
	witness.raft(100, fmt.Sprintf("[term 4] received MsgTimeoutNow from %x and starts an election to get leadership.", memberID(3)))
	witness.loses(100, 3, "unexpected EOF")
	witness.misses(101, 101, refused, true, 3).regains(103, 3).loses(140, 3, "unexpected EOF")
	witness.misses(145, 170, refused, true, 3)
	assert.ElementsMatch(t, []string{"note etcd_failure/member_down [cp3] 3s false", "warning etcd_failure/member_down [cp3] 30s true"},
		faultsIn(replay(t, "etcd-2.log", witness.String())))
}
