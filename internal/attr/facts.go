package attr

import "github.com/klogtrace/klogtrace/internal/model"

// Attribute names that let a reader know all that the decoder knew, also where the text of an error was removed.
const (
	FailedWebhook    = "apiserver.failure.webhook"
	FailedWebhookHow = "apiserver.failure.webhook_error_type"
	FailedInEtcd     = "apiserver.failure.from_etcd"
)

// Value is the value of an attribute. A pcommon.Value is one.
type Value interface {
	Str() string
	Int() int64
	Double() float64
	Bool() bool
}

// Facts lists the attributes of a T, each with the field that it stands for. The one
// list serves writing and reading. A field with its zero value has no attribute.
type Facts[T any] struct {
	inOrder []fact[T]
	byName  map[string]*fact[T]
}

// fact has one of the four ways to a field.
type fact[T any] struct {
	name   string
	text   func(*T) *string
	flag   func(*T) *bool
	count  func(*T) *int
	number func(*T) *float64
}

func factsOf[T any](facts ...fact[T]) *Facts[T] {
	byName := map[string]*fact[T]{}
	for i := range facts {
		byName[facts[i].name] = &facts[i]
	}
	return &Facts[T]{facts, byName}
}

func text[T any](name string, in func(*T) *string) fact[T]    { return fact[T]{name: name, text: in} }
func flag[T any](name string, in func(*T) *bool) fact[T]      { return fact[T]{name: name, flag: in} }
func count[T any](name string, in func(*T) *int) fact[T]      { return fact[T]{name: name, count: in} }
func number[T any](name string, in func(*T) *float64) fact[T] { return fact[T]{name: name, number: in} }

// Put puts the attributes of a value.
func Put[T any, S Sink](facts *Facts[T], from *T, to S) {
	for i := range facts.inOrder {
		switch f := &facts.inOrder[i]; {
		case f.text != nil:
			putText(to, f.name, *f.text(from))
		case f.flag != nil:
			putFlag(to, f.name, *f.flag(from))
		case f.count != nil && *f.count(from) != 0:
			to.PutInt(f.name, int64(*f.count(from)))
		case f.number != nil && *f.number(from) != 0:
			to.PutDouble(f.name, *f.number(from))
		}
	}
}

// Set gives a value one attribute, and reports whether it is among the facts.
func Set[T any, V Value](facts *Facts[T], on *T, name string, value V) bool {
	switch f := facts.byName[name]; {
	case f == nil:
		return false
	case f.text != nil:
		*f.text(on) = value.Str()
	case f.flag != nil:
		*f.flag(on) = value.Bool()
	case f.count != nil:
		*f.count(on) = int(value.Int())
	default:
		*f.number(on) = value.Double()
	}
	return true
}

// RequestFacts holds all of a request but its method.
var RequestFacts = factsOf(
	text(Verb, func(r *model.Request) *string { return &r.Verb }),
	text(Group, func(r *model.Request) *string { return &r.Group }),
	text(Version, func(r *model.Request) *string { return &r.Version }),
	text(Resource, func(r *model.Request) *string { return &r.Resource }),
	text(Subresource, func(r *model.Request) *string { return &r.Subresource }),
	text(Namespace, func(r *model.Request) *string { return &r.Namespace }),
	text(Name, func(r *model.Request) *string { return &r.Name }),
	text(Scope, func(r *model.Request) *string { return &r.Scope }),
	text(Path, func(r *model.Request) *string { return &r.Path }),
	text(ClientAddress, func(r *model.Request) *string { return &r.ClientAddress }),
	text(ProtocolVersion, func(r *model.Request) *string { return &r.Protocol }),
	text(UserAgent, func(r *model.Request) *string { return &r.UserAgent }),
	text(UserAgentName, func(r *model.Request) *string { return &r.Program }),
	text(User, func(r *model.Request) *string { return &r.User }),
	count(Status, func(r *model.Request) *int { return &r.Status }),
	text(PriorityLevel, func(r *model.Request) *string { return &r.PriorityLevel }),
	text(FlowSchema, func(r *model.Request) *string { return &r.FlowSchema }),
	flag(Measured, func(r *model.Request) *bool { return &r.IsMeasured }),
)

// FailureFacts holds all of a failure but its message, which is the span's status.
var FailureFacts = factsOf(
	text(ErrorType, func(f *model.Failure) *string { return (*string)(&f.Type) }),
	text(FailedWebhook, func(f *model.Failure) *string { return &f.Webhook }),
	text(FailedWebhookHow, func(f *model.Failure) *string { return (*string)(&f.WebhookError) }),
	flag(FailedInEtcd, func(f *model.Failure) *bool { return &f.IsFromEtcd }),
)

// SetMethod gives a method one attribute, and reports whether it is one of a method's two.
func SetMethod[V Value](method *string, name string, value V) bool {
	if name == MethodOriginal || (name == Method && *method == "") {
		*method = value.Str()
	}
	return name == MethodOriginal || name == Method
}
