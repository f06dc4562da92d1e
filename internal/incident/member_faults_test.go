package incident_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

// memberLog prints the log of the member with that number.
type memberLog struct {
	number int
	strings.Builder
}

func memberID(number int) uint64 { return 0xa000_0000_0000_0000 + uint64(number) }

func (l *memberLog) line(second int, level, message, pairs string) {
	fmt.Fprintf(l, `{"level":%q,"ts":%q,"caller":"etcdserver/server.go:1","msg":%q%s}`+"\n",
		level, logtest.At(1000*second).Format("2006-01-02T15:04:05.000001Z"), message, pairs)
}

func (l *memberLog) raft(second int, message string) {
	l.line(second, "info", fmt.Sprintf("%x %s", memberID(l.number), message), "")
}

// joins prints that the member belongs to a cluster of that size, and reaches all the others.
func (l *memberLog) joins(size int) *memberLog {
	var voters []string
	for n := 1; n <= size; n++ {
		voters = append(voters, fmt.Sprint(memberID(n)))
	}
	l.raft(0, "switched to configuration voters=("+strings.Join(voters, " ")+")")
	for n := 1; n <= size; n++ {
		if n != l.number {
			l.line(0, "info", "peer became active", fmt.Sprintf(`,"peer-id":"%x"`, memberID(n)))
		}
	}
	return l
}

// misses prints a failed probe of each peer every 5 s. A member without a leader campaigns too.
func (l *memberLog) misses(from, to int, err string, hasLeader bool, peers ...int) *memberLog {
	for second := from; second <= to; second += 5 {
		for _, peer := range peers {
			l.line(second, "warn", "failed to reach the peer URL", fmt.Sprintf(`,"address":"https://cp%d:2380/version","remote-member-id":"%x","error":%q`, peer, memberID(peer), err))
		}
		if !hasLeader {
			l.raft(second, "is starting a new election at term 4")
		}
	}
	return l
}

func faultsIn(out *model.Batch) (faults []string) {
	for _, i := range out.Closed {
		if i.CausedBy == nil {
			faults = append(faults, fmt.Sprint(i.Harm, " ", i.Problem, " ", i.Subjects.Sorted(), " ", i.Length().Round(1e9), " ", i.IsOngoing))
		}
	}
	return faults
}

const refused, timedOut = "dial tcp 192.0.2.2:2380: connect: connection refused", "dial tcp 192.0.2.2:2380: i/o timeout"

func TestWhatOneMembersLogProves(t *testing.T) {
	first := func(size int) *memberLog { return (&memberLog{number: 1}).joins(size) }
	newMember := first(3)
	newMember.raft(50, fmt.Sprintf("switched to configuration voters=(%d %d %d %d)", memberID(1), memberID(2), memberID(3), memberID(4)))
	for name, c := range map[string]struct {
		log  *memberLog
		want []string
	}{
		"one of three, for hours": {first(3).misses(100, 7300, refused, true, 2), []string{"warning etcd_failure/member_down [cp2] 2h0m0s true"}},
		"two of three":            {first(3).misses(100, 700, refused, false, 2, 3), []string{"critical etcd_failure/quorum_lost [cp2 cp3] 10m0s true"}},
		"two of five": {
			first(5).misses(100, 700, refused, true, 2, 3),
			[]string{"warning etcd_failure/member_down [cp2] 10m0s true", "warning etcd_failure/member_down [cp3] 10m0s true"},
		},
		"one that does not answer":   {first(3).misses(100, 700, timedOut, true, 2), []string{"warning etcd_peer_failure/unreachable [cp2] 10m0s true"}},
		"one that has not yet begun": {newMember.misses(55, 70, refused, true, 4), []string{"warning etcd_peer_failure/unreachable [cp4] 15s true"}},
	} {
		assert.ElementsMatch(t, c.want, faultsIn(replay(t, "etcd-1.log", c.log.String())), name)
	}
}

func TestAMemberThatHearsNobodyIsCutOffOnlyIfTheOthersRun(t *testing.T) {
	alone := (&memberLog{number: 1}).joins(3).misses(100, 130, timedOut, false, 2, 3).String()
	for _, fault := range faultsIn(replay(t, "etcd-1.log", alone)) {
		assert.Contains(t, fault, "etcd_peer_failure/")
	}
	other := (&memberLog{number: 2}).joins(3).misses(100, 130, timedOut, true, 1).String()
	assert.Equal(t, []string{"warning etcd_failure/partition [etcd-1] 30s true"}, faultsIn(replay(t, "etcd-1.log", alone, "etcd-2.log", other)))
}

// An API server that has all members' addresses dials the dead one again and again, and serves through the others.
func TestDialsToOneDeadMemberAreNoOutage(t *testing.T) {
	var dials string
	for second := 100; second <= 400; second += 20 {
		dials += "W" + logtest.At(1000*second).Format("0102 15:04:05.000001") + ` 1 logging.go:55] [core] grpc: addrConn.createTransport failed to connect to ` +
			`{Addr: "192.0.2.2:2379", }. Err: connection error: desc = "transport: Error while dialing: dial tcp 192.0.2.2:2379: connect: connection refused"` + "\n"
	}
	out := replay(t, "etcd-1.log", (&memberLog{number: 1}).joins(3).misses(100, 400, refused, true, 2).String(), "apiserver.log", dials)
	assert.Equal(t, []string{"warning etcd_failure/member_down [cp2] 5m0s true"}, faultsIn(out))
}

func TestOneMemberDownIsCriticalOnceTheRestHaveNoLeader(t *testing.T) {
	log := (&memberLog{number: 1}).joins(3).misses(100, 395, refused, true, 2).misses(400, 500, refused, false, 2)
	assert.Equal(t, []string{"critical etcd_failure/member_down [cp2] 6m40s true"}, faultsIn(replay(t, "etcd-1.log", log.String())))
}
