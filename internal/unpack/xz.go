package unpack

import (
	"bufio"
	"bytes"
	"io"

	"github.com/ulikunitz/xz"
)

// xzReader checks that the file ends with a footer. The library takes a cut between two blocks for the end.
type xzReader struct {
	text io.Reader
	raw  *endingReader
}

func newXZReader(r io.Reader) (io.Reader, error) {
	raw := &endingReader{Reader: r}
	text, err := xz.NewReader(bufio.NewReader(raw))
	return xzReader{text, raw}, err
}

func (r xzReader) Read(p []byte) (int, error) {
	n, err := r.text.Read(p)
	if err == io.EOF && string(r.raw.ending[:]) != "YZ" {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// endingReader remembers the last two bytes before the zeros that may pad a file.
type endingReader struct {
	io.Reader
	ending [2]byte
}

func (r *endingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	read := bytes.TrimRight(p[:n], "\x00")
	for _, c := range read[max(0, len(read)-len(r.ending)):] {
		r.ending = [2]byte{r.ending[1], c}
	}
	return n, err
}
