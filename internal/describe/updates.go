package describe

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// ControlPlane is the service of every incident.
	ControlPlane = "control-plane"
	// maxChildren is how many effects an update holds. Each has an update of its own too.
	maxChildren = 32
	// maxLogs is how many logs of a cluster are remembered.
	maxLogs = 100
)

// Updates words the incidents of Timelines as they open and close. The zero value is ready.
type Updates struct {
	byCluster map[string]*clusterLogs
	// effects holds those that have closed, by the open incident that they follow from.
	effects map[*model.Incident][]*model.IncidentUpdate
}

// clusterLogs is what Logs is made of, as far as the logs have come.
type clusterLogs struct {
	storage                 map[model.ServerKey]model.Interval
	apiServers              map[model.ServerKey]bool
	hasKine, hasAllRequests bool
	// plane is that of the latest update.
	plane *model.Server
}

// Learn notes what a batch shows of the logs. It needs all that a Timeline gives, whatever a filter keeps.
func (u *Updates) Learn(batch *model.Batch) {
	for _, t := range batch.Traces {
		logs := u.see(t.Server, t.Root().Interval)
		if t.Request == nil {
			continue
		}
		logs.hasAllRequests = logs.hasAllRequests || t.Source != model.SourceBlock
		// An audit log may not yet be known as the second log of a server.
		if owner := t.Owner(); t.Source != model.SourceAudit && owner.Program() == model.APIServer && len(logs.apiServers) < maxLogs {
			logs.apiServers[owner.Key()] = true
		}
	}
	for _, e := range batch.Events {
		logs := u.see(e.Server, model.Interval{Start: e.At(), End: e.At()})
		logs.hasKine = logs.hasKine || ShowsKine(e)
	}
	for _, log := range batch.Coverage {
		if !log.First.IsZero() {
			u.see(log.Server, model.Interval{Start: model.InstantOf(log.First), End: model.InstantOf(log.Last)})
		}
	}
}

func (u *Updates) see(server *model.Server, during model.Interval) *clusterLogs {
	logs := u.logsOf(server.Cluster)
	logs.hasKine = logs.hasKine || server.Program() == model.Kine
	if server.Program() == model.Etcd && during.Start > 0 {
		if known, isKnown := logs.storage[server.Key()]; isKnown || len(logs.storage) < maxLogs {
			logs.storage[server.Key()] = cmp.Or(known, during).Union(during)
		}
	}
	return logs
}

func (u *Updates) logsOf(cluster string) *clusterLogs {
	if u.byCluster == nil {
		u.byCluster, u.effects = map[string]*clusterLogs{}, map[*model.Incident][]*model.IncidentUpdate{}
	}
	logs := u.byCluster[cluster]
	if logs == nil {
		logs = &clusterLogs{storage: map[model.ServerKey]model.Interval{}, apiServers: map[model.ServerKey]bool{}}
		u.byCluster[cluster] = logs
	}
	return logs
}

// Opened returns the update of an incident that has just opened.
func (u *Updates) Opened(i *model.Incident) *model.IncidentUpdate {
	logs := u.logsOf(i.Servers[0].Cluster)
	teller := Teller{Zone: time.UTC, Layout: time.TimeOnly, Logs: Logs{
		Storage: slices.Collect(maps.Values(logs.storage)), HasKine: logs.hasKine, HasAllRequests: logs.hasAllRequests, APIServers: len(logs.apiServers),
	}}
	update := &model.IncidentUpdate{
		ID: i.ID, ControlPlane: logs.controlPlaneOf(i.Servers), Problem: i.Problem, Harm: i.Harm, Count: i.Count,
		Interval: model.Interval{Start: cmp.Or(i.Start, i.End), End: i.End},
		Title:    teller.Title(i), Next: teller.Advice(i), Names: Names(i), Evidence: teller.Evidence(i),
	}
	if cause := i.Cause(); cause != nil {
		update.CausedBy = cause.ID
	}
	for _, server := range i.Servers {
		if name := Server(server); !slices.Contains(update.Servers, name) {
			update.Servers = append(update.Servers, name)
		}
	}
	return update
}

// Closed returns the update of an incident that has just closed. It must be called in order of closing.
func (u *Updates) Closed(i *model.Incident) *model.IncidentUpdate {
	update := u.Opened(i)
	update.IsClosed, update.IsOngoing, update.Slowest, update.Clues = true, i.IsOngoing, i.Slowest, i.Clues
	effects := u.effects[i]
	delete(u.effects, i)
	if i.MergedInto != nil {
		update.MergedInto = i.MergedInto.ID
		u.addEffects(i.MergedInto, effects)
		return update
	}
	if cause := i.Cause(); cause != nil {
		u.addEffects(cause, append([]*model.IncidentUpdate{new(*update)}, effects...))
	}
	update.Effects = effects
	return update
}

// addEffects keeps the gravest.
func (u *Updates) addEffects(cause *model.Incident, added []*model.IncidentUpdate) {
	all := slices.Concat(u.effects[cause], added)
	slices.SortStableFunc(all, func(a, b *model.IncidentUpdate) int { return cmp.Compare(b.Harm, a.Harm) })
	if len(all) > 0 {
		u.effects[cause] = all[:min(len(all), maxChildren)]
	}
}

// controlPlaneOf keeps what all servers have in common, such as the attribute that names their team.
func (l *clusterLogs) controlPlaneOf(servers []*model.Server) *model.Server {
	first := servers[0]
	plane := model.Server{Service: ControlPlane, Cluster: first.Cluster, Cloud: first.Cloud, Other: maps.Clone(first.Other)}
	plane.Cloud.Zone = ""
	for _, server := range servers[1:] {
		maps.DeleteFunc(plane.Other, func(key string, value any) bool { return !reflect.DeepEqual(value, server.Other[key]) })
	}
	// Updates with one server share their resource in a batch.
	if l.plane == nil || l.plane.Cloud != plane.Cloud || !reflect.DeepEqual(l.plane.Other, plane.Other) {
		l.plane = new(plane)
	}
	return l.plane
}
