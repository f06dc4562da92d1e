package incident

import (
	"encoding/hex"
	"maps"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/members"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

// This file says how an open incident is stored. Later releases must read it, so no JSON name may change.
// Times are nanoseconds since 1970, IDs are in hex, and a server is a place in a list that is stored beside it.

// Stored is an open incident, without what follows from the other incidents and from the programs' lives.
type Stored struct {
	ID          string            `json:"id"`
	Kind        model.ProblemKind `json:"kind"`
	Reason      model.Reason      `json:"reason,omitempty"`
	During      storedInterval    `json:"during"`
	Servers     []int             `json:"servers"`
	IsAnnounced bool              `json:"announced,omitempty"`
	// CausedBy is a place among the stored incidents. One that IsClosed is there only as a cause.
	CausedBy *int `json:"caused_by,omitempty"`
	IsClosed bool `json:"closed,omitempty"`

	// These keep it apart from other incidents of its problem.
	Subject    string    `json:"subject,omitempty"`
	Server     [5]string `json:"server,omitzero"`
	Host       string    `json:"host,omitempty"`
	IsEvidence bool      `json:"evidence,omitempty"`

	Count         int           `json:"count"`
	Requests      int           `json:"requests,omitempty"`
	Failed        int           `json:"failed,omitempty"`
	SlowInStorage int           `json:"slow_in_storage,omitempty"`
	Total         time.Duration `json:"total,omitempty"`
	Longest       time.Duration `json:"longest,omitempty"`
	LongestTrace  string        `json:"longest_trace,omitempty"`
	LongestGap    time.Duration `json:"longest_gap,omitempty"`
	Touched       model.Instant `json:"touched"`
	EffectHarm    string        `json:"effect_harm"`
	Lease         string        `json:"lease,omitempty"`
	Renewal       time.Duration `json:"renewal,omitempty"`
	Example       string        `json:"example,omitempty"`

	// Flags and Counts go by the names in flagsOf and countsOf.
	Flags  []string                `json:"flags,omitempty"`
	Counts map[string]storedCounts `json:"counts,omitempty"`

	Slowest []storedClue  `json:"slowest,omitempty"`
	Clues   []storedClue  `json:"clues,omitempty"`
	Work    *storedWork   `json:"work,omitempty"`
	Client  *storedClient `json:"client,omitempty"`
	Fault   *storedFault  `json:"fault,omitempty"`
}

type storedInterval struct {
	Start model.Instant `json:"start"`
	End   model.Instant `json:"end"`
}

type storedCounts struct {
	ByName    map[string]int `json:"by_name"`
	IsPartial bool           `json:"partial,omitempty"`
}

type storedClue struct {
	Server int            `json:"server"`
	During storedInterval `json:"during"`
	Text   string         `json:"text"`
	Trace  string         `json:"trace"`
	Span   string         `json:"span"`
	Path   string         `json:"path,omitempty"`
}

type storedWork struct {
	Server int               `json:"server"`
	Kind   model.StorageWork `json:"kind"`
	During storedInterval    `json:"during"`
}

type storedClient struct {
	Server     int            `json:"server"`
	User       string         `json:"user"`
	Program    string         `json:"program"`
	During     storedInterval `json:"during"`
	Requests   int            `json:"requests"`
	WholeLists int            `json:"whole_lists"`
	Writes     int            `json:"writes"`
	Throttled  int            `json:"throttled"`
	Bystanders int            `json:"bystanders"`
	Share      float64        `json:"share"`
	IsOver     bool           `json:"over"`
}

type storedFault struct {
	Reason    model.Reason   `json:"reason"`
	During    storedInterval `json:"during"`
	Names     []string       `json:"names"`
	Logs      []int          `json:"logs"`
	Witness   int            `json:"witness"`
	IsPlanned bool           `json:"planned"`
	IsOpen    bool           `json:"open"`
}

func flagsOf(g *group) map[string]*bool {
	return map[string]*bool{
		"of_members": &g.IsOfMembers, "approximate": &g.IsApproximate, "frozen": &g.IsFrozen, "starved": &g.IsStarved,
		"failed_requests": &g.hasFailedRequests, "unlinked": &g.hasUnlinked, "asked_for": &g.wasAskedFor, "of_statuses": &g.isOfStatuses,
	}
}

func countsOf(g *group) map[string]*model.Counts {
	return map[string]*model.Counts{
		"subjects": &g.Subjects, "names": &g.Names, "error_types": &g.ErrorTypes,
		"slow_requests": &g.suspects.slowRequests, "late_heartbeats": &g.suspects.lateHeartbeats,
	}
}

// serverList holds the servers of all stored incidents of a Timeline.
type serverList []*model.Server

func (l *serverList) placeOf(server *model.Server) int {
	place := slices.IndexFunc(*l, func(s *model.Server) bool { return s.Key() == server.Key() })
	if place < 0 {
		place, *l = len(*l), append(*l, server)
	}
	return place
}

func (l *serverList) at(place int) *model.Server {
	if place < 0 || place >= len(*l) {
		return &model.Server{}
	}
	return (*l)[place]
}

func convert[From, To any](all []From, one func(From) To) (converted []To) {
	for _, from := range all {
		converted = append(converted, one(from))
	}
	return converted
}

func (l *serverList) store(g *group) Stored {
	own := g.key.server
	s := Stored{
		ID: g.ID.String(), Kind: g.Problem.Kind, Reason: g.Problem.Reason, During: storedInterval(g.Interval), IsAnnounced: g.isAnnounced,
		Subject: g.key.subject, Server: [...]string{own.Instance, own.Service, own.Cluster, own.Host, own.Detected}, Host: g.key.host, IsEvidence: g.key.isEvidence,
		Count: g.Count, Requests: g.Requests, Failed: g.Failed, SlowInStorage: g.SlowInStorage, Total: g.Total, Longest: g.Longest,
		LongestTrace: g.LongestTrace.String(), LongestGap: g.longestGap, Touched: g.touched, EffectHarm: g.effectHarm.String(),
		Lease: g.Renewal.Lease, Renewal: g.Renewal.Length, Example: g.Example, Counts: map[string]storedCounts{},
		Servers: convert(g.Servers, l.placeOf), Slowest: convert(g.Slowest, l.storeClue), Clues: convert(g.Clues, l.storeClue),
	}
	for name, isSet := range flagsOf(g) {
		if *isSet {
			s.Flags = append(s.Flags, name)
		}
	}
	for name, counts := range countsOf(g) {
		s.Counts[name] = storedCounts{map[string]int{}, counts.IsPartial}
		for _, counted := range counts.Sorted() {
			s.Counts[name].ByName[counted] = counts.Of(counted)
		}
	}
	if w := g.Work; w != nil {
		s.Work = &storedWork{l.placeOf(w.Server), w.Kind, storedInterval(w.Interval)}
	}
	if c := g.Client; c != nil {
		s.Client = &storedClient{
			l.placeOf(c.Server), c.User, c.Program, storedInterval(c.Interval), c.Requests, c.WholeLists, c.Writes, c.Throttled, c.Bystanders, c.Share, c.IsOver,
		}
	}
	if f := g.fault; f != nil {
		s.Fault = &storedFault{f.Reason, storedInterval(f.Interval), f.Names, convert(f.Logs, l.placeOf), l.placeOf(f.Witness), f.IsPlanned, f.IsOpen}
	}
	return s
}

func (l *serverList) storeClue(c model.Clue) storedClue {
	return storedClue{l.placeOf(c.Server), storedInterval(c.Interval), c.Text, c.Ref.Trace.String(), c.Ref.Span.String(), c.Position.Path}
}

// load returns a group without its cause, or nil if this release does not know its problem.
func (l *serverList) load(s *Stored) *group {
	p := problem.Find(model.ProblemID{Kind: s.Kind, Reason: s.Reason})
	if p == nil || len(s.Servers) == 0 {
		return nil
	}
	own := model.ServerKey{Instance: s.Server[0], Service: s.Server[1], Cluster: s.Server[2], Host: s.Server[3], Detected: s.Server[4]}
	g := &group{
		key:        groupKey{problem: p, subject: s.Subject, server: own, host: s.Host, isEvidence: s.IsEvidence},
		longestGap: s.LongestGap, touched: s.Touched, effectHarm: HarmNamed(s.EffectHarm), isAnnounced: s.IsAnnounced,
		Incident: &model.Incident{
			Problem: p.ID(), Interval: model.Interval(s.During), Count: s.Count, Requests: s.Requests, Failed: s.Failed, SlowInStorage: s.SlowInStorage,
			Total: s.Total, Longest: s.Longest, Renewal: model.Renewal{Lease: s.Lease, Length: s.Renewal}, Example: s.Example,
			Servers: convert(s.Servers, l.at), Slowest: convert(s.Slowest, l.loadClue), Clues: convert(s.Clues, l.loadClue),
		},
	}
	readID(g.ID[:], s.ID)
	readID(g.LongestTrace[:], s.LongestTrace)
	for name, isSet := range flagsOf(g) {
		*isSet = slices.Contains(s.Flags, name)
	}
	for name, counts := range countsOf(g) {
		for _, counted := range slices.Sorted(maps.Keys(s.Counts[name].ByName)) {
			counts.Add(counted, s.Counts[name].ByName[counted])
		}
		counts.IsPartial = s.Counts[name].IsPartial
	}
	if w := s.Work; w != nil {
		g.Work = &model.Work{Server: l.at(w.Server), Kind: w.Kind, Interval: model.Interval(w.During)}
	}
	if c := s.Client; c != nil {
		g.Client = &model.HeavyClient{
			Server: l.at(c.Server), User: c.User, Program: c.Program, Interval: model.Interval(c.During), Requests: c.Requests,
			WholeLists: c.WholeLists, Writes: c.Writes, Throttled: c.Throttled, Bystanders: c.Bystanders, Share: c.Share, IsOver: c.IsOver,
		}
	}
	if f := s.Fault; f != nil {
		g.fault = &members.Fault{
			Reason: f.Reason, Interval: model.Interval(f.During), Names: f.Names, Logs: convert(f.Logs, l.at), Witness: l.at(f.Witness), IsPlanned: f.IsPlanned, IsOpen: f.IsOpen,
		}
	}
	return g
}

func (l *serverList) loadClue(s storedClue) model.Clue {
	c := model.Clue{Server: l.at(s.Server), Interval: model.Interval(s.During), Text: s.Text, Position: model.Place{Path: s.Path}}
	readID(c.Ref.Trace[:], s.Trace)
	readID(c.Ref.Span[:], s.Span)
	return c
}

func readID(into []byte, text string) {
	id, _ := hex.DecodeString(text) // What is no ID gives none.
	copy(into, id)
}

// HarmNamed is the reverse of Harm.String.
func HarmNamed(name string) model.Harm {
	harm := model.HarmCritical
	for harm > model.HarmNote && harm.String() != name {
		harm--
	}
	return harm
}
