package waiting

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

var (
	begin    = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	patience = Patience{Live: 2 * time.Second, Backlog: 30 * time.Second, Longest: time.Minute, Size: 100 << 10}
)

// fill sets all that a value holds at random, but for the fields that a coder leaves out.
func fill(v reflect.Value, random *rand.Rand) {
	switch {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(0, random.Int64()).UTC()))
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if !slices.Contains([]string{"Server", "Verdict", "Others", "Process", "Member", "Answer"}, field.Name) {
				fill(value, random)
			}
		}
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), random)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fallthrough
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			fill(v.Index(i), random)
		}
	case v.Kind() == reflect.String:
		v.SetString(fmt.Sprintf("%*d", random.IntN(300), random.Int()))
	case v.Kind() == reflect.Bool:
		v.SetBool(random.IntN(2) == 0)
	case v.CanUint():
		v.SetUint(random.Uint64())
	default:
		v.SetInt(int64(random.Uint64()))
	}
}

// This fails when the model gains a field that the coder does not know.
func TestNoFieldIsLost(t *testing.T) {
	random, server := rand.New(rand.NewPCG(1, 2)), &model.Server{}
	for range 30 {
		for _, it := range []Item{{Trace: &model.Trace{Server: server}, At: 7}, {Event: &model.Event{Server: server}}} {
			require.Equal(t, it, it.Clone(), "empty")
			if it.Trace != nil {
				fill(reflect.ValueOf(it.Trace).Elem(), random)
			} else {
				fill(reflect.ValueOf(it.Event).Elem(), random)
			}
			require.Equal(t, it, it.Clone())
		}
	}
}

func line(log string, second int) Item {
	at := time.Duration(second) * time.Second
	return Item{At: at, Event: &model.Event{Server: &model.Server{Instance: log}, Message: fmt.Sprintf("%s at %500d", log, second)}}
}

func TestItemsLeaveInOrderWhateverCameInBetween(t *testing.T) {
	random, room := rand.New(rand.NewPCG(1, 2)), NewRoom(patience, begin)
	var want []Item
	latest := map[string]int{}
	for step := range 20_000 {
		log := fmt.Sprint(random.IntN(3))
		latest[log] += 2 * random.IntN(3)
		if random.IntN(1000) == 0 {
			latest[log] -= 500
		}
		it := line(log, latest[log])
		if it.Event.Server.Version = fmt.Sprint(step / 3000); random.IntN(100) == 0 {
			it = Item{At: it.At, Pause: &model.Pause{Server: it.Server()}}
		}
		room.Add(it, time.Hour, begin)
		if want = append(want, it); random.IntN(2000) == 0 {
			slices.SortStableFunc(want, func(a, b Item) int { return cmp.Compare(a.At, b.At) })
			require.Equal(t, want, slices.Collect(room.All()))
			left := slices.Collect(room.Beyond(room.Size() / 2))
			require.Equal(t, want[:len(left)], left)
			want = want[len(left):]
		}
	}
	assert.Len(t, slices.Collect(room.Beyond(0)), len(want))
	assert.Zero(t, room.Size())
	assert.Equal(t, model.Never, room.Earliest())
}

func TestAnItemThatEndsALittleEarlierKeepsItsPlaceInItsLog(t *testing.T) {
	room := NewRoom(patience, begin)
	call, request := line("a", 5), line("a", 4)
	room.Add(call, 0, begin)
	room.Add(request, 0, begin)
	left := slices.Collect(room.Beyond(0))
	assert.Equal(t, []*model.Event{call.Event, request.Event}, []*model.Event{left[0].Event, left[1].Event})
}

func TestHowLongAnItemWaits(t *testing.T) {
	for age, wait := range map[time.Duration]time.Duration{0: patience.Live, time.Hour: patience.Backlog, -5 * time.Second: patience.Live + 5*time.Second} {
		room := NewRoom(patience, begin)
		room.Add(line("a", 1), age, begin)
		assert.Empty(t, slices.Collect(room.Due(begin.Add(wait-1))), age)
		assert.Len(t, slices.Collect(room.Due(begin.Add(wait))), 1, age)
	}
}

func TestALogThatStaysBehindHoldsUpALiveOneForALimitedTime(t *testing.T) {
	room, live := NewRoom(patience, begin), line("live", 5000)
	room.Add(live, 0, begin)
	for second := range 61 {
		now := begin.Add(time.Duration(second) * time.Second)
		room.Add(line("behind", second), time.Hour, now)
		assert.Equal(t, second == 60, slices.ContainsFunc(slices.Collect(room.Due(now)), func(it Item) bool { return it.At == live.At }), second)
	}
}

func TestASurplusWaitsOnlyForLogsThatAreKnown(t *testing.T) {
	room := NewRoom(patience, begin)
	room.Add(line("slow", 100), time.Hour, begin)
	for second := range 20_000 {
		room.Add(line("fast", second), time.Hour, begin)
	}
	assert.Len(t, slices.Collect(room.Surplus()), 100)
	room.Add(line("slow", 30_000), time.Hour, begin)
	require.NotEmpty(t, slices.Collect(room.Surplus()))
	assert.InEpsilon(t, patience.Size, room.Size(), 0.7)
	assert.LessOrEqual(t, room.Size(), patience.Size)
}

func BenchmarkRoom(b *testing.B) {
	traces := logtest.Output(b, stream.Settings{}, logtest.Read(b, "captured/v1.29/apiserver.log.gz")).Traces
	for b.Loop() {
		room := NewRoom(patience, begin)
		for _, t := range traces {
			room.Add(Item{Trace: t, At: t.Root().End}, 0, begin)
		}
		b.ReportMetric(float64(room.Size()/len(traces)), "B/trace")
		require.Len(b, slices.Collect(room.Beyond(0)), len(traces))
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(traces)), "ns/trace")
}
