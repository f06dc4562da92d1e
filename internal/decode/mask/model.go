package mask

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/klogtrace/klogtrace/internal/model"
)

// The walks are made from the types, so a text that the model gains is masked too.
var (
	walkTrace = walkOf(reflect.TypeFor[model.Trace](), nil)
	walkEvent = walkOf(reflect.TypeFor[model.Event](), nil)
)

// Trace masks every text of a trace.
func Trace(t *model.Trace) { walkTrace(reflect.ValueOf(t).Elem()) }

// Event masks every text of an event.
func Event(e *model.Event) { walkEvent(reflect.ValueOf(e).Elem()) }

type walk func(reflect.Value)

// walkOf returns nil for a type that holds no text of a log. A named string is one of our own
// constants, and a Server is shared. outer lists the types that this one lies in.
func walkOf(t reflect.Type, outer []reflect.Type) walk {
	switch {
	case t == reflect.TypeFor[string]():
		return maskString
	case t == reflect.TypeFor[model.Fields]():
		return maskFields
	case t == reflect.TypeFor[model.Server](), slices.Contains(outer, t):
		return nil
	case t.Kind() == reflect.Struct:
		return walkOfStruct(t, append(outer, t))
	case t.Kind() != reflect.Pointer && t.Kind() != reflect.Slice && t.Kind() != reflect.Array:
		return nil
	}
	inner := walkOf(t.Elem(), outer)
	switch {
	case inner == nil:
		return nil
	case t.Kind() == reflect.Pointer:
		return func(v reflect.Value) {
			if !v.IsNil() {
				inner(v.Elem())
			}
		}
	}
	return func(v reflect.Value) {
		for i := range v.Len() {
			inner(v.Index(i))
		}
	}
}

func walkOfStruct(t reflect.Type, outer []reflect.Type) walk {
	var indexes []int
	var walks []walk
	for i := range t.NumField() {
		if field := t.Field(i); field.IsExported() {
			if inner := walkOf(field.Type, outer); inner != nil {
				indexes, walks = append(indexes, i), append(walks, inner)
			}
		}
	}
	if walks == nil {
		return nil
	}
	return func(v reflect.Value) {
		for i, inner := range walks {
			inner(v.Field(indexes[i]))
		}
	}
}

func maskString(v reflect.Value) {
	if masked := Text(v.String()); masked != v.String() {
		v.SetString(masked)
	}
}

func maskFields(v reflect.Value) {
	fields, _ := reflect.TypeAssert[*model.Fields](v.Addr())
	for i := range *fields {
		field := &(*fields)[i]
		field.Key = Text(field.Key)
		if field.Text != "" {
			field.Text = Value(field.Key, field.Text)
		} else if secretEnding(field.Key) != "" && isSecretPair(field.Key, strconv.FormatInt(field.Number, 10)) {
			field.Text, field.Number = Hidden, 0
		}
	}
}
