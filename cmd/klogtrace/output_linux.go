package main

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/klogtrace/klogtrace/internal/tempfile"
)

// createDraft returns a file without a name, which swapIn can give one if the file system allows it.
func createDraft(dir string) (*os.File, error) {
	if draft, err := os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, 0o600); err == nil {
		return draft, nil
	}
	return tempfile.Create(dir)
}

// swapIn puts the draft in the target's place in one step. It reports false if that cannot
// be done, as for a mounted file, or would lose the target's owner, links or access list.
func swapIn(draft, target *os.File) bool {
	var old, named unix.Stat_t
	path, err := filepath.EvalSymlinks(target.Name())
	if err != nil || unix.Fstat(int(target.Fd()), &old) != nil || unix.Stat(path, &named) != nil || named.Ino != old.Ino || old.Nlink != 1 {
		return false
	}
	if hasAttributes(target) || hasAttributes(draft) || draft.Chown(int(old.Uid), int(old.Gid)) != nil || draft.Chmod(os.FileMode(old.Mode).Perm()) != nil {
		return false
	}
	passing := filepath.Join(filepath.Dir(path), ".klogtrace-"+rand.Text())
	if unix.Linkat(unix.AT_FDCWD, fmt.Sprint("/proc/self/fd/", draft.Fd()), unix.AT_FDCWD, passing, unix.AT_SYMLINK_FOLLOW) != nil {
		return false
	}
	if err = os.Rename(passing, path); err != nil {
		_ = os.Remove(passing)
	}
	return err == nil
}

// hasAttributes leaves out the label that SELinux gives to every file.
func hasAttributes(file *os.File) bool {
	names := make([]byte, 64<<10)
	size, err := unix.Flistxattr(int(file.Fd()), names)
	return err == nil && strings.TrimPrefix(string(names[:size]), "security.selinux\x00") != ""
}
