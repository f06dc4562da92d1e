package incident

import (
	"slices"

	"github.com/klogtrace/klogtrace/internal/members"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

// lastingKey is equal for events of which a later one can stand in for an earlier one.
type lastingKey struct {
	server model.ServerKey
	kind   model.EventKind
	isExit bool
	topic  members.LastingTopic
}

// Lasting returns those of some events that a Timeline still goes by hours later: the latest
// starts and ends, who the members of etcd are, and which servers there are. It keeps their order.
// If they take more than about maxSize bytes, the earliest are left out.
func Lasting(events []*model.Event, maxSize int) (lasting []*model.Event) {
	counts := map[lastingKey]int{}
	for _, e := range slices.Backward(events) {
		key, wanted := lastingKeyOf(e)
		if counts[key] < wanted && e.Size() <= maxSize {
			counts[key]++
			lasting, maxSize = append(lasting, e), maxSize-e.Size()
		}
	}
	slices.Reverse(lasting)
	return lasting
}

// lastingKeyOf also returns how many of the latest events with that key are needed.
func lastingKeyOf(e *model.Event) (key lastingKey, wanted int) {
	key = lastingKey{server: e.Server.Key(), topic: members.LastingTopicOf(e)}
	switch p := problem.Find(e.Problem); {
	case e.At() == 0 || e.Server.Role() == model.RoleOther:
		return key, 0
	case e.Kind == model.ProcessStart, e.Kind == model.ProcessServing, e.Kind == model.ProcessStop, p != nil && p.EndsProcess:
		key.kind, key.isExit = e.Kind, p != nil && p.EndsProcess
		return key, loopStarts + 1
	case e.Kind == model.RequestTimeout:
		key.kind = e.Kind
	case e.Server.Role() != model.RoleControlPlane:
		return key, 0
	}
	return key, 1
}
