package exports

import (
	"bytes"
	"encoding/json"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
)

// isJSONExport recognises JSON that cannot be read line by line: an array, an
// object that holds a list, several objects on one line, or anything that is indented.
func isJSONExport(head []byte) bool {
	if beginsWithTwoObjects(head) {
		return true
	}
	isIndented := false
	for line := range bytes.Lines(head) {
		if isLogLine(line) {
			return false // A log, with some JSON pasted above it or quoted in it.
		}
		isIndented = isIndented || opensDocument(line)
		if !isIndented && beginsLogText(line) && !holdsList(line) {
			return false
		}
	}
	head = bytes.TrimSpace(head)
	if inside, isArray := bytes.CutPrefix(head, []byte("[")); isArray && !isIndented {
		inside = bytes.TrimSpace(inside)
		return bytes.HasPrefix(inside, []byte("{")) || string(inside) == "]"
	}
	return isIndented || holdsList(head)
}

// beginsWithTwoObjects recognises lines of JSON that have lost their line breaks.
func beginsWithTwoObjects(head []byte) bool {
	line, _, _ := bytes.Cut(head, []byte("\n"))
	if !bytes.HasPrefix(line, []byte(`{"`)) {
		return false
	}
	decoder := json.NewDecoder(bytes.NewReader(line))
	return decoder.Decode(&json.RawMessage{}) == nil && bytes.HasPrefix(bytes.TrimSpace(line[decoder.InputOffset():]), []byte(`{"`))
}

// holdsList looks at the beginning of an object.
func holdsList(object []byte) bool {
	if !bytes.HasPrefix(object, []byte("{")) {
		return false
	}
	it := jsonscan.Iterate(object)
	for it.Next() {
		if (isListKey(string(it.Key)) && it.Value.IsArray()) || string(it.Key) == "awslogs" {
			return true
		}
	}
	// The member that the head ends in, which is likely if it is the list.
	return !it.Complete() && isListKey(string(it.Key))
}

func isListKey(key string) bool { return envelope.IsList(key) || key == itemsKey }

// isLogLine reports whether a line has the text of a log outside any JSON string.
func isLogLine(line []byte) bool {
	at := indexLogText(line)
	return at >= 0 && !bytes.Contains(line[:at], []byte(`"`))
}

// isQuotedLogLine is the same for a line that jq has printed as a string.
func isQuotedLogLine(line []byte) bool {
	_, ok := unquoteLogText(line, false)
	return ok
}

func opensDocument(line []byte) bool {
	line = bytes.TrimRight(line, " \r\n")
	return string(line) == "{" || string(line) == "["
}
