package collect

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"regexp"

	"github.com/klogtrace/klogtrace/internal/decode/format/audit"
)

var (
	// eventStart is how the API server begins an audit event, and quotedEventStart how Docker stores that.
	eventStart       = []byte(`{"kind":"Event","apiVersion":"audit.k8s.io/`)
	quotedEventStart = bytes.ReplaceAll(eventStart, []byte(`"`), []byte(`\"`))
	dockerStart      = []byte(`{"log":"`)
	criPrefix        = regexp.MustCompile(`^\d\S+ (stdout|stderr) ([FP]) `)
	// journalPrefix is what journalctl prints: the time, the host and the process.
	journalPrefix = regexp.MustCompile(`^\d\S+ \S+ (\S+\[\d+\]): `)
	// webhookPatch is an annotation that holds what a webhook wrote into an object.
	webhookPatch = regexp.MustCompile(`("patch\.webhook\.admission\.k8s\.io/[^"]*":)"(?:[^"\\]|\\.)*"`)
	newLine      = []byte("\n")
)

// lineBuffer holds any line of Docker: 16 KiB of text, with each byte escaped.
const lineBuffer = 128 << 10

// copyWithoutSecrets copies a log, but hides credentials and takes the objects out
// of audit events: they can be Secrets and tokens. Any log may have events, since
// --audit-log-path=- mixes them into the server's own. After an error of reading,
// the line that was cut is left out.
func copyWithoutSecrets(w io.Writer, r io.Reader) error {
	c := bodyCutter{w: w, lines: bufio.NewReaderSize(withoutCutEvent(r), lineBuffer), open: map[string]*event{}}
	for {
		if err := c.copyLine(); errors.Is(err, io.EOF) {
			return c.flush()
		} else if err != nil {
			return err
		}
	}
}

type bodyCutter struct {
	w     io.Writer
	lines *bufio.Reader
	// open holds, by stream, the event that a container runtime cut into pieces.
	open map[string]*event
}

// event is what stays of an audit event.
type event struct {
	filter audit.BodyFilter
	text   []byte
	// wrap makes a line of the text, in the form of the latest piece.
	wrap func(text []byte) []byte
}

func (e *event) add(piece []byte) { e.text = e.filter.Append(e.text, piece) }

func (e *event) line() []byte { return e.wrap(webhookPatch.ReplaceAll(e.text, []byte(`$1""`))) }

func (c *bodyCutter) copyLine() error {
	line, err := c.lines.ReadSlice('\n')
	isLong := errors.Is(err, bufio.ErrBufferFull)
	switch {
	case len(line) == 0 || (err != nil && !isLong && !errors.Is(err, io.EOF)):
		return err
	case bytes.HasPrefix(line, dockerStart) && (len(c.open) > 0 || bytes.Contains(line, quotedEventStart)):
		return c.copyDockerLine(line)
	case len(c.open) == 0 && !bytes.Contains(line, eventStart):
		return c.copyRest(line, isLong, c.write)
	}
	stream, prefix, isLast, mayGoOn := "", []byte(nil), true, false
	if match := criPrefix.FindSubmatch(line); match != nil {
		stream, prefix, isLast = string(match[1]), bytes.Clone(match[0]), match[2][0] == 'F'
	} else if match := journalPrefix.FindSubmatch(line); match != nil {
		stream, prefix, mayGoOn = string(match[1]), bytes.Clone(match[0]), len(line) > shortestPiece
	}
	at := len(prefix)
	if c.open[stream] == nil {
		if at = bytes.Index(line, eventStart); at < 0 {
			return c.copyRest(line, isLong, c.write)
		}
		c.open[stream] = &event{text: bytes.Clone(line[len(prefix):at])}
	}
	e := c.open[stream]
	e.wrap = func(text []byte) []byte { return append(append(prefix, text...), '\n') }
	err = c.copyRest(line[at:], isLong, func(piece []byte) error {
		e.add(bytes.TrimSuffix(piece, newLine))
		return nil
	})
	// The journal does not mark where it has cut a line.
	if err != nil || !isLast || (mayGoOn && !json.Valid(e.text)) {
		return err
	}
	return c.end(stream)
}

// copyRest gives use the beginning of a line, and the rest if it is longer than the buffer.
func (c *bodyCutter) copyRest(piece []byte, isLong bool, use func([]byte) error) error {
	for {
		if err := use(piece); err != nil || !isLong {
			return err
		}
		var err error
		piece, err = c.lines.ReadSlice('\n')
		if isLong = errors.Is(err, bufio.ErrBufferFull); err != nil && !isLong && !errors.Is(err, io.EOF) {
			return err
		}
	}
}

func (c *bodyCutter) copyDockerLine(line []byte) error {
	var record struct {
		Log    string `json:"log"`
		Stream string `json:"stream"`
		Time   string `json:"time"`
	}
	if json.Unmarshal(line, &record) != nil {
		return nil // It is cut off, and may hold a part of a body.
	}
	text := []byte(record.Log)
	if c.open[record.Stream] == nil && !bytes.HasPrefix(text, eventStart) {
		return c.write(line)
	}
	e := cmp.Or(c.open[record.Stream], &event{})
	c.open[record.Stream] = e
	e.wrap = func(text []byte) []byte {
		record.Log = string(text) + "\n"
		wrapped, _ := json.Marshal(record) // Strings cannot fail.
		return append(wrapped, '\n')
	}
	piece, isLast := bytes.CutSuffix(text, newLine)
	if e.add(piece); !isLast {
		return nil
	}
	return c.end(record.Stream)
}

func (c *bodyCutter) end(stream string) error {
	defer delete(c.open, stream)
	return c.write(c.open[stream].line())
}

func (c *bodyCutter) flush() (err error) {
	for stream := range c.open {
		err = cmp.Or(err, c.end(stream))
	}
	return err
}

func (c *bodyCutter) write(text []byte) error {
	_, err := io.WriteString(c.w, withoutCredentials(string(text)))
	return err
}
