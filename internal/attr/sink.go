package attr

import "strconv"

// Sink takes attributes. A pcommon.Map is one.
type Sink interface {
	PutStr(key, value string)
	PutInt(key string, value int64)
	PutDouble(key string, value float64)
	PutBool(key string, value bool)
}

// putText sets an attribute unless its value is empty.
func putText[S Sink, T ~string](to S, key string, value T) {
	if value != "" {
		to.PutStr(key, string(value))
	}
}

// putFlag sets an attribute only if it is true.
func putFlag[S Sink](to S, key string, isSet bool) {
	if isSet {
		to.PutBool(key, true)
	}
}

// TextSink is a Sink that takes every value as text, in the form that the
// command both shows and filters by.
type TextSink func(key, value string)

// PutStr passes on a text as it is.
func (put TextSink) PutStr(key, value string) { put(key, value) }

// PutInt passes on an integer in decimal.
func (put TextSink) PutInt(key string, value int64) { put(key, strconv.FormatInt(value, 10)) }

// PutDouble passes on a number without an exponent.
func (put TextSink) PutDouble(key string, value float64) {
	put(key, strconv.FormatFloat(value, 'f', -1, 64))
}

// PutBool passes on "true" or "false".
func (put TextSink) PutBool(key string, value bool) { put(key, strconv.FormatBool(value)) }
