package traceblock_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/format/traceblock"
	"github.com/klogtrace/klogtrace/internal/meaning"
	"github.com/klogtrace/klogtrace/internal/model"
)

// lines makes a block of Trace[7]. A line that begins with "|" gets no prefix.
func lines(each ...string) string {
	for i, line := range each {
		if rest, bare := strings.CutPrefix(line, "|"); bare {
			each[i] = rest
		} else {
			each[i] = "Trace[7]: " + line
		}
	}
	return strings.Join(each, "\n")
}

func parse(t *testing.T, each ...string) *traceblock.Block {
	t.Helper()
	block, err := new(traceblock.Parser).Parse(lines(each...), meaning.HintsOf)
	require.NoError(t, err)
	return block
}

// outline lists each item as its parent, name, and start and end in milliseconds.
func outline(b *traceblock.Block) (items []string) {
	for _, it := range b.Items {
		items = append(items, fmt.Sprintf("%d %s %d-%d", it.Parent, it.Name, it.Start.Milliseconds(), it.End.Milliseconds()))
	}
	return items
}

func TestTimes(t *testing.T) {
	const header = `"R" (10-Mar-2025 11:00:00.000) (total time: 3000ms):`
	const end = `[3s] [3s] END`
	for name, c := range map[string]struct{ lines, want []string }{
		"old dialect without an end line": {
			[]string{`"R" (started: 2019-03-08 08:48:13.26 +0000 UTC m=+9.8) (total time: 4.002s):`, `[4.0006s] [3.9s] Stored count:40`},
			[]string{"-1 R 0-4002", "0 Stored 100-4000"},
		},
		"zeroed seconds": {
			[]string{`"R" (19-Oct-2020 10:18:58.900) (total time: 5300ms):`, `---"a" 2000ms (10:19:00.950)`, `---"b" 3200ms (10:19:00.190)`, `[5.3s] [5.3s] END`},
			[]string{"-1 R 0-5300", "0 a 50-2050", "0 b 2090-5290"},
		},
		"a true second of zero": {
			[]string{`"R" (19-Oct-2020 10:18:58.900) (total time: 5300ms):`, `---"a" 600ms (10:19:00.950)`, `[5.3s] [5.3s] END`},
			[]string{"-1 R 0-5300", "0 a 1450-2050"},
		},
		"midnight": {
			[]string{`"R" (31-Dec-2025 23:59:59.500) (total time: 3000ms):`, `---"a" 2900ms (00:00:02.450)`, end},
			[]string{"-1 R 0-3000", "0 a 50-2950"},
		},
		"more than a day": {
			[]string{`"R" (10-Mar-2025 11:00:01.000) (total time: 90000000ms):`, `---"a" 89999000ms (12:00:01.000)`, `[25h0m0s] [25h0m0s] END`},
			[]string{"-1 R 0-90000000", "0 a 1000-90000000"},
		},
		"the clocks go back": {
			[]string{`"R" (26-Oct-2025 02:59:59.000) (total time: 3000ms):`, `---"a" 2500ms (02:00:01.600)`, end},
			[]string{"-1 R 0-3000", "0 a 100-2600"},
		},
		"a child pokes out": {
			[]string{header, `---"a" 3002ms (11:00:03.001)`, end},
			[]string{"-1 R 0-3000", "0 a 0-3000"},
		},
		"a nested trace ends where the next step starts": {
			[]string{header, `["n" 2990ms (11:00:00.010)]`, `---"a" 2000ms (11:00:02.700)`, end},
			[]string{"-1 R 0-3000", "0 n 10-700", "0 a 700-2700"},
		},
		"mutating webhooks follow each other inside an update": {
			[]string{
				header, `["GuaranteedUpdate etcd3" 2990ms (11:00:00.010)]`,
				`["Call mutating webhook" webhook:a 2980ms (11:00:00.020)]`, `["Call mutating webhook" webhook:b 1900ms (11:00:01.100)]`,
				`---"Object stored in database" 600ms (11:00:02.800)`, end,
			},
			[]string{
				"-1 R 0-3000", "0 GuaranteedUpdate etcd3 10-2800", "0 Call mutating webhook 20-1100",
				"0 Call mutating webhook 1100-2200", "0 Object stored in database 2200-2800",
			},
		},
		"validating webhooks run side by side": {
			[]string{
				header, `["Call validating webhook" webhook:a 2990ms (11:00:00.010)]`,
				`["Call validating webhook" webhook:b 2989ms (11:00:00.011)`, ` ---"Request completed" 989ms (11:00:01.000)]`,
				`["Create etcd3" 900ms (11:00:02.100)]`, end,
			},
			[]string{
				"-1 R 0-3000", "0 Call validating webhook 10-2100", "0 Call validating webhook 11-1001",
				"2 Request completed 11-1000", "0 Create etcd3 2100-3000",
			},
		},
		"a negative step shows the end of an update": {
			[]string{header, `["GuaranteedUpdate etcd3" 2990ms (11:00:00.010)]`, `---"About to apply patch" -1480ms (11:00:00.020)`, `---"z" 5ms (11:00:02.900)`, end},
			[]string{"-1 R 0-3000", "0 GuaranteedUpdate etcd3 10-1500", "0 About to apply patch 20-20", "0 z 2895-2900"},
		},
		"a trace that outlasted its request": {
			[]string{header, `["Create etcd3" 2990ms (11:00:00.010)]`, `---"Write to database call failed" err:Timeout: x 2980ms (11:00:02.990)`, end},
			[]string{"-1 R 0-3000", "0 Create etcd3 10-2990", "0 Write to database call failed 10-2990"},
		},
		"indentation lost in a paste": {
			[]string{header, `["n" 3000ms (11:00:00.000)`, `["m" 2000ms (11:00:01.000)`, `---"a" 1000ms (11:00:02.000)]]`, `---"b" 500ms (11:00:03.000)`, end},
			[]string{"-1 R 0-3000", "0 n 0-2500", "1 m 1000-2500", "2 a 1000-2000", "0 b 2500-3000"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			block := parse(t, c.lines...)
			assert.Equal(t, c.want, outline(block))
			assert.False(t, block.Incomplete)
		})
	}
}

const plainHeader = `"R" (10-Mar-2025 11:00:00.000) (total time: 900ms):`

func TestErrorOverSeveralLines(t *testing.T) {
	block := parse(t, plainHeader, `---"failed" len:3,err:no, x:y 5ms (01:02:03.456)]`, "|", `|  rule ]`, `| 800ms (11:00:00.900)`, `|--`, `[900ms] [900ms] END`)
	assert.Equal(t, []traceblock.Field{{"len", "3"}, {"err", "no, x:y 5ms (01:02:03.456)]\n\n  rule ]\n"}}, block.Items[1].Fields)
	assert.Equal(t, []string{"-1 R 0-900", "0 failed 100-900"}, outline(block))
	assert.Equal(t, 1, block.Stray)
	assert.False(t, block.Incomplete)
}

func TestDamage(t *testing.T) {
	block := parse(t, plainHeader, `["n" 900ms (11:00:00.000)`, ` ---"a" 80`)
	assert.True(t, block.Incomplete)
	assert.Equal(t, []string{"-1 R 0-900", "0 n 0-900"}, outline(block))
	assert.Equal(t, []string{`Trace[7]:  ---"a" 80`}, block.Unparsed)

	assert.True(t, parse(t, `"R" (started: 2019-03-08 08:48:13.26 +0000 UTC m=+9.8) (total time: 4s):`).Incomplete)

	_, err := new(traceblock.Parser).Parse(lines(`"R" url:/api (10-Mar-2025 11:0`), meaning.HintsOf)
	require.ErrorIs(t, err, traceblock.ErrHeader)
}

func TestDepthLimit(t *testing.T) {
	nest := func(levels int) error {
		each := []string{plainHeader}
		for level := range levels {
			each = append(each, strings.Repeat(" ", level)+`["n" 900ms (11:00:00.000)`)
		}
		each[levels] += strings.Repeat("]", levels)
		_, err := new(traceblock.Parser).Parse(lines(each...), meaning.HintsOf)
		return err
	}
	require.NoError(t, nest(model.MaxDepth))
	require.ErrorIs(t, nest(model.MaxDepth+1), traceblock.ErrTooDeep)
}

var typicalBlock = lines(
	`"Update" accept:application/json, */*,audit-id:eda22ac3-1d00-480a-b992-14def811c732,client:192.0.2.10,protocol:HTTP/2.0,resource:leases,scope:resource,`+
		`url:/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/a,user-agent:kubelet/v1.28.13 (linux/amd64),verb:PUT (10-Mar-2025 11:12:14.863) (total time: 557ms):`,
	`["GuaranteedUpdate etcd3" audit-id:eda22ac3-1d00-480a-b992-14def811c732,key:/leases/kube-node-lease/a,type:*coordination.Lease 557ms (11:12:14.863)`,
	` ---"Txn call completed" 557ms (11:12:15.421)]`, `[557.959949ms] [557.959949ms] END`)

func FuzzParse(f *testing.F) {
	f.Add(typicalBlock)
	f.Add(lines(`"List etcd3" key:/a,limit:0 (started: 2019-03-08 08:48:13.26 +0000 UTC m=+9.8) (total time: 4s):`, `[3s] [2s] a b:c`, `[4s] [1s] END`))
	f.Add(lines(`"Get" url:/a,user-agent:b,audit-id:c,client:::1,accept:d,protocol:e `+plainHeader[4:], `---"a" err:b`, `|c -5ms (11:00:00.100)`))
	f.Fuzz(func(t *testing.T, text string) {
		traceblock.Finished([]byte(text))
		traceblock.Classify([]byte(text))
		block, err := new(traceblock.Parser).Parse(text, meaning.HintsOf)
		if err != nil {
			return
		}
		require.GreaterOrEqual(t, block.Duration(), time.Duration(0))
		for _, it := range block.Items[1:] {
			parent := block.Items[it.Parent]
			require.True(t, parent.Start <= it.Start && it.Start <= it.End && it.End <= parent.End, "%+v", it)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	var parser traceblock.Parser
	b.ReportAllocs()
	b.SetBytes(int64(len(typicalBlock)))
	for b.Loop() {
		if _, err := parser.Parse(typicalBlock, meaning.HintsOf); err != nil {
			b.Fatal(err)
		}
	}
}
