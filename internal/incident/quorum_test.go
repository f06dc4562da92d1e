package incident_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/klogtrace/klogtrace/internal/describe"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

func (l *memberLog) leaderNews(second int, verb string, leader, term int) *memberLog {
	l.line(second, "info", fmt.Sprintf("raft.node: %x %s leader %x at term %d", memberID(l.number), verb, memberID(leader), term), "")
	return l
}

// follows prints that the member learns of a leader at the start of the log.
func follows(number, leader int) *memberLog {
	return member(number).leaderNews(1, "elected", leader, 4)
}

// campaigns prints that the member loses its leader, and finds none for some time.
func (l *memberLog) campaigns(from, to, leader int) *memberLog {
	return l.leaderNews(from, "lost", leader, 4).misses(from+1, to, "", false)
}

func (l *memberLog) restarts(second int) *memberLog {
	l.line(second, "info", "starting an etcd server", fmt.Sprintf(`,"name":"etcd-%d"`, l.number))
	return l
}

// lostQuorumsIn reads the logs of members beside some other files. One more log goes on for a while.
func lostQuorumsIn(t *testing.T, logs []*memberLog, others ...string) (faults []string) {
	t.Helper()
	others = append(others, "scheduler.log", "E"+logtest.At(300_000).Format("0102 15:04:05.000001")+" 1 scheduler.go:1] out of ink\n")
	for _, log := range logs {
		others = append(others, fmt.Sprintf("etcd-%d.log", log.number), log.String())
	}
	for _, fault := range faultsIn(replay(t, others...)) {
		if strings.Contains(fault, "quorum_lost") {
			faults = append(faults, fault)
		}
	}
	return faults
}

func TestFrozenMembersLoseTheQuorum(t *testing.T) {
	steppedDown := func() *memberLog { return follows(1, 1).campaigns(100, 120, 1).leaderNews(120, "elected", 2, 5) }
	votes := func(number, second int) *memberLog { return follows(number, 1).leaderNews(second, "elected", 2, 5) }
	orphan := func() *memberLog { return follows(1, 2).campaigns(100, 120, 2).leaderNews(120, "elected", 2, 4) }
	wakes := follows(2, 2)
	wakes.line(120, "warn", "leader failed to send out heartbeat on time; took too long", `,"exceeded-duration":"21s"`)
	syncs := follows(3, 1)
	syncs.line(119, "warn", "slow fdatasync", `,"took":"20s","expected-duration":"1s"`)
	lost := []string{"critical etcd_failure/quorum_lost [etcd-2 etcd-3] 20s false"}
	for name, c := range map[string]struct {
		logs []*memberLog
		want []string
	}{
		"both followers":               {[]*memberLog{steppedDown(), votes(2, 120), votes(3, 120)}, lost},
		"the same leader wins again":   {[]*memberLog{steppedDown(), votes(2, 120), follows(3, 1).compacts(120)}, lost},
		"the leader and a follower":    {[]*memberLog{orphan(), wakes, follows(3, 2).compacts(120)}, lost},
		"the leader is cut off":        {[]*memberLog{steppedDown(), votes(2, 99).compacts(121), votes(3, 99).compacts(121)}, nil},
		"a follower is cut off":        {[]*memberLog{orphan(), follows(2, 2).compacts(120), follows(3, 2).compacts(120)}, nil},
		"the other logs are cut short": {[]*memberLog{steppedDown(), follows(2, 1), follows(3, 1)}, nil},
		"one log is missing":           {[]*memberLog{steppedDown(), votes(2, 120)}, nil},
		"a disk hangs":                 {[]*memberLog{steppedDown(), votes(2, 120), syncs.leaderNews(120, "elected", 2, 5)}, nil},
	} {
		assert.Equal(t, c.want, lostQuorumsIn(t, c.logs), name)
	}
}

func TestMembersThatDieTogetherLoseTheQuorumUntilMostAreBack(t *testing.T) {
	klog := func(level string, second int, rest string) string {
		return level + logtest.At(1000*second).Format("0102 15:04:05.000001") + " 1 " + rest + "\n"
	}
	dial := func(second int) string {
		return klog("W", second, `logging.go:55] [core] grpc: addrConn.createTransport failed to connect to {Addr: "192.0.2.2:2379", }. `+
			`Err: connection error: desc = "transport: Error while dialing: dial tcp 192.0.2.2:2379: connect: connection refused"`)
	}
	logs := []*memberLog{follows(1, 1).restarts(110), follows(2, 1).restarts(130), follows(3, 1).restarts(130)}
	assert.Equal(t, []string{"critical etcd_failure/quorum_lost [etcd-1 etcd-2 etcd-3] 30s false"}, lostQuorumsIn(t, logs, "apiserver.log", dial(100)))
	assert.Empty(t, lostQuorumsIn(t, logs), "nothing shows since when")
	assert.Empty(t, lostQuorumsIn(t, logs, "apiserver.log", klog("I", 105, "server.go:150] Version: v1.33.4")+dial(106)), "after a reboot")
	logs[2] = follows(3, 1).compacts(120)
	assert.Empty(t, lostQuorumsIn(t, logs, "apiserver.log", dial(100)), "one ran, and missed nobody")
}

func TestALeaderThatHungIsNamed(t *testing.T) {
	voter := follows(1, 2)
	voter.changesLeader(100, 2, 3)
	election := model.Interval{Start: model.InstantOf(logtest.At(99_000)), End: model.InstantOf(logtest.At(101_000))}
	for name, c := range map[string]struct {
		old  *memberLog
		want string
	}{
		"frozen":              {follows(2, 2).leaderNews(112, "elected", 3, 5), "etcd-2"},
		"voted out":           {follows(2, 2).leaderNews(100, "elected", 3, 5), ""},
		"cut off":             {follows(2, 2).campaigns(101, 112, 2).leaderNews(112, "elected", 3, 5), ""},
		"killed":              {follows(2, 2).restarts(112).leaderNews(112, "elected", 3, 5), ""},
		"by an unknown clock": {(&memberLog{number: 2}).compacts(50).leaderNews(105, "elected", 3, 5), ""},
	} {
		assert.Equal(t, c.want, clusterOf(t, voter, c.old).HungLeader(election), name)
	}
	stall := &model.Incident{Problem: model.ProblemID{Kind: problem.StorageStall, Reason: model.ReasonElection}, IsOfMembers: true}
	stall.Subjects.Add("etcd-2", 1)
	assert.Contains(t, (&describe.Teller{}).Step(stall, nil), "etcd elected a new leader while etcd-2 hung")
}
