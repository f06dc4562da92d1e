package census

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

var (
	serverA, serverB = &model.Server{Instance: "a"}, &model.Server{Instance: "b"}
	getPods          = model.NewAction("get", "", "pods", "", "")
)

// event returns an audit event of serverA that ended so long after some moment.
func event(id int, user string, end, took time.Duration) *model.Served {
	end += model.InstantOf(logtest.Now())
	return &model.Served{
		Server: serverA, Source: model.SourceAudit, ID: uint64(id), User: user, Action: getPods, Status: 200, Interval: model.Interval{Start: end - took, End: end},
	}
}

func line(id int, end time.Duration) *model.Served {
	request := event(id, "", end, time.Millisecond)
	request.Source, request.Server = model.SourceRequestLine, serverB
	return request
}

func countsOf(requests ...*model.Served) map[string]int {
	c := New([]By{User})
	for _, request := range requests {
		c.Add(request)
	}
	c.Finish()
	counts := map[string]int{}
	for _, row := range c.Table(User, 10).Rows {
		counts[row.Name] = row.Count
	}
	return counts
}

func TestARequestCountsOnce(t *testing.T) {
	const ms, s = time.Millisecond, time.Second
	alice := func(id int, end time.Duration) *model.Served { return event(id, "alice", end, ms) }
	copied := func(request *model.Served) *model.Served {
		request.Server = &model.Server{Instance: "copy"}
		return request
	}
	for name, test := range map[string]struct {
		requests []*model.Served
		want     map[string]int
	}{
		"event first":           {[]*model.Served{alice(1, 0), line(1, ms)}, map[string]int{"alice": 1}},
		"line first":            {[]*model.Served{line(1, 0), alice(1, 2*s), alice(2, 60*s)}, map[string]int{"alice": 2}},
		"left out by a policy":  {[]*model.Served{alice(1, 0), line(1, ms), line(2, 2*ms)}, map[string]int{"alice": 1, None: 1}},
		"a reused ID":           {[]*model.Served{alice(1, 0), line(1, ms), alice(1, s), line(1, s+ms), line(1, 2*s)}, map[string]int{"alice": 2, None: 1}},
		"an ID reused later":    {[]*model.Served{alice(1, 0), line(1, 60*s)}, map[string]int{"alice": 1, None: 1}},
		"copies of a log":       {[]*model.Served{alice(1, 0), copied(alice(1, 0)), line(2, s), copied(line(2, s))}, map[string]int{"alice": 1, None: 1}},
		"lines without an ID":   {[]*model.Served{line(0, 0), line(0, 0)}, map[string]int{None: 2}},
		"those beside an audit": {[]*model.Served{alice(1, 0), line(0, ms), line(0, 60*s)}, map[string]int{"alice": 1, None: 1}},
	} {
		assert.Equal(t, test.want, countsOf(test.requests...), name)
	}
}

func TestPercentilesAreWithinOnePercent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{1, 2, 10, 99, 100, 101, 20_000} {
		c, lengths := New(nil), make([]float64, n)
		for i := range lengths {
			lengths[i] = math.Round(math.Exp(15 + 3*random.NormFloat64()))
			c.Add(event(i+1, "", 0, time.Duration(lengths[i])))
		}
		slices.Sort(lengths)
		all := c.Total()
		assert.InEpsilon(t, lengths[int(math.Ceil(float64(n)/2))-1], float64(all.Median), 0.0101, n)
		assert.InEpsilon(t, lengths[int(math.Ceil(float64(n*99)/100))-1], float64(all.P99), 0.0101, n)
		assert.EqualValues(t, lengths[n-1], all.Longest)
	}
}

func TestTheHeaviestOfAMillionNamesAreRight(t *testing.T) {
	const names = 1_000_000
	c, most := New([]By{User}), 0
	for i := range names {
		at := time.Duration(i) * time.Millisecond
		c.Add(event(i+1, strconv.Itoa(i), at, 100*time.Millisecond))
		if i%100 == 0 {
			c.Add(event(0, "steady", at, 5*time.Millisecond))
		}
		if i >= names/2 && i%50 == 0 {
			c.Add(event(0, "late", at, 3*time.Millisecond))
		}
		most = max(most, len(c.counters[0].rows))
	}
	assert.LessOrEqual(t, most, MaxNames)
	counted := c.Table(User, 2)
	assert.Equal(t, []any{"steady", 10_000, "late", 10_000}, []any{counted.Rows[0].Name, counted.Rows[0].Count, counted.Rows[1].Name, counted.Rows[1].Count})
	assert.Equal(t, names, counted.Others.Count)
	assert.True(t, counted.Approximate)
}

func TestTimesThatStandStillFillNoMemory(t *testing.T) {
	c := New(nil)
	for i := range 3 * maxRecent {
		c.Add(event(2*i+1, "", 0, 0))
		c.Add(line(2*i+2, 0))
	}
	assert.LessOrEqual(t, max(len(c.once.ofEvents)+len(c.once.ofLines), c.once.lines.len()), maxRecent)
	c.Finish()
	assert.Equal(t, 6*maxRecent, c.Total().Count)
}

// steadyTraffic returns a function that adds the next request of 50 users.
func steadyTraffic(c *Census) func() {
	request, users := event(0, "", 0, 0), make([]string, 50)
	for i := range users {
		users[i] = "system:serviceaccount:shop:" + strconv.Itoa(i)
	}
	return func() {
		request.ID++
		request.User, request.End = users[request.ID%50], request.End+time.Millisecond
		request.Start = request.End - time.Duration(1+request.ID%97)*time.Millisecond
		c.Add(request)
	}
}

func TestARequestCostsNoAllocation(t *testing.T) {
	next := steadyTraffic(New(Ways))
	for range 100_000 {
		next()
	}
	assert.Zero(t, testing.AllocsPerRun(10_000, next))
}

func BenchmarkAdd(b *testing.B) {
	next := steadyTraffic(New([]By{User, Resource, Agent}))
	b.ReportAllocs()
	for b.Loop() {
		next()
	}
}
