//go:build !linux

package main

import (
	"os"

	"github.com/klogtrace/klogtrace/internal/tempfile"
)

func createDraft(dir string) (*os.File, error) { return tempfile.Create(dir) }

// swapIn reports false, since only Linux can give a name to a file that has none.
func swapIn(_, _ *os.File) bool { return false }
