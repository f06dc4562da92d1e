package e2e

import (
	"fmt"
	"strings"
	"time"
)

// syntheticLog writes a CRI log in which no two blocks or errors are alike.
type syntheticLog struct {
	now time.Time
	// number is that of the latest block.
	number int
	// spans and records count what the text should give.
	spans, records int
}

func newSyntheticLog(firstNumber int) *syntheticLog {
	return &syntheticLog{now: time.Date(2025, time.March, 10, 11, 0, 0, 0, time.UTC), number: firstNumber - 1}
}

func (s *syntheticLog) cri(tag, text string) string {
	return s.now.Format("2006-01-02T15:04:05.000000000Z") + " stderr " + tag + " " + text + "\n"
}

func (s *syntheticLog) header(severity, caller string) string {
	s.now = s.now.Add(173 * time.Microsecond)
	return severity + s.now.Format("0102 15:04:05.000000") + "       1 " + caller + "] "
}

// block returns the lines of the next block, which has 4 spans.
func (s *syntheticLog) block() []string {
	s.number, s.spans, s.now = s.number+1, s.spans+4, s.now.Add(time.Second)
	clock := func(before time.Duration) string { return s.now.Add(-before * time.Millisecond).Format("15:04:05.000") }
	prefix, auditID := fmt.Sprintf("Trace[%d]: ", s.number), fmt.Sprintf("00000000-0000-4000-8000-%012d", s.number)
	first := s.header("I", "trace.go:236") + prefix + fmt.Sprintf(`"Update" accept:application/json,audit-id:%s,client:192.0.2.7,`+
		`protocol:HTTP/2.0,resource:configmaps,scope:resource,url:/api/v1/namespaces/test/configmaps/c%d,`+
		`user-agent:kubectl/v1.29.0 (linux/amd64) kubernetes/0000000,verb:PUT (%s %s) (total time: 700ms):`,
		auditID, s.number, s.now.Add(-700*time.Millisecond).Format("02-Jan-2006"), clock(700))
	lines := []string{s.cri("F", first)}
	if s.number%7 == 0 {
		// The runtime cuts long lines into pieces.
		lines = []string{s.cri("P", first[:150]), s.cri("F", first[150:])}
	}
	return append(lines,
		s.cri("F", prefix+fmt.Sprintf(`["GuaranteedUpdate etcd3" audit-id:%s,key:/configmaps/test/c%d,type:*core.ConfigMap,resource:configmaps 690ms (%s)`, auditID, s.number, clock(690))),
		s.cri("F", prefix+fmt.Sprintf(` ---"Txn call completed" 600ms (%s)]`, clock(80))),
		s.cri("F", prefix+fmt.Sprintf(`---"Writing http response done" 70ms (%s)`, clock(5))),
		s.cri("F", prefix+"[700.123456ms] [700.123456ms] END"))
}

// webhookFailure returns the two lines of a call that failed open, which give one record.
func (s *syntheticLog) webhookFailure() (warning, echo string) {
	s.records++
	name := fmt.Sprintf("hook-%d-%d.example.com", s.number, s.records)
	cause := fmt.Sprintf(`failed calling webhook %q: failed to call webhook: Post "https://hook.test.svc:443/?timeout=10s": service "hook" not found`, name)
	return s.cri("F", s.header("W", "dispatcher.go:210")+"Failed calling webhook, failing open "+name+": "+cause),
		s.cri("F", s.header("E", "dispatcher.go:214")+cause)
}

// text returns so many blocks, with other entries between them.
func (s *syntheticLog) text(blocks int) string {
	var text strings.Builder
	for range blocks {
		text.WriteString(s.cri("F", s.header("I", "handler.go:275")+"Adding GroupVersion example.com v1 to ResourceManager"))
		if s.number%10 == 0 {
			warning, echo := s.webhookFailure()
			text.WriteString(warning + echo)
		}
		if s.number%25 == 0 {
			s.records++
			text.WriteString(s.cri("F", s.header("E", "controller.go:102")+fmt.Sprint("loading OpenAPI spec failed for group ", s.number)))
		}
		text.WriteString(strings.Join(s.block(), ""))
	}
	return text.String()
}
