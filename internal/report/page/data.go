package page

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/report"
	"github.com/klogtrace/klogtrace/internal/report/sample"
)

const (
	// maxOffsets is enough changes of daylight saving time for any real log.
	maxOffsets = 64
	// maxStepIncidents is how many incidents of one step link to each other.
	maxStepIncidents = 16
)

// summary is the part of the data that is small whatever the log holds. web/types.ts declares the same types.
type summary struct {
	Verdict    string            `json:"verdict"`
	Scope      []string          `json:"scope"`
	Filter     string            `json:"filter,omitempty"`
	Chronology []step            `json:"chronology,omitempty"`
	Input      report.Input      `json:"input"`
	Servers    []server          `json:"servers"`
	Zone       string            `json:"zone"`
	Offsets    []offset          `json:"offsets"`
	Causes     []causeLook       `json:"causes"`
	Tracks     []*sample.Track   `json:"tracks,omitempty"`
	Recurring  []recurrence      `json:"recurring,omitempty"`
	Lanes      []string          `json:"lanes"`
	Counts     sample.Counts     `json:"counts"`
	Grids      []report.FullGrid `json:"grids,omitempty"`
}

type server struct {
	report.Server
	// Label is the short form of its name.
	Label string `json:"label"`
}

type recurrence struct {
	report.Recurrence
	// Period is in the words of the verdict.
	Period string `json:"every,omitempty"`
}

type step struct {
	Time     time.Time  `json:"time"`
	Severity model.Harm `json:"severity"`
	Text     string     `json:"text"`
	// Incidents has the IDs of the cause and of some of those that followed from it.
	Incidents []string `json:"incidents"`
	// Rank is lower for a step that is more worth showing.
	Rank int `json:"rank"`
}

// offset is the zone's distance from UTC from some time on, both in
// milliseconds. With it the page does not depend on the reader's zones.
type offset struct {
	From int64 `json:"from"`
	By   int   `json:"by"`
}

// gridRow is a row with the index of its table. Rows travel apart from their tables, so that they can be cut like any list.
type gridRow struct {
	Grid int `json:"grid"`
	*report.GridRow
}

// writeData writes one JSON object of at most that many bytes. The encoder escapes
// <, > and &, so no text can end the element that holds it. That makes text up to
// six times as long, and so the limit is applied here, to what is written.
func writeData(out *bufio.Writer, r *report.Report, t *sample.Sample, room int) error {
	// frame is more than the keys and brackets around the lists take.
	const frame = 1000
	head, err := json.Marshal(summarize(r, t))
	if err != nil {
		return err
	}
	fmt.Fprintf(out, `{"summary":%s`, head)
	w := &listWriter{out: out, room: room - frame - len(head)}
	// Each list may take a part of the room that is left, and the requests all of it.
	writeList(w, "findings", t.Findings, w.room/8)
	writeList(w, "incidents", t.Incidents, w.room/8)
	writeList(w, "parts", t.Parts, w.room/8)
	w.writeTraffic(t.Traffic, w.room/4)
	writeList(w, "rows", rowsOf(t.Tables), w.room/8)
	writeList(w, "marks", t.Marks, w.room/8)
	writeList(w, "bands", t.Bands, w.room/8)
	writeList(w, "stalls", t.Stalls, w.room/8)
	writeList(w, "operations", t.Operations, w.room/6)
	writeList(w, "records", t.Records, w.room/3)
	writeList(w, "requests", t.Requests, w.room)
	fmt.Fprintf(out, `,"is_cut":%t}`, w.isCut)
	return w.err
}

type listWriter struct {
	out   *bufio.Writer
	room  int
	isCut bool
	err   error
}

// writeList writes the first items that fit into that many bytes, one by one, so that the whole is never in memory.
func writeList[T any](w *listWriter, key string, items []T, share int) {
	fmt.Fprintf(w.out, `,"%s":[`, key)
	separator := "\n"
	for i := range items {
		text, err := json.Marshal(items[i])
		size := len(separator) + len(text)
		if err != nil || size > share {
			w.isCut, w.err = true, cmp.Or(w.err, err)
			break
		}
		fmt.Fprintf(w.out, "%s%s", separator, text)
		share, w.room, separator = share-size, w.room-size, ",\n"
	}
	fmt.Fprint(w.out, "]")
}

// writeTraffic leaves out the single requests if they take more than that many bytes.
func (w *listWriter) writeTraffic(traffic *sample.Traffic, share int) {
	text, err := json.Marshal(traffic)
	if len(text) > share {
		text, err = json.Marshal(sample.Traffic{Ways: traffic.Ways, Shown: traffic.Shown, Tables: traffic.Tables})
		w.isCut = true
	}
	w.room, w.err = w.room-len(text), cmp.Or(w.err, err)
	fmt.Fprintf(w.out, `,"traffic":%s`, text)
}

func summarize(r *report.Report, t *sample.Sample) *summary {
	s := &summary{
		Verdict: r.Verdict, Scope: r.Scope(), Filter: r.Filter, Input: r.Input, Servers: []server{}, Zone: r.Zone.String(), Offsets: offsets(r),
		Causes: causeLooks[:], Tracks: t.Tracks, Lanes: t.Lanes, Counts: t.Counts, Grids: t.Tables,
	}
	for _, found := range r.Recurring {
		s.Recurring = append(s.Recurring, recurrence{found, found.Every()})
	}
	for _, told := range r.Chronology {
		var ids []string
		for _, index := range told.Incidents[:min(len(told.Incidents), maxStepIncidents)] {
			ids = append(ids, sample.IncidentID(index))
		}
		s.Chronology = append(s.Chronology, step{Time: told.Time, Severity: told.Severity, Text: told.Text, Incidents: ids})
	}
	for rank, i := range r.StepsByWeight() {
		s.Chronology[i].Rank = rank
	}
	_, labels := r.Labels()
	for i := range r.Servers {
		listed := server{r.Servers[i], labels[i]}
		if answerer := t.Answerers[listed.Name]; answerer != listed.Name {
			listed.LogOf = answerer
		}
		s.Servers = append(s.Servers, listed)
	}
	return s
}

// rowsOf lists the first row of each table, then the second, and so on, so that a cut takes the lightest.
func rowsOf(grids []report.FullGrid) (rows []gridRow) {
	for place, found := 0, true; found; place++ {
		found = false
		for i := range grids {
			if place < len(grids[i].Rows) {
				rows, found = append(rows, gridRow{i, &grids[i].Rows[place]}), true
			}
		}
	}
	return rows
}

func offsets(r *report.Report) (all []offset) {
	for at := r.Input.First.In(r.Zone); len(all) < maxOffsets; {
		_, seconds := at.Zone()
		all = append(all, offset{at.UnixMilli(), seconds * int(time.Second/time.Millisecond)})
		if _, at = at.ZoneBounds(); at.IsZero() || at.After(r.Input.Last) {
			break
		}
	}
	return all
}
