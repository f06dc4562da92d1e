package apiserverlogreceiver

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func TestAFailureInTwoLogsIsMarkedInOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const line = `I0310 11:00:01.000000 1 httplog.go:132] "HTTP" verb="POST" URI="/api" latency="2s" userAgent="a" ` +
			`audit-ID="00000000-0000-4000-8000-000000000001" srcIP="192.0.2.1:1" resp=429` + "\n"
		f := newFixture(t)
		f.write("audit.log", strings.Replace(logtest.AuditEvent("{}"), `"code":201`, `"code":429`, 1))
		f.write("a.log", line+strings.Replace(line, "000000000001", "000000000002", 1))
		f.refuse(nil, errors.New("down"))
		f.start()
		f.after(time.Minute)
		f.refuse(nil, nil)
		marks := map[any][]any{}
		for _, record := range f.after(time.Minute).Events("apiserver.request.failure") {
			id := record.Attributes["apiserver.audit_id"]
			marks[id] = append(marks[id], record.Attributes[failureRepeat])
		}
		assert.ElementsMatch(t, []any{nil, true}, marks["00000000-0000-4000-8000-000000000001"])
		assert.Equal(t, []any{nil}, marks["00000000-0000-4000-8000-000000000002"])
	})
}
