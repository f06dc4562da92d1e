package describe

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

func incident(reason model.Reason, subjects ...string) *model.Incident {
	i := &model.Incident{
		Problem: model.ProblemID{Kind: problem.EtcdFailure, Reason: reason}, Servers: []*model.Server{{}}, Count: 1, Longest: 15 * time.Second,
	}
	for _, subject := range subjects {
		i.Subjects.Add(subject, 1)
	}
	return i
}

func TestEffectsThatGoOnDoNotSayThatTheQuorumIsStillLost(t *testing.T) {
	lost, calls := incident(model.ReasonQuorumLost, "etcd-1", "etcd-2"), incident("")
	calls.IsOngoing, calls.Harm = true, model.HarmCritical
	assert.Contains(t, new(Teller).Headline(lost, []*model.Incident{calls}), "Trouble that began with it was still going on when the logs end.")
	lost.IsOngoing = true
	assert.Contains(t, new(Teller).Headline(lost, []*model.Incident{calls}), "It was still going on when the logs end.")
}

func TestAMemberIsNotToldOfAgainByItsAddress(t *testing.T) {
	lost := incident(model.ReasonQuorumLost, "etcd-1", "etcd-2")
	lost.IsOfMembers = true
	step := new(Teller).Step(lost, []*model.Incident{incident(model.ReasonMemberDown, "192.0.2.1:2379")})
	assert.Equal(t, "etcd lost its quorum for 15.0 s: etcd-1 and etcd-2 were down.", step)
}
