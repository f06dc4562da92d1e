package incident

import (
	"cmp"
	"encoding/binary"
	"net/http"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/recent"
)

// This file takes the events that the catalog has matched.

const (
	// runLength is how long like events are gathered into one part, so that a storm takes little memory.
	runLength = time.Second
	// maxAnswers is how many failed requests are known when a second log tells of them.
	maxAnswers = 20_000
	// logsApart is how far apart two logs may stamp the end of one request.
	logsApart = 5 * time.Second
	// maxText is how much of a message or a name an incident keeps.
	maxText = 512
)

type signs struct {
	// runs holds the latest part of each key, until it is placed.
	runs    map[runKey]*group
	answers *recent.Map[uint64, *answer]
}

type runKey struct {
	groupKey
	instance string
}

// instanceOf keeps API servers and members apart. The many other programs of a cluster share their runs.
func instanceOf(server *model.Server) string {
	if problem.ProvidedBy(server) == 0 {
		return ""
	}
	return server.Instance
}

func newSigns() signs {
	return signs{runs: map[runKey]*group{}, answers: recent.New[uint64, *answer](maxAnswers)}
}

// answer is a request that failed, by the first log that told of it.
type answer struct {
	at     model.Instant
	source model.Source
	// class is the first digit of the status. Two logs may give a timeout different statuses.
	class    int
	isPaired bool
	member   *model.Member
}

// AddEvent takes an event. Take gives it back at once, with its Member if it counts for an incident.
func (t *Timeline) AddEvent(e *model.Event) {
	t.out.Events, t.outSize = append(t.out.Events, e), t.outSize+e.Size()
	at, p := e.At(), problem.Find(e.Problem)
	// A time in whole seconds does not tell a line that comes again from one that was logged again.
	key, isUnique := identity{binary.BigEndian.Uint64(e.UID[:]), xxhash.Sum64String(e.Server.Instance), at}, at%time.Second != 0
	if _, isRepeat := t.seen.Get(key); isRepeat {
		return
	}
	t.members.AddEvent(e)
	given, e := e, t.onOneClock(e)
	t.noteSign(e.Server, e.At())
	if e.Kind == model.RequestTimeout {
		t.lives.of(e.Server).logsTimeouts = true
	}
	switch {
	case p == nil || p.Calm == 0 || e.IsRepeat || t.signs.isSecondAnswer(e):
	case p.RepeatsTimeout && t.lives.of(e.Server).logsTimeouts:
	case p == problem.HostSlept && problem.SleepIn(e).End > 0:
		t.noteSuspension(e)
	case p.LengthField != "":
		t.addSlowSign(p, e)
	default:
		t.addSign(p, e)
	}
	t.followLife(p, e)
	given.Member = e.Member
	if isUnique && (p != nil || e.Kind != "") {
		t.seen.Add(key, struct{}{})
	}
}

func (t *Timeline) addSign(p *problem.Problem, e *model.Event) {
	subject, name := namesIn(p, e)
	key := keyOf(p, e.Server, subject)
	if p.Kind == problem.EtcdPeerFailure {
		subject = t.members.NameOfID(subject)
	}
	// What one host saw may have another cause than what another saw.
	at, id := e.At(), runKey{key, instanceOf(e.Server)}
	run := t.signs.runs[id]
	if run == nil || (at-run.Start).Abs() > runLength {
		run = newGroup(key, e.Server, model.Interval{Start: at, End: at})
		run.Example = kept(e.Summary)
		run.AddClue(clueOf(e, run.Interval))
		t.signs.runs[id] = run
		defer t.placeLater(p, at, func() {
			if t.signs.runs[id] == run {
				delete(t.signs.runs, id)
			}
			if p.IsAtEnd {
				t.moveToEnd(run)
			}
			t.placeRun(run)
		})
	}
	run.Interval, run.Count = run.Union(model.Interval{Start: at, End: at}), run.Count+1
	run.AddServer(e.Server)
	run.Subjects.Add(logtext.Shorten(subject, maxText), 1)
	run.Names.Add(logtext.Shorten(name, maxText), 1)
	run.ErrorTypes.Add(string(e.ErrorType), 1)
	e.Member = &model.Member{}
	e.Member.Join(run.Incident)
	if e.Kind == model.RequestFailure {
		run.Failed++
		if e.AuditID != "" {
			t.signs.answers.Add(xxhash.Sum64String(e.AuditID), &answer{at: at, source: e.Source, class: e.Request.Status / 100, member: e.Member})
		}
	}
}

func clueOf(e *model.Event, during model.Interval) model.Clue {
	return model.Clue{Server: e.Server, Interval: during, Text: kept(e.Summary), Position: model.Place{Path: e.LogFile, Line: e.LogLine}}
}

// namesIn returns the thing that an event blames, and the one that suffered.
func namesIn(p *problem.Problem, e *model.Event) (subject, name string) {
	switch r := e.Request; {
	case p.EndsProcess || e.Kind == model.ProcessStop:
		return e.Server.Program(), ""
	case r == nil:
		return cmp.Or(e.Subject, e.Webhook, e.AggregatedAPI), cmp.Or(e.LeaseName, strings.TrimSpace(e.Method+" "+e.Path))
	case p.Kind == problem.AggregatedAPIFailure:
		return r.Version + "." + r.Group, ""
	case r.Status == http.StatusTooManyRequests && p.Kind == problem.Throttling:
		return e.Subject, r.Client()
	case p.Kind == problem.WatchCacheFailure:
		return r.Resource, r.Client()
	default:
		return e.Subject, cmp.Or(r.Resource, r.Path)
	}
}

// isSecondAnswer reports whether another log has told of an event's failed request. Both then are one member.
func (s *signs) isSecondAnswer(e *model.Event) bool {
	if e.Kind != model.RequestFailure || e.AuditID == "" {
		return false
	}
	first, isKnown := s.answers.Get(xxhash.Sum64String(e.AuditID))
	if !isKnown || first.isPaired || first.source == e.Source || first.class != e.Request.Status/100 || (e.At()-first.at).Abs() >= logsApart {
		return false
	}
	first.isPaired, e.Member = true, first.member
	return true
}

// answerTo returns the member that stands for a request's failure, or nil.
func (s *signs) answerTo(trace *model.Trace) *model.Member {
	if trace.Request == nil || trace.AuditID == "" {
		return nil
	}
	if failed, isKnown := s.answers.Get(xxhash.Sum64String(trace.AuditID)); isKnown && (trace.Root().End-failed.at).Abs() < logsApart {
		return failed.member
	}
	return nil
}
