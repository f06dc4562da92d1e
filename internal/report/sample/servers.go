package sample

import (
	"cmp"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/report"
)

// This file says what belongs to each server, and where on the page that stands.

// Part is what a page shows in place of the verdict and the findings while one server is chosen.
type Part struct {
	Server  string `json:"server"`
	Verdict string `json:"verdict"`
	// Findings have the IDs of those of the whole report.
	Findings []*Subject `json:"findings,omitempty"`
}

// Track is a row of the page's overview: a member of storage, or a host with its other programs.
type Track struct {
	Name    string   `json:"name"`
	Servers []string `json:"servers"`
	// Depth is lower for what others depend on.
	Depth int `json:"depth"`
}

// The depths of a Track.
const (
	depthOfStorage = iota
	depthOfAPIServer
	depthOfClient
)

// Work is the work of storage that explains an incident. It may be another server's.
type Work struct {
	Server string            `json:"server"`
	Kind   model.StorageWork `json:"kind"`
	First  time.Time         `json:"first"`
	Last   time.Time         `json:"last"`
}

// answerersIn maps each log to the server that it is about. That is another only for an audit log.
func answerersIn(servers []report.Server) map[string]string {
	names := map[string]string{}
	for i := range servers {
		names[servers[i].Name] = cmp.Or(servers[i].LogOf, servers[i].Name)
	}
	return names
}

func (k *Sampler) noteServer(server *model.Server) {
	if name := k.report.NameOf(server); k.servers[name] == nil {
		k.servers[name] = &serverState{described: server}
	}
}

type serverState struct {
	described *model.Server
	// sums has been given its events.
	sums incident.Findings
}

// witnessesOf returns the servers that an incident is about, and those whose lines show it.
func (k *Sampler) witnessesOf(i *report.Incident, answerers map[string]string) []string {
	names := slices.Clone(i.Servers)
	if work := i.Source.Work; work != nil {
		names = append(names, answerers[k.report.NameOf(work.Server)])
	}
	for _, clue := range i.Source.Clues {
		names = append(names, answerers[k.report.NameOf(clue.Server)])
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// parts returns nothing if there is no server to choose.
func (k *Sampler) parts(r *report.Report, answerers map[string]string) (parts []*Part) {
	incidents := map[string][]report.Incident{}
	for i := range r.Incidents {
		for _, name := range k.witnessesOf(&r.Incidents[i], answerers) {
			incidents[name] = append(incidents[name], r.Incidents[i])
		}
	}
	for i := range r.Servers {
		name := r.Servers[i].Name
		if len(r.Servers) == 1 || answerers[name] != name {
			continue
		}
		told := r.PartOf(incidents[name], &cmp.Or(k.servers[name], &serverState{}).sums)
		part := &Part{Server: name, Verdict: told.Verdict}
		for _, own := range told.Findings {
			index := slices.IndexFunc(r.Findings, func(f report.Finding) bool { return f.Problem() == own.Problem() })
			part.Findings = append(part.Findings, newSubject(&own.Trouble, findingID(index)))
		}
		parts = append(parts, part)
	}
	return parts
}

func (k *Sampler) tracks(r *report.Report) (tracks []*Track) {
	_, labels := r.Labels()
	byHost := map[string]*Track{}
	for i := range r.Servers {
		if r.Servers[i].LogOf != "" {
			continue
		}
		server := cmp.Or(k.servers[r.Servers[i].Name], &serverState{described: &model.Server{}}).described
		track := &Track{Name: labels[i], Depth: depthOfClient}
		switch host := logtext.Keep(server.Host, logtext.MaxName); {
		case server.IsStorage():
			track.Depth = depthOfStorage
		case byHost[host] != nil:
			track = byHost[host]
		case host != "":
			track.Name, byHost[host] = host, track
		}
		if server.Program() == model.APIServer {
			track.Depth = depthOfAPIServer
		}
		if track.Servers = append(track.Servers, r.Servers[i].Name); len(track.Servers) == 1 {
			tracks = append(tracks, track)
		}
	}
	return tracks
}
