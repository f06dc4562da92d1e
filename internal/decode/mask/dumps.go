package mask

import "strings"

// This file has the secrets in objects that an error quotes whole, as Go or JSON prints them.

var (
	isAroundName = setOf(spaces + `"'\,`)
	isInEnvName  = setOf(letters + digits + "_-.")
	opensObject  = setOf(`{["'`)
)

// dump hides what follows the colon after a key, if that is an object's data, or a container's arguments or variable.
func (m *masker) dump(before string, at int) int {
	key := before[isInKey.skipBack(before, len(before)):]
	if isData(key) {
		return m.data(at, strings.HasSuffix(before[:len(before)-len(key)], `"`))
	}
	switch key {
	case "Command":
		return m.arguments(at, "Command:", "Args:")
	case "Args":
		return m.arguments(at, "Args:", "WorkingDir:")
	case "value", "Value":
		before = m.text[:isQuote.skipBack(m.text, at-1)-len(key)]
		if followsName(before) || m.precedesValueFrom(at) {
			return m.namedValue(at, key == "Value")
		}
		return max(m.fieldValue(fieldBefore(before), at), m.storedValue(at))
	}
	return 0
}

func isData(key string) bool {
	switch key {
	case "data", "Data", "stringData", "StringData", "binaryData", "BinaryData":
		return true
	}
	return false
}

// precedesValueFrom reports whether the value at that place is a variable's
// in the diff with which the API server refuses a change to a pod.
func (m *masker) precedesValueFrom(at int) bool {
	_, end, isQuoted := m.quoted(isBlank.skip(m.text, at))
	if !isQuoted {
		return false
	}
	const nextLines = 512
	between, _, found := strings.Cut(m.text[end:min(len(m.text), end+nextLines)], "ValueFrom")
	return found && !strings.Contains(between, "Name")
}

// storedValue hides what a request puts into etcd. Early releases print that, and not its size.
func (m *masker) storedValue(at int) int {
	const longestKey = 1024
	if start, end, isQuoted := m.quoted(at); isQuoted && strings.Contains(m.text[max(0, at-longestKey):at], "put:<key:") {
		return m.hide(start, end)
	}
	return 0
}

// excerpt hides the piece of a body that an API server up to 1.22 quotes if it cannot decode it. What marks a secret may be cut off.
func (m *masker) excerpt(start int) int {
	const longest = 256
	if !strings.HasSuffix(m.text[:start], "...|") {
		return 0
	}
	return m.hide(start, start+max(0, strings.Index(m.text[start:min(len(m.text), start+longest)], "|...")))
}

// data hides the content of a Secret or a ConfigMap.
func (m *masker) data(at int, isJSON bool) int {
	at = isBlank.skip(m.text, at)
	rest := m.text[at:]
	if isJSON && strings.HasPrefix(rest, "{") {
		return m.hide(at+1, m.closingBracket(at, '{', '}'))
	}
	if !strings.HasPrefix(rest, "map[") {
		return 0
	}
	for _, goType := range []string{"map[string][]byte{", "map[string][]uint8{", "map[string]string{", "map[string]interface {}{"} {
		if strings.HasPrefix(rest, goType) {
			return m.hide(at+len(goType), m.closingBracket(at+len(goType)-1, '{', '}'))
		}
	}
	if !strings.HasPrefix(rest, "map[string]") {
		return m.hide(at+len("map["), m.closingBracket(at, '[', ']'))
	}
	return 0
}

// arguments hides a container's list. Go prints it without quotes, so only the next field shows its end.
func (m *masker) arguments(at int, field, nextField string) int {
	if rest := m.text[at:]; !strings.HasPrefix(rest, "[") || strings.HasPrefix(rest, "[]") {
		return m.list(at)
	}
	if length := strings.LastIndexByte(m.upTo(at, field, nextField), ']'); length > 0 {
		return m.hide(at+1, at+length)
	}
	return m.list(at)
}

// upTo returns the text from at to the next field, or "" if another object begins first.
func (m *masker) upTo(at int, nextObject, nextField string) string {
	object, _, _ := strings.Cut(m.text[at:], nextObject)
	return object[:max(0, strings.Index(object, nextField))]
}

// followsName reports whether a text ends with the first field of {name: NAME, value: VALUE}.
func followsName(text string) bool {
	const longest = 512
	text = text[max(0, len(text)-longest):]
	nameEnd := isAroundName.skipBack(text, len(text))
	nameAt := isInEnvName.skipBack(text, nameEnd)
	key, hasColon := strings.CutSuffix(text[:isAroundName.skipBack(text, nameAt)], ":")
	key = key[:isQuote.skipBack(key, len(key))]
	keyAt := len(key) - len("name")
	if !hasColon || keyAt < 1 || !strings.EqualFold(key[keyAt:], "name") {
		return false
	}
	if text[nameAt-1] == ' ' {
		// That is YAML, or else "name: Invalid value".
		return strings.Contains(text[nameEnd:], "\n") || strings.Contains(text[nameEnd:], `\n`)
	}
	return opensObject[key[keyAt-1]]
}

// namedValue hides the value of an environment variable or of a probe's header, whatever its name.
func (m *masker) namedValue(at int, isOfStruct bool) int {
	at = isBlank.skip(m.text, at)
	if start, end, isQuoted := m.quoted(at); isQuoted {
		return m.hide(start, end)
	}
	if strings.HasPrefix(m.text[at:], "ValueFrom:") {
		return at
	}
	var value string
	if isOfStruct {
		value = m.upTo(at, "Value:", "ValueFrom:")
	}
	if value == "" {
		value = m.text[at:m.endOfObject(at)]
	}
	return m.hide(at, at+len(strings.TrimRight(value, ", ")))
}

// endOfObject finds the bracket that closes what is open at that place, or the end of the line.
func (m *masker) endOfObject(at int) int {
	for depth := 0; at < len(m.text) && m.text[at] != '\n'; at++ {
		switch m.text[at] {
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth < 0 {
				return at
			}
		}
	}
	return at
}
