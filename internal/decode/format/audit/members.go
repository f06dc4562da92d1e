package audit

import "github.com/klogtrace/klogtrace/internal/decode/jsonscan"

// member is a member of an event that this package knows.
type member uint8

const (
	memberID member = iota + 1
	memberStage
	memberURI
	memberVerb
	memberUser
	memberUserAgent
	memberStatus
	memberReceived
	memberStageTime
	// Peek needs the members above, and none of those below.
	memberLevel
	memberSourceIPs
	memberObjectRef
	memberAnnotations
	memberBody
)

// memberOf knows each member by Kubernetes's name and by that of AKS's column.
// It is a switch, which is faster than a map, because every line comes here.
func memberOf(name []byte) member {
	switch string(name) {
	case "auditID", "AuditId":
		return memberID
	case "stage", "Stage":
		return memberStage
	case "requestURI", "RequestUri":
		return memberURI
	case "verb", "Verb":
		return memberVerb
	case "user", "User":
		return memberUser
	case "userAgent", "UserAgent":
		return memberUserAgent
	case "responseStatus", "ResponseStatus":
		return memberStatus
	case "requestReceivedTimestamp", "RequestReceivedTime":
		return memberReceived
	case "stageTimestamp", "StageReceivedTime":
		return memberStageTime
	case "level", "Level":
		return memberLevel
	case "sourceIPs", "SourceIps":
		return memberSourceIPs
	case "objectRef", "ObjectRef":
		return memberObjectRef
	case "annotations", "Annotations":
		return memberAnnotations
	case "requestObject", "responseObject", "RequestObject", "ResponseObject":
		return memberBody
	}
	return 0
}

// iterate starts on an object or array, which Azure's tools may have put in a string.
func iterate(value jsonscan.Value) jsonscan.Iterator {
	if value.IsString() {
		value = value.AppendText(make([]byte, 0, len(value)))
	}
	return jsonscan.Iterate(value)
}

// find returns the member of that name, or nil.
func find(object jsonscan.Value, name string) jsonscan.Value {
	for it := iterate(object); it.Next(); {
		if string(it.Key) == name {
			return it.Value
		}
	}
	return nil
}

// onlyString returns nil for null, and for any other value where a string belongs.
func onlyString(value jsonscan.Value) jsonscan.Value {
	if !value.IsString() {
		return nil
	}
	return value
}
