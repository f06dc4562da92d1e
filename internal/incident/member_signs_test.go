package incident_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/describe"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/members"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

func member(number int) *memberLog { return (&memberLog{number: number}).joins(3) }

func (l *memberLog) loses(second, peer int, err string) {
	l.line(second, "warn", "peer became inactive (message send to peer failed)", fmt.Sprintf(`,"peer-id":"%x","error":%q`, memberID(peer), err))
}

func (l *memberLog) changesLeader(second, from, to int) {
	l.line(second, "info", fmt.Sprintf("raft.node: %x lost leader %x at term 5", memberID(l.number), memberID(from)), "")
	l.line(second, "info", fmt.Sprintf("raft.node: %x elected leader %x at term 5", memberID(l.number), memberID(to)), "")
}

// clusterOf reads the logs of members in the order of their times.
func clusterOf(t *testing.T, logs ...*memberLog) *members.Cluster {
	t.Helper()
	var events []*model.Event
	for _, log := range logs {
		events = append(events, decodeFile(t, fmt.Sprintf("etcd-%d.log", log.number), log.String()).Events...)
	}
	slices.SortStableFunc(events, func(a, b *model.Event) int { return a.Time.Compare(b.Time) })
	cluster := &members.Cluster{}
	for _, e := range events {
		cluster.AddEvent(e)
	}
	cluster.SetClocks(0)
	return cluster
}

func TestTheDeathAndReturnOfAMemberShowAClockThatIsOff(t *testing.T) {
	one, two, three := &memberLog{number: 1}, &memberLog{number: 2}, &memberLog{number: 3}
	meets := func(l *memberLog, second, peer int) {
		l.line(second, "info", "peer became active", fmt.Sprintf(`,"local-member-id":"%x","peer-id":"%x"`, memberID(l.number), memberID(peer)))
	}
	one.loses(100, 2, "unexpected EOF")
	three.loses(95, 2, "unexpected EOF")
	assert.Empty(t, clusterOf(t, one, three).Skews(), "one measurement is not believed")
	meets(one, 110, 2)
	meets(two, 110, 1)
	meets(two, 110, 3)
	meets(three, 105, 2)
	assert.Equal(t, []model.Skew{{Name: "etcd-3", Ahead: -5 * time.Second}}, clusterOf(t, one, two, three).Skews())
}

func TestAVoterTellsAHandOverFromTheLossOfItsLeader(t *testing.T) {
	at := model.InstantOf(logtest.At(100_000))
	for name, c := range map[string]struct {
		lostAt int
		err    string
		want   bool
	}{
		"closed after the vote":    {100, "unexpected EOF", true},
		"forgotten after the vote": {100, "peer a000000000000002 failed to find local node a000000000000001", true},
		"killed before the vote":   {98, "unexpected EOF", false},
		"cut off":                  {100, timedOut, false},
		"frozen, and killed later": {104, "unexpected EOF", false},
	} {
		voter := member(1)
		voter.changesLeader(100, 2, 3)
		voter.loses(c.lostAt, 2, c.err)
		assert.Equal(t, c.want, clusterOf(t, voter).WasHandedOver(model.Interval{Start: at, End: at}), name)
	}
}

func TestALostQuorumLastsWhileTheMemberCampaigns(t *testing.T) {
	log := member(1)
	log.line(100, "warn", fmt.Sprintf("%x stepped down to follower since quorum is not active", memberID(1)), "")
	log.misses(101, 121, "", false)
	assert.Contains(t, faultsIn(replay(t, "etcd-1.log", log.String())), "critical etcd_peer_failure/no_leader [] 0s true")
	log.changesLeader(122, 1, 2)
	assert.NotContains(t, strings.Join(faultsIn(replay(t, "etcd-1.log", log.String())), "\n"), "no_leader [] 0s true")
}

func TestAHeartbeatThatIsLateBySecondsIsAWarning(t *testing.T) {
	for late, want := range map[string]model.Harm{"40ms": model.HarmNote, "13.3s": model.HarmWarning} {
		log := member(1)
		log.line(100, "warn", "leader failed to send out heartbeat on time; took too long", `,"exceeded-duration":"`+late+`"`)
		out := replay(t, "etcd-1.log", log.String())
		require.Len(t, out.Closed, 1)
		assert.Equal(t, want, out.Closed[0].Harm, late)
	}
}

// partOfRun diagnoses some logs of a run of three hosts, with one folder for each host.
func partOfRun(t *testing.T, run string, names ...string) *model.Batch {
	t.Helper()
	var files []string
	for _, name := range names {
		program, host, _ := strings.Cut(name, "-")
		found := logtest.Names(t, "clusters/"+run+"/logs/"+name+".*")
		require.Len(t, found, 1)
		files = append(files, "cp"+host+"/"+program+".log", string(logtest.Read(t, found[0])))
	}
	return replay(t, files...)
}

func TestAClientIsNotBlamedForAKilledLeader(t *testing.T) {
	out := partOfRun(t, "ha-faults", "apiserver-1", "audit-1", "apiserver-3", "audit-3")
	require.True(t, slices.ContainsFunc(out.Closed, func(i *model.Incident) bool { return i.Problem.Kind == problem.HeavyClient }))
	for _, i := range out.Closed {
		assert.NotEqual(t, model.ReasonLoad, i.Problem.Reason)
		if i.Problem.Kind == problem.EtcdFailure {
			assert.NotEqual(t, problem.HeavyClient, i.Root().Problem.Kind)
		}
	}
}

func TestTheRestartThatEndsAnOutageIsNotItsCause(t *testing.T) {
	out := partOfRun(t, "ha-faults", "etcd-1", "etcd-2", "apiserver-1", "audit-1")
	require.NotEmpty(t, blamed(out))
	for _, i := range out.Closed {
		if i.Problem.Kind == problem.StorageStall {
			assert.NotEqual(t, problem.Restart, i.Root().Problem.Kind)
		}
	}
}

func TestEachRestartIsToldOnceAndWithItsHost(t *testing.T) {
	of := func(p *problem.Problem, program string) *model.Incident {
		return &model.Incident{Problem: p.ID(), Count: 1, Servers: []*model.Server{{Service: program, Instance: "cp2/" + program + ".log"}}}
	}
	lost := of(problem.Find(model.ProblemID{Kind: problem.LeaderElectionLost}), model.Scheduler)
	effects := []*model.Incident{of(problem.RestartUnannounced, model.Etcd), of(problem.RestartAfterExit, model.Scheduler)}
	teller := describe.Teller{Logs: describe.Logs{Missing: []string{"cp1"}}}
	assert.Equal(t, "kube-scheduler lost the leader election and restarted; etcd@cp2 restarted.", teller.Step(lost, effects))
}
