package mask

import "strings"

// This file has the values that are secret for the path of their field: those that the
// API server quotes when it refuses an object, and those of a JSON patch.

const maxFieldPath = 512

var (
	isInFieldPath = setOf(letters + digits + `-_./~[]="\`)
	isAfterFormat = setOf(": ")
	isInVariable  = setOf(upper + digits + "_")

	// afterFields are what stands between the path of a field and the word "value".
	afterFields = []string{": Invalid ", ": Unsupported ", ": Duplicate ", ": expected string, got &value.valueUnstructured{"}
)

// fieldBefore returns the path of the field that the word "value" after a text speaks of, or "".
func fieldBefore(text string) string {
	text = text[max(0, len(text)-maxFieldPath):]
	for _, after := range afterFields {
		if before, found := strings.CutSuffix(text, after); found {
			return before[isInFieldPath.skipBack(before, len(before)):]
		}
	}
	// {"op":"add","path":"/data/key","value":
	end := isAroundName.skipBack(text, len(text))
	start := isInURL.skipBack(text, end)
	if key := text[:isAroundName.skipBack(text, start)]; strings.HasSuffix(key, `":`) && strings.HasSuffix(strings.TrimRight(key, `":\`), "path") {
		return text[start:end]
	}
	return ""
}

// fieldValue hides the value at that place, if the field is a secret one.
func (m *masker) fieldValue(field string, at int) int {
	key := keyOfField(field)
	if key == "" {
		return 0
	}
	at = isBlank.skip(m.text, at)
	start, end, isQuoted := m.quoted(at)
	if !isQuoted {
		start, end = at, m.endOfLiteral(at)
	}
	// Kubernetes quotes the key if that is what is wrong, and hides some values itself.
	value := m.text[start:end]
	isKey := strings.HasSuffix(field, "]") && value == field[strings.LastIndexByte(field, '[')+1:len(field)-1]
	if isKey || !isSecretPair(key, value) || value == "<secret contents redacted>" {
		return end
	}
	m.hide(start, end)
	// The error of a custom resource may go on with: FIELD in body must be of type FORMAT: "VALUE".
	detail := m.text[end:min(len(m.text), end+maxFieldPath)]
	if between, format, found := strings.Cut(detail, " in body must be of type "); found && !strings.Contains(between, ", ") {
		again := isAfterFormat.skip(m.text, isInKey.skip(m.text, end+len(detail)-len(format)))
		if start, againEnd, isQuoted := m.quoted(again); isQuoted && m.text[start:againEnd] == value {
			return m.hide(start, againEnd)
		}
	}
	return end
}

// keyOfField returns the secret key that a path such as spec.containers[0].env[1].value stands for, or "".
func keyOfField(field string) string {
	var name string
	var isVariable bool
	for start := 0; start < len(field); {
		next := field[start:isInKey.skip(field, start)]
		if start += len(next) + 1; isDigit.hasAll(next) {
			continue
		}
		isVariable = isVariable || name == "env" || name == "httpHeaders"
		if name = next; isData(name) {
			return anySecretKey
		}
	}
	// Custom resources often hold their variables in a map.
	if name == "args" || name == "env" || (isVariable && (name == "value" || isInVariable.hasAll(name))) {
		return anySecretKey
	}
	if secretEnding(name) == "" {
		return ""
	}
	return name
}

// endOfLiteral returns the end of a number, or of a list or an object as Go or JSON prints it.
func (m *masker) endOfLiteral(at int) int {
	for depth := 0; at < len(m.text) && m.text[at] != '\n'; at++ {
		switch c := m.text[at]; {
		case c == '{' || c == '[' || c == '(':
			depth++
		case c == '}' || c == ']' || c == ')':
			if depth--; depth < 0 {
				return at
			}
		case depth == 0 && strings.IndexByte(`:,"\ `, c) >= 0 && !strings.HasPrefix(m.text[at:], " {}"):
			return at
		case c == '"' || c == '\\':
			if _, end, isQuoted := m.quoted(at); isQuoted {
				at = min(isBackslash.skip(m.text, end), len(m.text)-1)
			}
		}
	}
	return at
}
