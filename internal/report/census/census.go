// Package census counts all requests of the audit logs and the request lines, the
// fast ones too: who sent what, and how long that usually took. Its memory is bounded,
// and a request whose names are known costs no allocation.
package census

import (
	"slices"
	"strconv"

	"github.com/klogtrace/klogtrace/internal/model"
)

// By is what the requests of a row have in common.
type By string

// The ways to group requests.
const (
	User      By = "user"
	Agent     By = "agent"
	Verb      By = "verb"
	Resource  By = "resource"
	Namespace By = "namespace"
	Code      By = "code"
)

// Ways lists all values of By.
var Ways = []By{User, Agent, Verb, Resource, Namespace, Code}

// None names the row of the requests that have no such value.
const None = "(none)"

var codes = func() (names [1000]string) {
	for code := 1; code < len(names); code++ {
		names[code] = strconv.Itoa(code)
	}
	return names
}()

// NameOf returns a request's value, or "".
func (by By) NameOf(request *model.Served) string {
	switch by {
	case User:
		return request.User
	case Agent:
		return request.Program
	case Verb:
		return request.Action.Verb
	case Resource:
		return request.Action.Target
	case Namespace:
		return request.Namespace
	default:
		return codes[request.Status] // A status has three digits.
	}
}

// Census takes requests in about the order in which they ended.
type Census struct {
	// Observe, if set, is shown each request that is counted. It must not keep the pointer.
	Observe func(*model.Served)

	counters []*counter
	all      tally
	once     once
	hasUsers bool
}

// New returns a Census with a table for each of those ways.
func New(ways []By) *Census {
	c := &Census{all: newTally()}
	c.once.count = c.count
	for _, by := range ways {
		c.Include(by)
	}
	return c
}

// Include adds a table, before the first request.
func (c *Census) Include(by By) {
	if c.counterOf(by) == nil {
		c.counters = append(c.counters, newCounter(by))
	}
}

func (c *Census) counterOf(by By) *counter {
	if i := slices.IndexFunc(c.counters, func(known *counter) bool { return known.by == by }); i >= 0 {
		return c.counters[i]
	}
	return nil
}

// Add takes a request that has ended and is no stream. It counts once, however many logs tell of it.
func (c *Census) Add(request *model.Served) { c.once.add(request) }

func (c *Census) count(request *model.Served) {
	one := measure(request)
	c.all.add(one)
	c.hasUsers = c.hasUsers || request.User != ""
	for _, counter := range c.counters {
		counter.add(counter.by.NameOf(request), one)
	}
	if c.Observe != nil {
		c.Observe(request)
	}
}

// Finish counts the requests that wait for another log. It comes before Total and Table.
func (c *Census) Finish() { c.once.release(model.Never) }

// HasUsers reports whether any request names its user. Request lines do not.
func (c *Census) HasUsers() bool { return c.hasUsers }

// Total sums up all requests.
func (c *Census) Total() Figures { return c.all.figures() }

// Table returns up to that many rows of a table that was included.
func (c *Census) Table(by By, rows int) Table { return c.counterOf(by).table(rows) }
