//go:build !windows

package tempfile

import "os"

// Create returns a file without a name. The system frees it when it is
// closed, also if the process is killed or its reader has left a pipe.
func Create(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, ".klogtrace-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}
