package problem

import "github.com/klogtrace/klogtrace/internal/model"

// IsMemberStillAway reports whether an incident is about members of etcd that are down or cut off when the logs end.
func IsMemberStillAway(i *model.Incident) bool {
	return i.IsOngoing && i.IsOfMembers && i.Problem.Kind == EtcdFailure
}
