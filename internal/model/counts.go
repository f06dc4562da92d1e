package model

import (
	"cmp"
	"slices"
	"strings"
)

// MaxNames is how many names Counts holds.
const MaxNames = 32

// Counts counts by name in bounded memory. When it is full, a new name takes the
// place of the rarest, so a frequent one is found however late it comes.
type Counts struct {
	names []nameCount
	// IsPartial is set once a name has lost its place.
	IsPartial bool
}

type nameCount struct {
	name  string
	count int
	// credit is the weight of the name that this one replaced. Without it, a
	// newcomer would always be the next to go.
	credit int
}

// Add counts a name n times. It copies a new name.
func (c *Counts) Add(name string, n int) {
	if name == "" {
		return
	}
	rarest := 0
	for i := range c.names {
		known := &c.names[i]
		if known.name == name {
			known.count += n
			return
		}
		if known.weight() < c.names[rarest].weight() {
			rarest = i
		}
	}
	added := nameCount{name: strings.Clone(name), count: n}
	if len(c.names) < MaxNames {
		c.names = append(c.names, added)
		return
	}
	added.credit = c.names[rarest].weight()
	c.names[rarest], c.IsPartial = added, true
}

func (n *nameCount) weight() int { return n.count + n.credit }

// Merge adds other counts.
func (c *Counts) Merge(other *Counts) {
	for _, known := range other.names {
		c.Add(known.name, known.count)
	}
	c.IsPartial = c.IsPartial || other.IsPartial
}

// Of returns how often a name was counted. It is too low for one that had lost its place.
func (c *Counts) Of(name string) int {
	for i := range c.names {
		if c.names[i].name == name {
			return c.names[i].count
		}
	}
	return 0
}

// Len returns how many names it holds.
func (c *Counts) Len() int { return len(c.names) }

// Sorted returns the names, the commonest first.
func (c *Counts) Sorted() (names []string) {
	sorted := append(make([]nameCount, 0, MaxNames), c.names...)
	slices.SortFunc(sorted, func(a, b nameCount) int { return cmp.Or(cmp.Compare(b.count, a.count), cmp.Compare(a.name, b.name)) })
	names = slices.Grow(names, len(sorted))
	for _, known := range sorted {
		names = append(names, known.name)
	}
	return names
}
