package sample

import (
	"cmp"
	"path"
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

// answerers maps each log to the server that it is about. That is another only for an audit log.
func (k *Sampler) answerers(servers []report.Server) map[string]string {
	names := map[string]string{}
	for i := range servers {
		names[servers[i].Name] = cmp.Or(servers[i].LogOf, servers[i].Name)
	}
	if audit, own, isPair := k.lonePair(servers); isPair {
		names[audit] = own
	}
	return names
}

// lonePair finds one audit log beside one log of an API server. Without blocks no request
// proves that they are of one server, but who chooses that server on the page means both.
func (k *Sampler) lonePair(servers []report.Server) (audit, own string, isPair bool) {
	isAudit := map[string]bool{}
	for _, request := range slices.Concat(k.fast.kept[:min(1, len(k.fast.kept))], k.notable.kept) {
		isAudit[k.report.NameOf(request.Server)] = request.Source == model.SourceAudit
	}
	logs := slices.DeleteFunc(slices.Clone(servers), func(s report.Server) bool { return s.Service != model.APIServer || k.servers[s.Name] == nil })
	if len(logs) != 2 || isAudit[logs[0].Name] == isAudit[logs[1].Name] {
		return "", "", false
	}
	if isAudit[logs[1].Name] {
		slices.Reverse(logs)
	}
	a, b := &logs[0], &logs[1]
	return a.Name, b.Name, b.Requests == 0 && path.Dir(a.Instance) == path.Dir(b.Instance) && !a.First.After(b.Last) && !b.First.After(a.Last) &&
		!model.AreApart(k.servers[a.Name].described, k.servers[b.Name].described)
}

// moveAnswers puts all that an audit log tells with the server that it is about.
func (t *Sample) moveAnswers() {
	move := func(name *string) { *name = t.Answerers[*name] }
	for _, trace := range slices.Concat(t.Requests, t.Operations) {
		move(&trace.Server)
	}
	for _, stall := range t.Stalls {
		move(&stall.Server)
	}
	for _, record := range t.Records {
		move(&record.Server)
	}
	for _, mark := range slices.Concat(t.Marks, t.Bands) {
		move(&mark.Server)
	}
	for _, grid := range t.Tables {
		for i := range grid.Rows {
			move(&grid.Rows[i].Server)
		}
	}
	subjects := slices.Concat(t.Findings, t.Incidents)
	for _, part := range t.Parts {
		subjects = append(subjects, part.Findings...)
	}
	for _, subject := range subjects {
		subject.Servers = slices.Clone(subject.Servers)
		for i := range subject.Servers {
			move(&subject.Servers[i])
		}
	}
}

// worksOf returns what each member of storage did that explains an incident.
func (k *Sampler) worksOf(i *model.Incident) (works []Work) {
	if i.Work == nil {
		return nil
	}
	add := func(server *model.Server, during model.Interval) {
		if name := k.report.NameOf(server); !slices.ContainsFunc(works, func(w Work) bool { return w.Server == name }) {
			works = append(works, Work{name, i.Work.Kind, k.report.TimeOf(during.Start), k.report.TimeOf(during.End)})
		}
	}
	add(i.Work.Server, i.Work.Interval)
	for _, clue := range i.Clues {
		if clue.Server.IsStorage() && clue.Ref != (model.Ref{}) {
			add(clue.Server, clue.Interval)
		}
	}
	return works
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
	var names []string
	for _, name := range i.Servers {
		names = append(names, answerers[name])
	}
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

func hostOf(server *model.Server) string {
	host := server.Host
	if inName := server.HostInFileName(); host == "" && inName != "" {
		host = "host " + inName
	}
	return logtext.Keep(host, logtext.MaxName)
}

func (k *Sampler) tracks(r *report.Report, answerers map[string]string) (tracks []*Track) {
	_, labels := r.Labels()
	byHost := map[string]*Track{}
	for i := range r.Servers {
		if name := r.Servers[i].Name; answerers[name] != name {
			continue
		}
		server := cmp.Or(k.servers[r.Servers[i].Name], &serverState{described: &model.Server{}}).described
		track := &Track{Name: labels[i], Depth: depthOfClient}
		switch host := hostOf(server); {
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
