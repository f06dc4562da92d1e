package mask

import "strings"

// This file has the secrets in a command line, and in a list of arguments as Go, JSON or YAML prints it.

var (
	isBeforeItem      = setOf(spaces + `\`)
	afterFlagsInProse = wordsOf(`flag option is was has and or must cannot requires`)
	isBeforeValue     = setOf(spaces + ",")
)

// flag hides the value of the flag that begins at that dash.
func (m *masker) flag(dash int) int {
	if dash > 0 && isInKey[m.text[dash-1]] {
		return 0
	}
	end := isInKey.skip(m.text, dash)
	name := m.text[dash:end]
	if name == "--user" || name == "-u" || name == "--proxy-user" {
		return m.userFlag(dash, end)
	}
	if secretEnding(name) == "" {
		return 0
	}
	if start, end := m.argument(dash, end); isSecretPair(name, m.text[start:end]) {
		return m.hide(start, end)
	}
	return 0
}

// userFlag hides the password in the USER:PASSWORD of etcdctl and curl. Docker takes UID:GID, and kubectl a name.
func (m *masker) userFlag(flag, flagEnd int) int {
	near := masker{text: m.text[:min(len(m.text), flagEnd+maxLogin)]}
	start, end := near.argument(flag, flagEnd)
	user, password, _ := strings.Cut(m.text[start:end], ":")
	if user == "system" || isDigit.hasAll(user) || password == "" {
		return 0
	}
	return m.hide(end-len(password), end)
}

// argument returns the bounds of the value of a flag. They are equal if it has none.
func (m *masker) argument(flag, flagEnd int) (start, end int) {
	itemAt := isQuote.skipBack(m.text, flag)
	_, itemEnd, isItem := m.quoted(itemAt)
	if strings.HasPrefix(m.text[flagEnd:], "=") {
		// In a list, the value ends with its item. After err=" a sentence may follow.
		before := m.text[:isBeforeItem.skipBack(m.text, itemAt)]
		if isItem && hasAnySuffix(before, "[", "{", ",", `"`, "-") && itemEnd > flagEnd {
			return flagEnd + 1, itemEnd
		}
		start, end = m.bounds("", flagEnd+1)
		if flag == 0 && start == flagEnd+1 && start < end && !strings.Contains(m.text, " -") {
			end = endsLine.find(m.text, start) // The text is one item, taken from its list.
		}
		return start, end
	}
	at := flagEnd
	if isItem = isItem && itemEnd == flagEnd; isItem {
		at = min(len(m.text), isBackslash.skip(m.text, flagEnd)+1)
	}
	next := m.nextItem(at)
	start, end, isQuoted := m.quoted(next)
	switch {
	case next == at, isItem && !isQuoted, !isItem && m.text[at] == ',' && next > at+1, strings.HasPrefix(m.text[next:], "-"):
		return flagEnd, flagEnd
	case !isQuoted:
		if start, end = m.bounds("", next); afterFlagsInProse[m.text[start:end]] {
			return flagEnd, flagEnd
		}
		if value, _, found := strings.Cut(m.text[start:end], `\n`); found && strings.HasSuffix(m.text[:next], "- ") {
			end = start + len(strings.TrimRight(value, `\`)) // That is YAML in a quoted text.
		}
	case strings.HasPrefix(m.text[start:], "--"):
		return flagEnd, flagEnd
	}
	return start, end
}

// nextItem skips what stands between two items of a list.
func (m *masker) nextItem(at int) int {
	for isNewLine := false; ; {
		next := isBeforeValue.skip(m.text, at)
		isNewLine = isNewLine || strings.Contains(m.text[at:next], "\n")
		escaped := isBackslash.skip(m.text, next)
		switch rest := m.text[escaped:]; {
		case escaped > next && strings.HasPrefix(rest, "n"):
			at, isNewLine = escaped+1, true
		case isNewLine && strings.HasPrefix(rest, "- "):
			return escaped + len("- ")
		case isNewLine && (rest == "" || !isQuote[rest[0]]):
			return len(m.text) // The list has ended.
		default:
			return next
		}
	}
}
