package main

import (
	"fmt"
	"io/fs"
	"os"

	"github.com/klogtrace/klogtrace/internal/input"
)

// privacy says who may read the logs, and so who may read what is made from them.
type privacy int

const (
	public privacy = iota
	// unknown is that of a pipe.
	unknown
	private
)

const ownerOnly, othersMayRead fs.FileMode = 0o700, 0o004

// privacy is that of the most private log. One that only a group may read counts
// as private, since the output will belong to another group.
func (j *job) privacy() privacy {
	most := public
	for _, file := range j.files {
		info := file.Info
		if stdin, isFile := j.env.stdin.(fs.File); isFile && file.Path == input.StdinName {
			info, _ = stdin.Stat()
		}
		switch {
		case info == nil || !info.Mode().IsRegular():
			most = unknown
		case info.Mode()&othersMayRead == 0:
			return private
		}
	}
	return most
}

func (p privacy) modeOfNewFile() fs.FileMode {
	if p == public {
		return 0o666
	}
	return 0o600
}

// restrict closes an earlier output that everybody may read, if it is to hold what a
// private log says. Any narrower mode is one that somebody chose.
func (p privacy) restrict(file *os.File) error {
	info, err := file.Stat()
	if err != nil || p != private || info.Mode()&othersMayRead == 0 {
		return err
	}
	if err = file.Chmod(info.Mode() & ownerOnly); err != nil {
		return fmt.Errorf("others may read it, but not the log: %w", err)
	}
	return nil
}
