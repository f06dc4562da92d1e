package files

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRotationOrder(t *testing.T) {
	var files []File
	for _, path := range []string{"a.log", "b.log", "a.log.1", "a.log.10.gz", "a.log.2.gz", "b.log-20260102", "b.log-20260101.gz", "a.log"} {
		files = append(files, File{Path: path})
	}
	var got []string
	for _, file := range inRotationOrder(files) {
		got = append(got, filepath.Base(file.Path))
	}
	assert.Equal(t, []string{"a.log.10.gz", "a.log.2.gz", "a.log.1", "a.log", "b.log-20260101.gz", "b.log-20260102", "b.log"}, got)
}
