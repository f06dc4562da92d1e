package exports

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format"
	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
)

// document is an object at the top of the JSON. Its lists are streamed, and its other members are collected.
type document struct {
	export  *jsonExport
	members []byte

	isList, isAPIObject, isTooLarge bool
	// waiting holds the events that came before the name of their stream.
	waiting     []waitingEvent
	waitingSize int
}

type waitingEvent struct {
	value []byte
	line  int64
}

func (d *document) object() []byte {
	return slices.Concat(bytes.TrimSuffix(d.members, []byte(",")), []byte("}"))
}

func (d *document) shared() *envelope.Record {
	var shared envelope.Record
	shared.SetJSON(d.object())
	return &shared
}

func (d *document) member() (err error) {
	e, from := d.export, len(d.members)
	if c, err := e.in.peek(); err != nil || c != '"' {
		return cmp.Or(err, unexpected(c))
	}
	e.value, err = e.in.appendValue(e.value[:0])
	if errors.Is(err, errTooLarge) {
		err = damageError{err}
	}
	if err != nil {
		return err
	}
	if err = e.in.expect(':'); err != nil {
		return err
	}
	key := jsonscan.Value(e.value).Text()
	if isListKey(key) && !d.isEntry() && e.in.accept('[') {
		return d.list(key)
	}
	d.isAPIObject = d.isAPIObject || key == "apiVersion"
	d.members = append(append(d.members, e.value...), ':')
	valueAt := len(d.members)
	d.members, err = e.in.appendValue(d.members)
	switch {
	case errors.Is(err, errTooLarge):
		d.members, d.isTooLarge = d.members[:from], true
		return nil
	case err != nil:
		d.members = d.members[:from]
		return err
	case key == "awslogs" && e.depth == 0:
		d.isList, err = true, e.lambdaEvent(d.members[valueAt:])
	}
	d.members = append(d.members, ',')
	return err
}

// isEntry reports whether the members so far are a logger's entry, in which any key is just a pair.
func (d *document) isEntry() bool {
	format.Classify(d.object(), &d.export.class)
	return d.export.class.Kind == format.KlogJSON
}

func (d *document) list(key string) error {
	e, shared := d.export, d.shared()
	d.isList = true
	switch {
	case key == itemsKey:
		return e.list(func(value []byte, line int64) error { return e.logLine(&envelope.Record{}, value, line) })
	case key == "logEvents" && len(shared.AppendIdentity(nil)) == 0:
		return e.list(d.wait) // With sorted keys the events come before the name of their stream.
	}
	return e.list(func(value []byte, line int64) error { return e.element(shared, value, line) })
}

// wait holds an event. CloudWatch's payloads are far smaller than the limit, so a longer list is not one of them.
func (d *document) wait(value []byte, line int64) error {
	const overhead = 32
	d.waiting, d.waitingSize = append(d.waiting, waitingEvent{bytes.Clone(value), line}), d.waitingSize+len(value)+overhead
	if d.waitingSize > 2*maxRecordSize {
		return d.passWaiting()
	}
	return nil
}

func (d *document) passWaiting() error {
	if len(d.waiting) == 0 {
		return nil
	}
	waiting, shared := d.waiting, d.shared()
	d.waiting, d.waitingSize = nil, 0
	for _, event := range waiting {
		if err := d.export.element(shared, event.value, event.line); err != nil {
			return err
		}
	}
	return nil
}
