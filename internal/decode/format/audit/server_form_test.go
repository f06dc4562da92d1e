package audit

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
)

// peekBothWays checks that Peek finds what a walk through all members does.
func peekBothWays(t *testing.T, event []byte, used *Summary) {
	t.Helper()
	var want Summary
	want.readMembers(jsonscan.Iterate(event), memberID)
	isWhole := want.Stage != 0 && !want.Received.IsZero() && !want.StageTime.IsZero()
	require.Equal(t, isWhole, Peek(event, used), string(event))
	if want.minute = used.minute; isWhole {
		require.Equal(t, want, *used, string(event))
	}
}

func TestRealEventsTakeTheQuickWay(t *testing.T) {
	var used Summary
	quick, all := 0, 0
	for line := range bytes.Lines(realEvents(t, "v1.33-default")) {
		peekBothWays(t, line, &used)
		if all++; used.readAsServerWrites(line) {
			quick++
		}
	}
	assert.Greater(t, quick, all*99/100)
}

const usual = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"a","stage":"ResponseComplete",` +
	`"requestURI":"/api","verb":"get","user":{"username":"ann","groups":["g"]},"sourceIPs":["10.0.0.1"],"userAgent":"curl/8",` +
	`"objectRef":{"name":"n"},"responseStatus":{"metadata":{},"code":200},` +
	`"requestReceivedTimestamp":"2025-01-01T14:50:59.633833Z","stageTimestamp":"2025-01-01T14:51:00.700340Z"}`

func TestQuickWayChangesNoResult(t *testing.T) {
	const body = `"requestObject":{"a":"}}","userAgent":"x","responseStatus":{"code":500},"requestReceivedTimestamp":"2020-01-01T00:00:00.000000Z"},`
	const times, agent = `"requestReceivedTimestamp"`, `"userAgent":"curl/8",`
	var used Summary
	for _, changes := range [][]string{
		{times, body + times},
		{times, body + times, agent, ""},
		{`"responseStatus":{"metadata":{},"code":200},`, "", "ResponseComplete", "RequestReceived"},
		{`"responseStatus":{"metadata":{},"code":200},`, ""},
		{`"username":"ann","groups":["g"]`, ""},
		{`"username":"ann",`, ""},
		{`["g"]`, `["g"],"extra":{"userAgent":["x"],"responseStatus":["y"]}`},
		{`"sourceIPs"`, `"impersonatedUser":{"username":"bob"},"sourceIPs"`},
		{"curl/8", `a\",\"responseStatus\":{`},
		{"curl/8", `a\\`},
		{`"ann"`, `"{"`},
		{`"/api"`, `""`},
		{`"code":200`, `"message":"\",\"code\":404}","code":429`},
		{`"code":200`, `"code":429,"details":{"a":1,"code":404}`},
		{`"code":200`, `"code":2000`},
		{"59.633833Z", "59Z"},
		{"59.633833Z", "60.633833Z"},
		{"59.633833Z", "59.633833+01:00"},
		{"2025-01-01T14:50", "2025-13-01T14:50"},
		{"2025-01-01T14:50", "1969-01-01T14:50"},
		{"2025-01-01T14:50", "1970-01-01T00:00"},
	} {
		peekBothWays(t, []byte(usual), &used)
		peekBothWays(t, []byte(strings.NewReplacer(changes...).Replace(usual)), &used)
	}
}

func TestMembersMayStandInAnyOrder(t *testing.T) {
	var used Summary
	received := strings.NewReplacer(`"responseStatus":{"metadata":{},"code":200},`, "", "ResponseComplete", "RequestReceived").Replace(usual)
	for _, event := range []string{usual, received} {
		var members []string
		for it := jsonscan.Iterate([]byte(event)); it.Next(); {
			members = append(members, `"`+string(it.Key)+`":`+string(it.Value))
		}
		members = append(members, `"requestObject":{"a":1,"userAgent":"x","responseStatus":{"code":500},"requestReceivedTimestamp":"2020-01-01T00:00:00.000000Z"}`)
		random := rand.New(rand.NewPCG(1, 2))
		for range 5000 {
			moved := slices.Clone(members)
			for range 1 + random.IntN(3) {
				from := random.IntN(len(moved))
				member := moved[from]
				moved = slices.Insert(slices.Delete(moved, from, from+1), random.IntN(len(moved)), member)
			}
			peekBothWays(t, []byte("{"+strings.Join(moved, ",")+"}"), &used)
		}
	}
}

func TestCutEventTakesNothingFromTheNext(t *testing.T) {
	var used Summary
	next := []byte(strings.NewReplacer("ann", "bob", "200", "500").Replace(usual))
	for length := range len(usual) {
		cut := []byte(usual[:length])
		peekBothWays(t, cut, &used)
		peekBothWays(t, slices.Concat(cut, next), &used)
	}
}
