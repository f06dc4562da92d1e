package input

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

func klogAt(stamp string) string { return "E" + stamp + ".000000 1 a.go:1] " + stamp + "\n" }

func etcdAt(stamp string) string {
	return `{"level":"info","ts":"` + stamp + `","caller":"mvcc/index.go:214","msg":"compact tree index"}` + "\n"
}

func inJournal(program string, lines ...string) (log string) {
	for _, line := range lines {
		log += "Jul 15 07:00:00 edge " + program + "[9]: " + line
	}
	return log
}

func readFolder(t *testing.T, files map[string]string) *collector {
	t.Helper()
	dir, c := t.TempDir(), newCollector(t)
	for path, text := range files {
		logtest.Write(t, dir, path, []byte(text))
	}
	c.read(t, dir)
	return c
}

// times returns those of the lines that klogAt made.
func (c *collector) times() (times []string) {
	for _, e := range c.events() {
		if _, err := time.Parse("0102 15:04:05", e.Message); err == nil {
			times = append(times, e.Time.UTC().Format(time.DateTime))
		}
	}
	return times
}

func TestLinesWithAZoneShowThatOfTheHeaders(t *testing.T) {
	early, late := klogAt("0715 07:40:00"), klogAt("0715 07:42:30")
	for name, c := range map[string]struct {
		files map[string]string
		// first is the time of the early line in UTC, or "" if the zone must be assumed.
		first string
	}{
		"etcd above":         {map[string]string{"a.log": inJournal("k3s", etcdAt("2025-07-15T07:10:00.000+0200"), early, late)}, "05:40:00"},
		"k3s's own line":     {map[string]string{"a.log": inJournal("k3s", `time="2025-07-15T07:39:00+05:30" level=info msg="Starting k3s v1.30.4+k3s1 (98262b5d)"`+"\n", early, late)}, "02:10:00"},
		"etcd below":         {map[string]string{"a.log": inJournal("k3s", early, late, etcdAt("2025-07-15T07:55:00.000-0500"))}, "12:40:00"},
		"in UTC, between":    {map[string]string{"a.log": inJournal("k3s", early, etcdAt("2025-07-15T02:11:00.000Z"), late)}, "02:10:00"},
		"a host in UTC":      {map[string]string{"a.log": inJournal("k3s", early, etcdAt("2025-07-15T07:41:00.000Z"), late)}, "07:40:00"},
		"a quiet log":        {map[string]string{"a.log": inJournal("k3s", etcdAt("2025-07-15T05:39:00.000Z"), early, late)}, ""},
		"one host":           {map[string]string{"a.log": inJournal("kube-apiserver", early) + inJournal("etcd", etcdAt("2025-07-15T06:41:00.000Z")) + inJournal("kube-apiserver", late)}, "06:40:00"},
		"UTC in a container": {map[string]string{"a.log": inJournal("etcd", etcdAt("2025-07-15T02:39:50.000-0500")) + inJournal("kube-apiserver", early, late)}, "07:40:00"},
		"logs joined by cat": {map[string]string{"a.log": etcdAt("2025-07-15T07:40:00.000Z") + etcdAt("2025-07-15T08:41:00.000Z") + early + late}, ""},

		"etcd's file":           {map[string]string{"a.log": early + late, "etcd.log": etcdAt("2025-07-15T07:20:00.000+0200") + etcdAt("2025-07-15T07:50:00.000+0200")}, "05:40:00"},
		"etcd's section":        {map[string]string{"a.log": "==> kube-apiserver [1] <==\n" + early + late + "==> etcd [2] <==\n" + etcdAt("2025-07-15T07:41:00.000+0800")}, "23:40:00"},
		"a file that fits both": {map[string]string{"a.log": early + late, "etcd.log": etcdAt("2025-07-15T01:00:00.000+0200") + etcdAt("2025-07-15T22:00:00.000+0200")}, ""},
		"a file that fits UTC":  {map[string]string{"a.log": early + late, "etcd.log": etcdAt("2025-07-15T07:00:00.000+0200") + etcdAt("2025-07-15T09:42:31.000+0200")}, ""},
		"a twin in UTC":         {map[string]string{"a.log": early + klogAt("0715 09:00:00"), "etcd.log": etcdAt("2025-07-15T04:39:55.000Z") + etcdAt("2025-07-15T06:00:10.000Z")}, "04:40:00"},
		"a short one is chance": {map[string]string{"a.log": early + late, "etcd.log": etcdAt("2025-07-15T04:40:00.000Z") + etcdAt("2025-07-15T04:42:30.000Z")}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			got := readFolder(t, c.files)
			isAssumed := slices.ContainsFunc(got.coverage(), func(c model.Coverage) bool { return c.IsZoneAssumed })
			assert.Equal(t, c.first == "", isAssumed)
			if c.first == "" {
				c.first = "07:40:00"
			}
			require.Len(t, got.times(), 2)
			assert.Equal(t, c.first, got.times()[0][len("2025-07-15 "):])
			assert.Equal(t, "2025", got.times()[0][:4])
		})
	}
}

func TestTheZoneFollowsDaylightSaving(t *testing.T) {
	got := readFolder(t, map[string]string{"a.log": inJournal("k3s",
		klogAt("0330 01:50:00"), etcdAt("2025-03-30T01:50:01.000+0100"), etcdAt("2025-03-30T03:05:00.000+0200"), klogAt("0330 03:05:01"))})
	assert.Equal(t, []string{"2025-03-30 00:50:00", "2025-03-30 01:05:01"}, got.times())
}

func TestTheZoneHoldsForTheFirstLinesOfALongLogAndOfAPipe(t *testing.T) {
	head := klogAt("0715 07:40:00") + etcdAt("2025-07-15T07:40:01.000+0200")
	for _, rest := range []string{"", strings.Repeat("E0715 07:41:00.000000 1 a.go:1] "+strings.Repeat("x", 1000)+"\n", 5000)} {
		c := newCollector(t)
		c.Stdin, c.longLog = io.MultiReader(strings.NewReader(head+rest)), 9<<19
		c.read(t)
		assert.Equal(t, []string{"2025-07-15 05:40:00"}, c.times())
	}
}

func TestEverySectionOfABundleGetsItsYear(t *testing.T) {
	etcd := "==> etcd [1] <==\n" + etcdAt("2023-02-20T10:00:00.000Z") + etcdAt("2023-02-22T10:00:00.000Z")
	for name, want := range map[string][]string{
		"across New Year":     {"2022-12-30 09:00:00", "2023-02-22 09:00:00"},
		"over ten months":     {"2022-04-20 09:00:00", "2022-09-01 09:00:00", "2023-02-22 09:00:00"},
		"with a long silence": {"2022-06-01 09:00:00", "2023-02-22 09:00:00"},
		"over a year":         {"2022-01-10 09:00:00", "2022-06-01 09:00:00", "2022-11-01 09:00:00", "2023-02-22 09:00:00"},
		"quiet for months":    {"2022-07-01 09:00:00", "2022-07-02 09:00:00"},
		"long after etcd":     {"2023-02-21 09:00:00", "2023-10-01 09:00:00"},
	} {
		section := "==> kube-scheduler [2] <==\n"
		for _, at := range want {
			section += klogAt(at[5:7] + at[8:])
		}
		for order, log := range []string{etcd + section, section + etcd} {
			t.Run(fmt.Sprint(name, order), func(t *testing.T) {
				got := readFolder(t, map[string]string{"logs.txt": log})
				assert.Equal(t, want, got.times())
				assert.Empty(t, got.warnings)
				i := slices.IndexFunc(got.coverage(), func(c model.Coverage) bool { return c.Server.Service == "kube-scheduler" })
				covered := got.coverage()[i]
				assert.Equal(t, []string{want[0], want[len(want)-1]}, []string{covered.First.Format(time.DateTime), covered.Last.Format(time.DateTime)})
			})
		}
	}
}

func TestTheYearOfAWrapperBehindTheJournal(t *testing.T) {
	got := readFolder(t, map[string]string{"a.log": inJournal("k0s", `time="2024-07-15 07:00:00" level=info msg="E0715 07:00:00.000000 1 a.go:1] 0715 07:00:00" component=kube-apiserver`+"\n")})
	assert.Equal(t, []string{"2024-07-15 07:00:00"}, got.times())
	assert.Empty(t, got.warnings)
}

func TestOneEntryThatIsDatedFarAheadChangesNothingElse(t *testing.T) {
	const count, day = 6000, 24 * 3600 * 1000
	for _, place := range []int{0, 1, 4500, count - 1} {
		var log, other strings.Builder
		for i := range count {
			if i == place {
				log.WriteString(auditAt(day))
			}
			log.WriteString(auditAt(i * 100))
			other.WriteString(auditAt(i*100 + 50))
		}
		dir, c := t.TempDir(), newCollector(t)
		c.Options.CountRequests, c.longLog = true, 1
		c.read(t, logtest.Write(t, dir, "a.log", []byte(log.String())), logtest.Write(t, dir, "b.log", []byte(other.String())))
		assert.Empty(t, c.warnings)
		var ends []model.Instant
		for _, batch := range c.batches {
			for _, served := range batch.Served {
				ends = append(ends, served.End)
			}
		}
		assert.Len(t, ends, 2*count+1)
		assert.True(t, slices.IsSorted(ends), place)
		assert.Equal(t, []time.Time{logtest.At(0), logtest.At((count - 1) * 100)}, []time.Time{c.coverage()[0].First, c.coverage()[0].Last})
	}
}

func TestOneHeaderThatIsDatedFarAheadIsNoSignOfJoinedLogs(t *testing.T) {
	got := readFolder(t, map[string]string{"a.log": etcdAt("2025-07-15T07:39:59.000Z") + klogAt("0715 07:40:00") + klogAt("0716 07:40:01") + klogAt("0715 07:40:02")})
	assert.Empty(t, got.warnings)
	assert.Equal(t, "2025-07-15 07:40:02", got.coverage()[0].Last.Format(time.DateTime))
}

func TestAPreviousLogIsTheEarlierLifeOfItsServer(t *testing.T) {
	first, second := klogAt("0715 07:40:00"), klogAt("0715 07:45:00")
	for name, c := range map[string]struct{ previous, current string }{
		"two lives":           {first, second},
		"one life, twice":     {first + second, first + second},
		"a copy that is cut":  {first + second, first},
		"nothing in this one": {first + second, ""},
	} {
		t.Run(name, func(t *testing.T) {
			got := readFolder(t, map[string]string{"api-previous.log": c.previous, "api.log": c.current})
			assert.Equal(t, []string{"0715 07:40:00", "0715 07:45:00"}, got.messages())
			require.Len(t, got.coverage(), 1)
			assert.Equal(t, "api.log", filepath.Base(got.coverage()[0].Server.Instance))
		})
	}
}
