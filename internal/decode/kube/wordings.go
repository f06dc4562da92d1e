package kube

import (
	"bytes"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/meaning"
	"github.com/klogtrace/klogtrace/internal/model"
)

// reading is what an entry is found to mean. Its strings may point into the entry.
type reading struct {
	model.Meaning
	// form and cause tell a second line about a failure from a second failure.
	form  form
	cause string
	// isEtcdsAnswer is set if the entry quotes etcd or its client.
	isEtcdsAnswer bool
}

// form is the way in which a line tells of a failure.
type form uint8

const (
	// fromCaller is the line of the code that met the failure.
	fromCaller form = iota
	// bareError is the error alone. After a warning, it is that warning's echo.
	bareError
	// mention is another message that quotes the error.
	mention
	// afterReturn is the line of a handler that returns after its request has timed out.
	afterReturn
	// droppedConnection is a line about a connection that the server itself closed, which may be harmless.
	droppedConnection
	// unlessEnding is a line that is normal while the server shuts down.
	unlessEnding
)

// opening is a way in which the message of an event begins. Its first letter
// may be of either case: most were capitalised when they became structured.
type opening struct {
	text string
	read func(e *klog.Entry, text, rest string) reading
}

var openings = []opening{
	{"Failed calling webhook, failing open ", webhookWarning(model.FailedOpen)},
	{"Failed calling webhook, failing closed ", webhookWarning(model.FailedClosed)},
	{"Panic calling webhook, failing open ", webhookWarning(model.FailedOpen)},
	{"Context canceled when calling webhook ", webhookWarning(model.Canceled)},
	{"Context Canceled when calling webhook ", webhookWarning(model.Canceled)},
	{"rejected by webhook ", webhookWarning(model.Rejected)},
	{"failed calling webhook \"", webhookError},
	{"failed calling admission webhook \"", webhookError},
	{"Internal error occurred: failed calling ", webhookError},
	{"admission webhook \"", webhookError},

	{"failed to ensure lease exists", lease("ensure")},
	{"failed to ensure node lease exists", lease("ensure")},
	{"failed to update lease", lease("update")},
	{"failed to update node lease", lease("update")},
	{"Will retry updating lease", lease("update")},
	{"failed 5 attempts to update lease", lease("update")},
	{"failed 5 attempts to update node lease", lease("update")},
	{"Failed to update lock", lease("update")},
	{"failed to renew lease", lease("renew")},
	{"error retrieving resource lock", lease("get")},
	{"Error retrieving lease lock", lease("get")},
	{"error initially creating leader election record", lease("create")},
	{"Error initially creating lease lock", lease("create")},
	{"Failed to release lock", lease("release")},
	{"Failed to release lease", lease("release")},

	{"timeout or abort while handling", timeout(fromCaller)},
	{"post-timeout activity", timeout(afterReturn)},

	{"Unable to authenticate the request", authenticationFailure},
	{"Failed to authenticate request from ", authenticationFailure}, // k3s and RKE2
	{handshakeError, handshakeFailure},
	{"Terminating all watchers from cacher ", terminatedWatchers},
}

// findOpening returns the opening that message begins with, or nil.
func findOpening[T scan.Text](message T) *opening { return rowOf(&openingsByText, message) }

var openingsByText = func() (byText beginnings[opening]) {
	for i, o := range openings {
		byText.add(strings.ToLower(o.text[:1])+o.text[1:], &openings[i])
		byText.add(strings.ToUpper(o.text[:1])+o.text[1:], &openings[i])
	}
	return byText
}()

// MayBeEvent is the quick test before History.Meaning. It takes the first line after
// the header, and whether the entry may be a warning, and does not allocate.
func MayBeEvent(text []byte, mayBeWarning bool) bool {
	if len(text) > 0 && text[0] == '"' {
		text = text[1:]
	}
	if scan.HasPrefix(text, handshakeError) {
		return bytes.Contains(text, []byte(aboutCertificate))
	}
	// In JSON, and in a quoted message, the quote before a webhook's name is escaped.
	if findOpening(text) != nil || beginsSign(text) || scan.HasPrefix(text, "failed calling ") || scan.HasPrefix(text, "admission webhook ") {
		return true
	}
	return mayBeWarning && mayMentionFailure(text)
}

func mayMentionFailure(text []byte) bool {
	return bytes.Contains(text, []byte(conversionError)) || bytes.Contains(text, []byte(etcdError)) ||
		bytes.Contains(text, []byte(dialFailed)) || bytes.Contains(text, []byte(cannotDecrypt)) || bytes.HasSuffix(text, []byte("=<"))
}

// recognize returns what an entry tells of, if anything. It goes by the wording
// and not by the severity, because the JSON logger prints warnings like info lines.
func recognize(e *klog.Entry, mayBeWarning bool) reading {
	text, err := e.Message, e.Value("err")
	if text == meaning.UnhandledError {
		text, err = err, ""
	}
	// Lines that the first does not announce may be another program's.
	if first, _, isLong := strings.Cut(text, "\n"); isLong && len(e.Pairs) == 0 && !klog.PromisesMore(first) {
		text = first
	}
	if o := findOpening(text); o != nil {
		return o.read(e, text, text[len(o.text):])
	}
	if e.Severity < model.Warning && !mayBeWarning {
		return reading{}
	}
	for _, text := range [...]string{err, text} {
		if found := mentionedWebhook(e, text); found.Kind != "" {
			return found
		}
	}
	if found := etcdAnswer(e, text, err); found.Kind != "" {
		return found
	}
	if err != "" {
		text += ": " + err
	}
	for _, find := range mentions {
		if found := find(text); found.Kind != "" {
			return found
		}
	}
	return reading{}
}

// mentions find a failure anywhere in a warning or an error. Errors wrap each
// other, so the deeper cause comes first.
var mentions = []func(text string) reading{dialFailure, encryptionFailure, aggregatedAPIFailure, watchCacheFailure, storageCallFailure}

// errorText returns the error of an entry whose message has the given rest.
func errorText(e *klog.Entry, rest string) string {
	if err := e.Value("err"); err != "" {
		return err
	}
	return rest
}
