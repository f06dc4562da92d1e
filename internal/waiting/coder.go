package waiting

import (
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// coder turns traces and events into bytes, or back. One list of fields serves both ways. It leaves out
// the server, and what diagnosis adds. The bytes never leave the process, so they have no version and no checks.
// gob would do, but took more time than all the rest of the diagnosis.
type coder struct {
	isReading bool
	out       []byte
	// in is a string, so that the texts that are read share its memory.
	in string
	// known holds the words so far.
	known []string
}

func (c *coder) newItem(at model.Instant, server *model.Server, isTrace bool) Item {
	it := Item{At: at}
	if isTrace {
		it.Trace = &model.Trace{Server: server}
	} else {
		it.Event = &model.Event{Server: server}
	}
	c.item(&it)
	return it
}

func (c *coder) item(it *Item) {
	if it.Trace != nil {
		c.trace(it.Trace, it.At)
	} else {
		c.event(it.Event)
	}
}

func (c *coder) trace(t *model.Trace, at model.Instant) {
	c.bytes(t.ID[:])
	c.texts(&t.AuditID, &t.Name, &t.Message)
	word(c, &t.Position.Path)
	word(c, &t.Source)
	word(c, &t.Work)
	number(c, &t.Number)
	number(c, &t.Position.Line)
	c.flags(&t.Incomplete, &t.IsFlat, &t.IsList)
	if isSet(c, &t.Request) {
		c.request(t.Request)
	}
	if isSet(c, &t.Call) {
		c.texts(&t.Call.Resource, &t.Call.Operation, &t.Call.Key, &t.Call.GoType)
		c.flags(&t.Call.IsUpdate)
	}
	for i := range length(c, &t.Items) {
		c.span(&t.Items[i], at)
	}
}

func (c *coder) span(item *model.Item, at model.Instant) {
	c.bytes(item.ID[:])
	c.near(at, &item.Start)
	c.near(at, &item.End)
	number(c, &item.Parent)
	number(c, &item.Printed)
	number(c, &item.Part)
	c.flags(&item.DiffersFromPrint, &item.IsEtcdCall, &item.IsEstimated, &item.IsExecution, &item.CoversAdmission, &item.PrecedesResponse)
	c.texts(&item.Name)
	word(c, &item.Cause)
	c.fields(&item.Fields)
	if isSet(c, &item.Webhook) {
		w := item.Webhook
		c.texts(&w.Name, &w.Configuration)
		word(c, &w.Type)
		word(c, &w.Outcome)
	}
	if isSet(c, &item.Failure) {
		f := item.Failure
		c.texts(&f.Message, &f.Webhook)
		word(c, &f.Type)
		word(c, &f.WebhookError)
		c.flags(&f.IsFromEtcd)
	}
}

func (c *coder) request(r *model.Request) {
	c.texts(&r.Verb, &r.Method, &r.Group, &r.Version, &r.Resource, &r.Subresource, &r.Scope, &r.Protocol, &r.UserAgent, &r.Program,
		&r.User, &r.PriorityLevel, &r.FlowSchema, &r.ClientAddress, &r.Path, &r.Namespace, &r.Name)
	word(c, &r.Lease)
	number(c, &r.Status)
	c.flags(&r.IsMeasured, &r.IsStream, &r.IsStored, &r.IsBuiltIn, &r.IsAggregated)
}

func (c *coder) event(e *model.Event) {
	c.bytes(e.UID[:])
	c.bytes(e.TraceID[:])
	c.time(&e.Time)
	c.texts(&e.AuditID, &e.Message, &e.Summary, &e.CodeFile, &e.Webhook, &e.URL, &e.LeaseOperation, &e.LeaseName,
		&e.LeaseWebhook, &e.Method, &e.Path, &e.AggregatedAPI, &e.Subject, &e.LostBlock.Webhook)
	word(c, &e.LogFile)
	word(c, &e.Kind)
	word(c, &e.ErrorType)
	word(c, &e.Outcome)
	word(c, &e.Source)
	word(c, &e.Problem.Kind)
	word(c, &e.Problem.Reason)
	word(c, &e.LostBlock.Cause)
	number(c, &e.Severity)
	number(c, &e.CodeLine)
	number(c, &e.LogLine)
	number(c, &e.BlockNumber)
	number(c, &e.LostBlock.Length)
	c.flags(&e.IsFirstStart, &e.IsRepeat, &e.IsToldLate, &e.IsRestart, &e.IsFailedStart)
	c.fields(&e.Fields)
	if isSet(c, &e.Request) {
		c.request(e.Request)
	}
}

func (c *coder) fields(fields *model.Fields) {
	for i := range length(c, fields) {
		field := &(*fields)[i]
		c.texts(&field.Key, &field.Text)
		number(c, &field.Number)
	}
}

// exchange writes a value, or reads one in its place.
func (c *coder) exchange(value uint64) uint64 {
	if !c.isReading {
		c.out = binary.AppendUvarint(c.out, value)
		return value
	}
	value, size := binary.Uvarint([]byte(c.in))
	c.in = c.in[size:]
	return value
}

func number[T ~int | ~int64 | ~uint8](c *coder, n *T) { *n = T(c.exchange(uint64(*n))) }

// near stores how long before a time another lies, which is a short number.
func (c *coder) near(base model.Instant, at *model.Instant) {
	*at = base - model.Instant(c.exchange(uint64(base-*at)))
}

func (c *coder) time(t *time.Time) {
	seconds, nanoseconds := c.exchange(uint64(t.Unix())), c.exchange(uint64(t.Nanosecond()))
	if c.isReading {
		*t = time.Unix(int64(seconds), int64(nanoseconds)).UTC()
	}
}

func (c *coder) flags(flags ...*bool) {
	var bits uint64
	for i, flag := range flags {
		if *flag {
			bits |= 1 << i
		}
	}
	bits = c.exchange(bits)
	for i, flag := range flags {
		*flag = bits&(1<<i) != 0
	}
}

func (c *coder) bytes(fixed []byte) {
	if c.isReading {
		c.in = c.in[copy(fixed, c.in):]
	} else {
		c.out = append(c.out, fixed...)
	}
}

func (c *coder) texts(texts ...*string) {
	if !c.isReading {
		out := c.out
		for _, text := range texts {
			out = append(binary.AppendUvarint(out, uint64(len(*text))), *text...)
		}
		c.out = out
		return
	}
	in := c.in
	for _, text := range texts {
		length, size := binary.Uvarint([]byte(in))
		// An empty part of the bytes would keep them all alive.
		if in = in[size:]; length > 0 {
			*text, in = in[:length], in[length:]
		}
	}
	c.in = in
}

// word is for a value of a short list. Those are kept without being copied, and must not keep all the bytes alive.
func word[T ~string](c *coder, value *T) {
	text := string(*value)
	place := 0
	if !c.isReading {
		place = slices.Index(c.known, text) + 1
	}
	if number(c, &place); place == 0 {
		c.texts(&text)
		c.known = append(c.known, strings.Clone(text))
		place = len(c.known)
	}
	*value = T(c.known[place-1])
}

// isSet reports whether a pointer is to point to something, and sees to it that it does.
func isSet[T any](c *coder, pointer **T) bool {
	set := *pointer != nil
	if c.flags(&set); set && c.isReading {
		*pointer = new(T)
	}
	return set
}

// length returns how long a list is to be, and sees to it that it is.
func length[S ~[]E, E any](c *coder, list *S) int {
	n := len(*list)
	if number(c, &n); n > 0 && c.isReading {
		*list = make(S, n)
	}
	return n
}
