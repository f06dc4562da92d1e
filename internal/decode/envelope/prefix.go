package envelope

import (
	"bytes"
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	maxPrefixLen = 1024
	maxNames     = 8
)

// prefix is what the text before a line says. Its slices point into the line.
type prefix struct {
	// file is the name that grep prints.
	file []byte
	time []byte
	// pod is the "pod/NAME/CONTAINER" of kubectl logs --prefix.
	pod []byte
	// program is syslog's tag, without the process ID.
	program []byte
	// names are the other words, less those that change from line to line.
	names     [maxNames][]byte
	nameCount int

	stdout, isPartial bool
	// isRelayed is set if k0s has named the program.
	isRelayed bool
}

// readPrefixed reads a line in which the log's own text comes after something else.
func (r *Reader) readPrefixed(raw []byte, h Handler) bool {
	var p prefix
	length := r.shapes.match(raw)
	if length == 0 || !r.beginsText(raw[length:]) {
		if found := r.indexText(raw); found > 0 && r.accepts(raw[:found], length > 0, h) {
			length = found
			r.shapes.add(raw[:length])
		}
	}
	if length == 0 {
		if length = evidentPrefixLen(raw); length == 0 && (!scan.HasPrefix(raw, logfmtTime) || !isRelayed(raw)) {
			return false
		}
	}
	length = withLogfmt(raw, length)
	r.prefix = raw[:length]
	p.read(r.prefix)
	text := raw[length:]
	if scan.HasSuffix(raw[:length], logfmtMessage) {
		text = r.unquoteLogfmt(raw[length-1:], &p)
	}
	if p.program != nil {
		p.program, r.line.IsAboutProcess = tagOf(p.program, text)
		r.line.Clock = syslogClock(raw)
	}
	if (p.isRelayed || p.nameCount == 1 && p.program == nil) && IsExitNotice(text) {
		r.line.IsAboutProcess = true
	}
	r.setPrefixOrigin(&p)
	if p.time != nil {
		r.line.Time = Timestamp{text: p.time}
	}
	r.line.Source.Stdout = p.stdout

	switch {
	case scan.HasPrefix(text, dockerStart) && r.readJSON(text, h):
	case r.hasEscapedLines(text, &p):
		r.text = appendWithoutSyslogEscapes(r.text[:0], text)
		r.emitLines(r.text, h)
	default:
		r.emitPiece(text, p.isPartial, h)
	}
	return true
}

// accepts decides whether text before a header is a new kind of prefix, or the
// header is merely quoted in some message.
func (r *Reader) accepts(text []byte, hasKnownShape bool, h Handler) bool {
	if bytes.Count(text, []byte(`"`))%2 == 1 && slices.ContainsFunc(text, scan.IsLetter) && !scan.HasSuffix(text, logfmtMessage) {
		return false // Inside a string, such as a pod's termination message.
	}
	// The second piece of a long line may begin anywhere.
	if hasKnownShape && r.Holding() {
		return false
	}
	if !h.InValue() {
		return true
	}
	var p prefix
	p.read(text)
	return !hasKnownShape && (p.time != nil || p.pod != nil || p.program != nil || p.isStern())
}

const dockerStart = `{"log":`

// beginsText reports whether the log's own text begins here, bare or in Docker's record.
func (r *Reader) beginsText(text []byte) bool {
	return scan.HasPrefix(text, dockerStart) || r.syntax.Begins(text)
}

// indexText finds where that text begins, or returns -1.
func (r *Reader) indexText(raw []byte) int {
	found, head := r.syntax.Index(raw, maxPrefixLen), raw[:min(len(raw), maxPrefixLen)]
	if found >= 0 {
		head = raw[:found]
	}
	if i := bytes.Index(head, []byte(dockerStart)); i >= 0 {
		found = i
	}
	// A line inside a quoted message has its own quotes escaped.
	if i := bytes.Index(head, []byte(logfmtMessage)); i >= 0 {
		at := i + len(logfmtMessage)
		if r.syntax.Begins(r.unquoteLogfmt(raw[at-1:], &prefix{})) {
			found = at
		}
	}
	return found
}

// hasEscapedLines reports whether a text holds new lines as rsyslog writes them.
func (r *Reader) hasEscapedLines(text []byte, p *prefix) bool {
	for rest := text; ; {
		_, after, found := bytes.Cut(rest, []byte("#012"))
		if !found || p.program != nil || r.syntax.Begins(after) {
			return found
		}
		rest = after
	}
}

func (p *prefix) read(text []byte) {
	p.file, text = cutFileName(text)
	for text = bytes.TrimLeft(text, " \t"); len(text) > 0; text = bytes.TrimLeft(text, " \t") {
		if n := p.readTime(text); n > 0 {
			text = text[n:]
			continue
		}
		if stdout, isPartial, n := readCRITags(text); n > 0 && (p.time != nil || p.nameCount == 0) {
			p.stdout, p.isPartial, text = stdout, isPartial, text[n:]
			continue
		}
		end := bytes.IndexAny(text, " \t")
		if end < 0 {
			end = len(text)
		}
		p.readWord(text[:end])
		text = text[end:]
	}
}

// readTime reads a date and time, bare or after a mark such as a bracket. The first one counts.
func (p *prefix) readTime(text []byte) (length int) {
	from := 0
	if text[0] == '[' || text[0] == '`' || text[0] == '\'' {
		from = 1
	} else if scan.HasPrefix(text, logfmtTime) {
		from = len(logfmtTime)
	}
	_, n := scan.ReadDateTime(text[from:])
	if n == 0 {
		return 0
	}
	if p.time == nil {
		p.time = text[from : from+n]
	}
	return from + n
}

func (p *prefix) readWord(word []byte) {
	if _, isEpoch := scan.Epoch(word); isEpoch && p.time == nil {
		p.time = word
		return
	}
	if scan.HasPrefix(word, "[pod/") && scan.HasSuffix(word, "]") {
		p.pod = word[len("[pod/") : len(word)-1]
		return
	}
	if scan.HasSuffix(word, "]") && bytes.Contains(word, []byte(".go:")) {
		return // The end of a klog header that has lost its start.
	}
	name := bytes.Trim(word, "[]():|,`")
	if !isIPv4(name) && (!slices.ContainsFunc(name, scan.IsLetter) || isNoise(name)) {
		return
	}
	// Syslog: HOST PROGRAM[PID]: or HOST PROGRAM:
	if pid := bytes.IndexByte(name, '['); scan.HasSuffix(word, "]:") && pid > 0 {
		p.program = name[:pid]
	} else if scan.HasSuffix(word, ":") && p.nameCount == 1 {
		p.program = name
	} else if p.nameCount < maxNames {
		p.names[p.nameCount] = name
		p.nameCount++
	}
}

// noise lists the words of dates and levels, which name no source.
var noise = strings.Fields("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Mon Tue Wed Thu Fri Sat Sun AM PM UTC GMT Z")

func isIPv4(word []byte) bool {
	return bytes.Count(word, []byte(".")) == 3 && !slices.ContainsFunc(word, func(c byte) bool { return c != '.' && !scan.IsDigit(c) })
}

func isNoise(word []byte) bool {
	if key, _, isPair := bytes.Cut(word, []byte("=")); isPair {
		return string(key) == "time" || string(key) == "level" || string(key) == "msg" || string(key) == "MESSAGE"
	}
	if model.ParseSeverity(word) != 0 {
		return true
	}
	// A time in some other notation, such as 11:12:15Z or 10/Mar/2025:11:12:15.
	if scan.IsDigit(word[0]) && bytes.IndexByte(word, ':') > 0 {
		return true
	}
	// What is left of a time that has lost its start.
	if len(word) > 2 && len(bytes.Trim(word, "0123456789-+:.TZ")) == 0 {
		return true
	}
	for _, known := range noise {
		if known == string(word) {
			return true
		}
	}
	return false
}

// cutFileName takes off grep's "FILE:" or "FILE:LINE:", or the same with
// dashes, which marks a line of context.
func cutFileName(text []byte) (file, rest []byte) {
	word, _, hasSpace := bytes.Cut(text, []byte(" "))
	if bytes.IndexByte(word, '"') >= 0 {
		return nil, text
	}
	end := bytes.LastIndexByte(word, ':') + 1
	if !hasSpace && scan.HasSuffix(word, "-") {
		end = len(word)
	}
	for i := range word {
		if _, n := scan.ReadDateTime(text[i:]); n > 0 {
			end = i
			break
		}
	}
	if end < 2 || (hasSpace && end == len(word)) || (word[end-1] != ':' && word[end-1] != '-') {
		return nil, text
	}
	file = word[:end-1]
	if number := bytes.LastIndexByte(file, word[end-1]); number >= 0 && scan.Digits(file[number+1:]) == len(file)-number-1 {
		file = file[:number]
	}
	if !slices.ContainsFunc(file, scan.IsLetter) || isNoise(file) {
		return nil, text
	}
	return file, text[end:]
}
