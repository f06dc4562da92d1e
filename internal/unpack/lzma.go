package unpack

import (
	"bufio"
	"io"

	"github.com/ulikunitz/xz/lzma"
)

// maxDictionary is four times that of the highest level. The library allocates what a header asks for.
const maxDictionary = 256 << 20

func newLZMAReader(r io.Reader) (io.Reader, error) {
	// The library has an error of its own for a cut in the header or the first bytes after it.
	const shortest = lzma.HeaderLen + 5
	buffered := bufio.NewReader(r)
	if _, err := buffered.Peek(shortest); err != nil {
		return nil, err
	}
	return lzma.ReaderConfig{DictCap: maxDictionary}.NewReader(buffered)
}
