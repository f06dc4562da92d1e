package collect

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/html"
)

// journalLimit is when a kubelet ends its journalctl, and says nothing of it.
const journalLimit = 30 * time.Second

var errJournalCut = errors.New("the kubelet stops reading the journal after 30 s")

// nodeProxy reads a node's /var/log from its kubelet, through the API server.
type nodeProxy struct {
	client *client
	node   string
}

func (p nodeProxy) get(ctx context.Context, name string, r request) (content, error) {
	below, ok := strings.CutPrefix(name, logDir+"/")
	if !ok {
		return content{}, outOfReach("it is in " + name + ", and the kubelet serves only " + logDir)
	}
	r.path, r.right = "/api/v1/nodes/"+p.node+"/proxy/logs/"+below, "the right get on nodes/proxy"
	return p.client.get(ctx, r)
}

// list reads the page of links that the kubelet makes of a folder.
func (p nodeProxy) list(ctx context.Context, dir string) ([]string, error) {
	page, err := p.get(ctx, dir+"/", request{})
	if dir == podsDir && errors.Is(err, fs.ErrNotExist) {
		return nil, outOfReach("the kubelet does not serve " + podsDir)
	} else if err != nil {
		return nil, err
	}
	defer page.Close()
	const maxPage = 16 << 20
	var names []string
	for tokens, inLink := html.NewTokenizer(io.LimitReader(page, maxPage)), false; ; {
		if tokens.Next() == html.ErrorToken {
			if errors.Is(tokens.Err(), io.EOF) {
				return names, nil
			}
			return nil, tokens.Err()
		}
		token := tokens.Token()
		if name := strings.TrimSuffix(token.Data, "/"); inLink && token.Type == html.TextToken && !strings.ContainsAny(name, `/\`) {
			names = append(names, name)
		}
		inLink = token.Type == html.StartTagToken && token.Data == "a"
	}
}

func (p nodeProxy) open(ctx context.Context, name string, since time.Time) (content, error) {
	return p.get(ctx, name, request{changedSince: since})
}

func (p nodeProxy) journal(ctx context.Context, unit string, since time.Time) (content, error) {
	query := url.Values{"query": {unit}}
	if !since.IsZero() {
		query.Set("sinceTime", since.UTC().Format(time.RFC3339))
	}
	began := time.Now()
	answer, err := p.get(ctx, logDir+"/", request{query: query})
	if err != nil {
		return content{}, err
	}
	// A kubelet answers 200 whatever happens: with its page of links if queries
	// are off, and with an empty line and a message if one fails.
	text, head := peek(answer)
	switch {
	case bytes.HasPrefix(head, []byte("<")):
		err = outOfReach("the kubelet's enableSystemLogQuery is off")
	case bytes.HasPrefix(head, newLine):
		err = outOfReach("the kubelet says: " + strings.Join(strings.Fields(string(head)), " "))
	default:
		return content{ReadCloser: readCloser{journalReader{text, began}, answer}}, nil
	}
	return content{}, errors.Join(err, answer.Close())
}

type journalReader struct {
	io.Reader
	began time.Time
}

func (r journalReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if errors.Is(err, io.EOF) && time.Since(r.began) >= journalLimit {
		err = errJournalCut
	}
	return n, err
}

type readCloser struct {
	io.Reader
	io.Closer
}

// peek returns a reader of all of r, and its first bytes.
func peek(r io.Reader) (all io.Reader, head []byte) {
	const size = 300
	buffered := bufio.NewReader(r)
	head, err := buffered.Peek(size)
	if head = bytes.Clone(head); err != nil {
		return io.MultiReader(bytes.NewReader(head), failingReader{err}), head
	}
	return buffered, head
}

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }
