package merge

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"io"

	"github.com/klogtrace/klogtrace/internal/input/scratch"
	"github.com/klogtrace/klogtrace/internal/model"
)

// PageSize is how much of a queue is stored, and later loaded, at a time.
const PageSize = 256 << 10

// queue holds items that are in order, and cannot be merged yet.
type queue struct {
	space *scratch.Space
	pages []storedPage
	// open is the page that is being filled.
	open storedPage
}

// storedPage has its items either in memory or in the temporary file.
type storedPage struct {
	items   []Item
	size    int
	encoded *io.SectionReader
	// servers stay in memory, so that all items of a server still point to the same one.
	servers []serverRun
}

func (p *storedPage) add(it Item) { p.items, p.size = append(p.items, it), p.size+it.Size }

// serverRun says that the items before end, and after the run before it, are of that server.
type serverRun struct {
	server *model.Server
	end    int
}

func (q *queue) isEmpty() bool { return len(q.pages)+len(q.open.items) == 0 }

func (q *queue) add(it Item) error {
	if q.open.add(it); q.open.size < PageSize {
		return nil
	}
	return q.closePage()
}

func (q *queue) addPage(items []Item) error {
	q.open.items = items
	for i := range items {
		q.open.size += items[i].Size
	}
	return q.closePage()
}

// closePage must follow the last add.
func (q *queue) closePage() (err error) {
	page := q.open
	q.open = storedPage{}
	if len(page.items) == 0 {
		return nil
	}
	if !q.space.Reserve(page.size) {
		if err = page.moveTo(q.space); err != nil {
			return fmt.Errorf("cannot set items aside for merging: %w", err)
		}
	}
	q.pages = append(q.pages, page)
	return nil
}

func (p *storedPage) moveTo(s *scratch.Space) (err error) {
	for i := range p.items {
		server := p.items[i].server()
		if len(p.servers) == 0 || p.servers[len(p.servers)-1].server != *server {
			p.servers = append(p.servers, serverRun{server: *server})
		}
		p.servers[len(p.servers)-1].end, *server = i+1, nil
	}
	var encoded bytes.Buffer
	if err = gob.NewEncoder(&encoded).Encode(p.items); err != nil {
		return err
	}
	p.items = nil
	p.encoded, err = s.Store(&encoded)
	return err
}

// next takes the oldest closed page, or returns nil.
func (q *queue) next() ([]Item, error) {
	if len(q.pages) == 0 {
		return nil, nil
	}
	page := q.pages[0]
	q.pages[0] = storedPage{}
	q.pages = q.pages[1:]
	if page.encoded == nil {
		q.space.Release(page.size)
		return page.items, nil
	}
	if err := gob.NewDecoder(page.encoded).Decode(&page.items); err != nil {
		return nil, fmt.Errorf("cannot read the temporary file: %w", err)
	}
	from := 0
	for _, run := range page.servers {
		for ; from < run.end; from++ {
			*page.items[from].server() = run.server
		}
	}
	return page.items, nil
}

// clear drops all items.
func (q *queue) clear() {
	for _, page := range q.pages {
		if page.encoded == nil {
			q.space.Release(page.size)
		}
	}
	q.pages, q.open = nil, storedPage{}
}
