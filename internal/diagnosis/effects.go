package diagnosis

import (
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

const (
	// renewDeadline is how long a leader goes on trying to renew its lease, by default.
	renewDeadline = 10 * time.Second
	// aftermath is how long effects outlast their cause: etcd's timeout for a request.
	aftermath = 7 * time.Second
	// warmUp is how long a new API server may refuse requests while it fills its caches.
	warmUp = 30 * time.Second
	// longestBackOff is how long the kubelet may wait before it starts a container again.
	longestBackOff = 5 * time.Minute
)

// outages are the kinds of trouble during which any request may fail or be slow.
var outages = []trouble.Kind{
	trouble.StorageFull, trouble.StorageStall, trouble.ServerPaused, trouble.StartFailure, trouble.EtcdFailure, trouble.HeavyClient, trouble.Restart,
}

// followsFrom lists, for each kind of trouble, those that it can be an effect of, the likeliest first.
var followsFrom = map[trouble.Kind][]trouble.Kind{
	trouble.StorageStall:       {trouble.HeavyClient},
	trouble.EtcdFailure:        {trouble.StorageStall, trouble.ServerPaused, trouble.StorageFull},
	trouble.LeaderElectionLost: outages,
	trouble.LeaseFailure:       slices.Concat([]trouble.Kind{trouble.WebhookFailedClosed}, outages, []trouble.Kind{trouble.LeaderElectionLost}),
	trouble.RequestTimeout:     outages,
	trouble.OtherTrouble:       {trouble.StorageStall, trouble.ServerPaused, trouble.EtcdFailure},
	trouble.WatchCacheFailure:  append([]trouble.Kind{trouble.EncryptionFailure, trouble.ConversionFailed}, outages...),
	trouble.ServerErrors:       append(slices.Clone(outages), trouble.EncryptionFailure, trouble.WebhookFailedClosed, trouble.ConversionFailed),
	trouble.Throttling:         {trouble.HeavyClient, trouble.StorageStall, trouble.ServerPaused, trouble.Restart},
	trouble.Restart:            {trouble.LeaderElectionLost, trouble.FatalError},
}

// usualAtStart are the kinds of trouble that a healthy API server shows while it starts.
var usualAtStart = []trouble.Kind{
	trouble.ServerErrors, trouble.Throttling, trouble.WatchCacheFailure, trouble.AggregatedAPIFailure, trouble.AuthenticationFailure,
}

// linkIncidents drops the incidents that only repeat another, and gives the rest their causes.
func linkIncidents(all []*model.Incident, apiServerStarts, storageStops []serverTime) []*model.Incident {
	byKind := map[trouble.Kind][]*model.Incident{}
	for _, incident := range all {
		byKind[incident.Kind] = append(byKind[incident.Kind], incident)
	}
	// A client that only piles up behind slow storage is its effect.
	byKind[trouble.HeavyClient] = slices.DeleteFunc(byKind[trouble.HeavyClient], func(client *model.Incident) bool {
		if slices.ContainsFunc(byKind[trouble.StorageStall], func(stall *model.Incident) bool {
			return isSameCluster(stall, client) && stall.Start < client.Start-time.Second && stall.End > client.Start
		}) {
			client.Count = 0
		}
		return isMergedAway(client)
	})
	all = slices.DeleteFunc(all, func(incident *model.Incident) bool { return isMergedAway(incident) || foldIntoCause(incident, byKind) })
	for _, incident := range all {
		incident.Because = causeOf(incident, byKind)
		if slices.Contains(usualAtStart, incident.Kind) {
			// The audit log of a start can begin a little before the line that announces it.
			start := latestBefore(apiServerStarts, incident, incident.Start+time.Second)
			incident.IsAtStart = start > 0 && incident.End-start <= warmUp && (incident.Because == nil || incident.Because.Kind == trouble.Restart)
		}
		if incident.Kind == trouble.EtcdFailure || incident.Kind == trouble.StorageStall {
			if stop := latestBefore(storageStops, incident, incident.Start+time.Second); incident.Start-stop <= aftermath {
				incident.StorageStopped = stop
			}
		}
	}
	return all
}

func isSameCluster(a, b *model.Incident) bool { return a.Servers[0].Cluster == b.Servers[0].Cluster }

// latestBefore returns the latest of some times in an incident's cluster that is not after limit, or 0.
func latestBefore(times []serverTime, incident *model.Incident, limit model.Instant) (latest model.Instant) {
	for _, t := range times {
		if t.at <= limit && t.server.Cluster == incident.Servers[0].Cluster {
			latest = max(latest, t.at)
		}
	}
	return latest
}

// foldIntoCause reports whether an incident is only the slowness that another
// one tells of. A pause takes over the count of the requests that it held up.
func foldIntoCause(incident *model.Incident, byKind map[trouble.Kind][]*model.Incident) bool {
	if incident.Kind != trouble.SlowRequests && incident.Kind != trouble.SlowStorage {
		return false
	}
	// A server that lacks CPU is slow at anything, but a stall does not slow a webhook.
	causes := []trouble.Kind{trouble.ServerPaused, trouble.HeavyClient}
	switch incident.Cause {
	case "", model.CauseStorage, model.CauseQueue, model.CauseUnknown:
		causes = append(causes, trouble.StorageStall)
	}
	var covered time.Duration
	var largest *model.Incident
	for _, kind := range causes {
		for _, cause := range byKind[kind] {
			overlap := incident.Overlap(model.Interval{Start: cause.Start - time.Second, End: cause.End + time.Second})
			if overlap < 0 || !isSameCluster(cause, incident) {
				continue
			}
			covered += overlap
			if largest == nil || incident.Overlap(cause.Interval) > incident.Overlap(largest.Interval) {
				largest = cause
			}
		}
	}
	if largest == nil || covered < incident.Length()/2 {
		return false
	}
	if incident.Kind == trouble.SlowRequests && largest.Kind != trouble.StorageStall {
		largest.Requests += incident.Count
	}
	if incident.Kind == trouble.SlowStorage {
		largest.SlowInStorage += incident.Count
	}
	return true
}

// causeOf returns the incident that one follows from, or nil.
func causeOf(effect *model.Incident, byKind map[trouble.Kind][]*model.Incident) *model.Incident {
	for _, kind := range followsFrom[effect.Kind] {
		for _, cause := range slices.Backward(byKind[kind]) {
			if isSameCluster(cause, effect) && explains(cause, effect) {
				return cause
			}
		}
	}
	return nil
}

// explains reports whether the times and the evidence of two incidents fit cause and effect.
func explains(cause, effect *model.Incident) bool {
	during := cause.Interval
	switch {
	case cause.Kind == trouble.Restart && cause.Names[model.APIServer] == 0:
		return false
	case cause.Kind == trouble.Restart:
		// The server was down before it started, and is not ready at once.
		during = model.Interval{Start: cause.Start - renewDeadline, End: cause.End + time.Second}
	case cause.Kind == trouble.LeaderElectionLost && effect.Kind == trouble.LeaseFailure:
		// The failed renewals are part of the loss.
		return effect.Overlap(model.Interval{Start: cause.Start - renewDeadline, End: cause.End}) >= 0 && cause.Servers[0].Key() == effect.Servers[0].Key()
	case cause.Kind == trouble.EtcdFailure && cause.ErrorTypes[string(model.ErrTooLarge)] == cause.Count:
		return effect.Kind == trouble.ServerErrors && effect.ErrorTypes[string(model.ErrTooLarge)] > 0
	}
	switch effect.Kind {
	case trouble.StorageStall:
		return effect.Client != nil && effect.Overlap(during) > 0
	case trouble.Restart:
		since := effect.Start - cause.End
		return since >= 0 && since <= longestBackOff && cause.Servers[0].Key() == effect.Servers[0].Key()
	case trouble.LeaderElectionLost:
		// A short outage cannot have used up the deadline.
		return during.Overlap(model.Interval{Start: effect.Start - renewDeadline, End: effect.Start}) >= renewDeadline*2/3
	}
	return effect.Start >= during.Start-time.Second && effect.Start <= during.End+aftermath && effect.End <= during.End+2*aftermath
}
