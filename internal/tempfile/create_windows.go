package tempfile

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// Create returns a file that the system deletes when it is closed, also
// if the process is killed.
func Create(dir string) (*os.File, error) {
	path := filepath.Join(dir, ".klogtrace-"+rand.Text())
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
