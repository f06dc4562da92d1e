package input

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

func (c *collector) messages() (messages []string) {
	for _, e := range c.events() {
		messages = append(messages, e.Message)
	}
	return messages
}

func (c *collector) coverage() (all []model.Coverage) {
	for _, batch := range c.batches {
		all = append(all, batch.Coverage...)
	}
	return all
}

func auditAt(millisecond int) string {
	at := logtest.At(millisecond).Format("2006-01-02T15:04:05.000000Z")
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"%d","stage":"ResponseComplete","requestURI":"/api","verb":"get","requestReceivedTimestamp":%q,"stageTimestamp":%[2]q}`+"\n", millisecond, at)
}

func TestTheSectionsOfOneFileAreMergedByTime(t *testing.T) {
	for name, title := range map[string]string{
		"minikube": "==> app-%d [0b0b] <==\n", "tail": "==> logs/%d.log <==\n", "dump": "==== START logs for container c of pod n/p-%d ====\n",
	} {
		// Each section has several pages, and all together do not fit in memory. The first ends last.
		const sections, lines = 4, 6000
		var log bytes.Buffer
		for i := range sections {
			fmt.Fprintf(&log, title, i)
			log.WriteString(logtest.SlowGet(i, 0, 600))
			for n := range lines {
				log.WriteString(errorAt(2000+n*100*(sections-i)+i, "boom"))
			}
		}
		dir := t.TempDir()
		for how, arg := range map[string]string{
			"file":    logtest.Write(t, dir, "logs.txt", log.Bytes()),
			"archive": logtest.Write(t, dir, "a.tar", tarOf(t, fstest.MapFS{"logs.txt": {Data: log.Bytes()}})),
			"pipe":    StdinName,
		} {
			if name != "minikube" && how != "file" {
				continue
			}
			t.Run(name+" "+how, func(t *testing.T) {
				c := newCollector(t)
				c.Stdin, c.longLog = io.MultiReader(bytes.NewReader(log.Bytes())), 1
				c.read(t, arg)
				assert.Empty(t, c.warnings)
				require.Len(t, c.events(), sections*lines)
				assert.True(t, slices.IsSortedFunc(c.events(), func(a, b *model.Event) int { return a.Time.Compare(b.Time) }))
				assert.Len(t, c.batches[0].Traces, sections)
				require.Len(t, c.coverage(), sections)
				for _, batch := range c.batches {
					for _, covered := range batch.Coverage {
						assert.WithinRange(t, covered.Last, batch.Events[0].Time.Add(-3*time.Second), batch.Events[len(batch.Events)-1].Time)
					}
				}
			})
		}
	}
}

func TestPodsThatFollowEachOtherAreMergedByTime(t *testing.T) {
	c := newCollector(t)
	c.read(t, logtest.Write(t, t.TempDir(), "a.log", []byte(
		"[pod/a/c] "+errorAt(0, "1")+"[pod/a/c] "+errorAt(60_000, "3")+"[pod/b/c] "+errorAt(30_000, "2")+"[pod/b/c] "+errorAt(90_000, "4"))))
	assert.Equal(t, []string{"1", "2", "3", "4"}, c.messages())
}

func TestLinesLessThanASecondOutOfOrderKeepTheirOrder(t *testing.T) {
	c := newCollector(t)
	c.read(t, logtest.Write(t, t.TempDir(), "a.log", []byte(errorAt(1400, "1")+errorAt(1000, "2")+errorAt(1500, "3"))))
	assert.Equal(t, []string{"1", "2", "3"}, c.messages())
}

func TestJoinedLogsAreMergedWithAWarning(t *testing.T) {
	dir, c := t.TempDir(), newCollector(t)
	c.Options.Year = 2026
	logtest.Write(t, dir, "a.log", []byte(errorAt(30_000, "a1")+errorAt(60_000, "a2")+errorAt(0, "a3")+errorAt(40_000, "a4")))
	logtest.Write(t, dir, "b.log", []byte(errorAt(1000, "b1")+errorAt(35_000, "b2")))
	c.read(t, dir)
	assert.Equal(t, []string{"a3", "b1", "a1", "b2", "a4", "a2"}, c.messages())
	require.Len(t, c.warnings, 1)
	assert.Contains(t, c.warnings[0], filepath.Join(dir, "a.log")+": time runs backwards 1 time(s), first at line 3. If the logs of several servers were joined")
}

func TestRequestsInAnyOrderComeOutSorted(t *testing.T) {
	const count = 5000
	var log strings.Builder
	for _, i := range rand.New(rand.NewPCG(3, 4)).Perm(count) {
		log.WriteString(auditAt(i * 2000))
	}
	c := newCollector(t)
	c.Options.CountRequests, c.longLog = true, 600_000
	c.read(t, logtest.Write(t, t.TempDir(), "audit.log", []byte(log.String())))
	next := 0
	for _, batch := range c.batches {
		for _, served := range batch.Served {
			require.Equal(t, logtest.At(next*2000), model.TimeOf(served.End))
			next++
		}
	}
	assert.Equal(t, count, next)
}
