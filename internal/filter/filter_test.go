package filter

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/ids"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

func TestClockTimesFindTheirDay(t *testing.T) {
	berlin := time.FixedZone("", 3600)
	for _, c := range []struct {
		logStart, since, until string
		zone                   *time.Location
		want                   string
	}{
		{"10:00", "09:00", "", nil, "--since 2025-03-10T09:00:00Z"},
		{"01:00", "22:00", "", nil, "--since 2025-03-10T22:00:00Z"},
		{"23:50", "00:10", "", nil, "--since 2025-03-11T00:10:00Z"},
		{"23:00", "23:50", "00:10", nil, "--since 2025-03-10T23:50:00Z --until 2025-03-11T00:10:00Z"},
		{"00:05", "23:50", "00:10", nil, "--since 2025-03-09T23:50:00Z --until 2025-03-10T00:10:00Z"},
		{"14:00", "01:00", "23:00:30.5", nil, "--since 2025-03-10T01:00:00Z --until 2025-03-10T23:00:30.5Z"},
		{"10:00", "2025-03-12 08:00", "09:00", nil, "--since 2025-03-12T08:00:00Z --until 2025-03-12T09:00:00Z"},
		{"23:30", "00:40", "", berlin, "--since 2025-03-11T00:40:00+01:00"},
	} {
		start, err := time.Parse("2006-01-02 15:04", "2025-03-10 "+c.logStart)
		require.NoError(t, err)
		f, err := New(Flags{Since: c.since, Until: c.until}, c.zone)
		require.NoError(t, err)
		f.Apply(&model.Batch{Events: []*model.Event{{Time: start, Server: &model.Server{}}}})
		assert.Equal(t, c.want, f.String())
	}
}

func TestAFailureMatchesByItsSecondLog(t *testing.T) {
	at, own, audit := time.Unix(1e9, 0), &model.Server{Instance: "apiserver.log"}, &model.Server{Instance: "audit.log"}
	for where, want := range map[string]int{"user.name=alice": 1, "http.response.status_code=429": 1, "user.name=bob": 0} {
		f, err := New(Flags{Where: []string{where}}, nil)
		require.NoError(t, err)
		incident, member := &model.Incident{Problem: model.ProblemID{Kind: problem.Throttling}, Count: 1, Servers: []*model.Server{own}}, &model.Member{}
		member.Join(incident)
		failure := func(server *model.Server, user string) *model.Event {
			return &model.Event{
				Server: server, Time: at, Member: member,
				Meaning: model.Meaning{Kind: model.RequestFailure, Request: &model.Request{User: user, Status: 429}},
			}
		}
		batch := &model.Batch{Events: []*model.Event{failure(own, ""), failure(audit, "alice")}, Closed: []*model.Incident{incident}}
		f.Apply(batch)
		assert.Len(t, batch.Closed, want, where)
		assert.Equal(t, want, incident.Marked, where)
	}
}

func TestStarStandsForAnyText(t *testing.T) {
	for pattern, want := range map[string]bool{
		"/api/v1/pods": true, "*": true, "/api*": true, "*pods": true, "*v1*": true, "/*/*/*": true, "/api/v1/pods*": true,
		"": false, "/api": false, "pods": false, "*v2*": false, "/api/v1/pods*pods": false, "*pods*api*": false, "/ap?/*": false,
	} {
		assert.Equal(t, want, fits(pattern, "/api/v1/pods"), pattern)
	}
}

func TestARequestPassesWithAllItsTraces(t *testing.T) {
	request := func(user string) []*model.Trace {
		server, root := &model.Server{}, []model.Item{{}}
		audit := &model.Trace{Server: server, Items: root, Request: &model.Request{User: user}, Verdict: model.Verdict{IsSecondary: true}}
		return []*model.Trace{audit, {Server: server, Items: root, Request: &model.Request{Verb: "get"}, Others: []*model.Trace{audit}}}
	}
	alice, bob, eve := request("alice"), request("bob"), request("eve")
	f, err := New(Flags{Where: []string{"user.name=alice", "apiserver.request.verb=get", "user.name=eve"}}, nil)
	require.NoError(t, err)
	batch := &model.Batch{Traces: append(append(alice[:2:2], bob...), eve...)}
	f.Apply(batch)
	assert.Equal(t, append(alice, eve...), batch.Traces)
}

func TestIDsAsPeoplePasteThem(t *testing.T) {
	const auditID, traceID = "1a4a1bd4-4c16-4d07-8af2-16639d908ed1", "1a4a1bd44c164d078af216639d908ed1"
	for _, pasted := range []string{
		auditID, traceID, "1A4A1BD4-4C", "1a4a…", " " + traceID + ".\n", `"` + auditID + `",`, "audit-id:" + auditID + ",client:127.0.0.1",
		`audit-ID="` + auditID + `"`, `"auditID":"` + auditID + `",`, `"auditID": "` + auditID + `"`, "Audit-Id: " + auditID, "trace " + traceID + ".",
		"apiserver.audit_id=" + auditID, "00-" + traceID + "-00f067aa0ba902b7-01", "http://jaeger.example.com/trace/" + traceID + "?uiFind=a",
	} {
		id, err := ParseID(pasted)
		require.NoError(t, err, pasted)
		assert.True(t, id.Matches(ids.OfAuditID(auditID), ""), pasted)
		assert.False(t, id.Matches(ids.Hash("other"), "other"), pasted)
	}
	for _, pasted := range []string{"", `""`, "-", "audit-id:"} {
		_, err := ParseID(pasted)
		assert.Error(t, err, pasted)
	}
}
