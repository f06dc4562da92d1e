// Package audit reads the events of a Kubernetes audit log. It knows their
// syntax, and nothing of what their words mean.
//
// An event is one JSON object. The server writes its members in this order, but
// any order and any white space is read:
//
//	{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":…,"auditID":…,"stage":…,
//	 "requestURI":…,"verb":…,"user":{…},"sourceIPs":[…],"userAgent":…,"objectRef":{…},
//	 "responseStatus":{…},"requestObject":{…},"responseObject":{…},
//	 "requestReceivedTimestamp":…,"stageTimestamp":…,"annotations":{…}}
//
// The webhook backend posts an EventList, whose items have no kind and no
// apiVersion. A row of AKS's tables AKSAudit and AKSAuditAdmin has the same
// members under other names, and may hold an object as JSON in a string.
//
// requestObject and responseObject are the bodies. They can hold Secrets, so
// nothing in this package returns any part of them.
package audit

import (
	"bytes"
	"iter"

	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// Shape is a form in which audit events are written.
type Shape uint8

// The shapes. The zero value is text that is no audit event.
const (
	// OneEvent is an Event, an item of an EventList, or a row of AKS's tables.
	OneEvent Shape = iota + 1
	// EventList holds events, which Items gives.
	EventList
	// Legacy is a line of --audit-log-format=legacy. It has no duration.
	Legacy
	// CloudAudit is an event that GKE has rewritten as an entry of Cloud Audit
	// Logs. Its documented fields hold one time, and so no duration.
	CloudAudit
)

const (
	apiGroup    = "audit.k8s.io/"
	serverStart = `{"kind":"Event","apiVersion":"` + apiGroup
)

// ShapeOf tells what text is. It needs only the members before the bodies, so
// the beginning of a long or damaged event is enough.
func ShapeOf(text []byte) Shape {
	switch {
	case scan.HasPrefix(text, serverStart):
		return OneEvent
	case len(text) == 0:
		return 0
	case text[0] != '{':
		return legacyShape(text)
	// Most JSON lines are of another format. A search rules them out faster than a walk.
	case bytes.Contains(text, []byte("udit")):
		return objectShape(text)
	}
	return 0
}

// legacyShape recognises `2006-01-02T15:04:05.999999999Z AUDIT: id="…" …`.
func legacyShape(text []byte) Shape {
	if _, n := scan.ReadDateTime(text); n > 0 && scan.HasPrefix(text[n:], ` AUDIT: id="`) {
		return Legacy
	}
	return 0
}

func objectShape(object []byte) Shape {
	var hasID, hasStageOrLevel, hasGroup bool
	it := jsonscan.Iterate(object)
	for it.Next() {
		value := it.Value.Raw()
		switch member := memberOf(it.Key); {
		case member == memberID:
			hasID = true
		case member == memberStage && stageOf(value) != 0, member == memberLevel && isLevel(value):
			hasStageOrLevel = true
		case string(it.Key) == "apiVersion":
			hasGroup = scan.HasPrefix(value, apiGroup)
		case string(it.Key) == "items" && isEventArray(it.Value):
			return EventList
		case string(it.Key) == "protoPayload" && string(find(it.Value, "serviceName")) == `"k8s.io"`:
			return CloudAudit
		}
		// The server's JSON log has entries with an auditID too.
		if hasID && (hasStageOrLevel || hasGroup) {
			return OneEvent
		}
	}
	if hasGroup && string(it.Key) == "items" {
		return EventList // The text ends inside the items.
	}
	return 0
}

func isLevel(value []byte) bool {
	return string(value) == "Metadata" || string(value) == "Request" || string(value) == "RequestResponse"
}

func isEventArray(array jsonscan.Value) bool {
	it := jsonscan.Iterate(array)
	return array.IsArray() && it.Next() && find(it.Value, "auditID") != nil
}

// Items gives the events of an EventList. Of a list that is cut off, it gives
// those that are whole.
func Items(list []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		members := jsonscan.Iterate(list)
		var array []byte
		for array == nil && members.Next() {
			if string(members.Key) == "items" {
				array = members.Value
			}
		}
		if array == nil && string(members.Key) == "items" {
			// The key is a part of the list, so its capacity tells where it stands.
			_, array, _ = bytes.Cut(list[cap(list)-cap(members.Key):], []byte(":"))
		}
		for it := jsonscan.Iterate(bytes.TrimSpace(array)); it.Next(); {
			if !yield(it.Value) {
				return
			}
		}
	}
}
