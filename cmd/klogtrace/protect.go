package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/klogtrace/klogtrace/internal/input"
	"github.com/klogtrace/klogtrace/internal/unpack"
)

// headSize is how much of a file is read to tell what it is.
const headSize = 1 << 20

var (
	// ownOutput matches the start of a page, of spans, and of log records that
	// klogtrace wrote. Other programs' OTLP records may be the only copy of a log.
	ownOutput = regexp.MustCompile(`^(?i:<!doctype html>)|^\{"resourceSpans"|^\{"resourceLogs".*"scope":\{"name":"[^"]*klogtrace`)
	logName   = regexp.MustCompile(`(?i)\.log([.-][\d._-]+)?$`)
	// logText matches what logs of any format have: a time of day, or a Unix
	// time. A piece of a Trace block may have neither.
	logText = regexp.MustCompile(`\d:\d\d:\d\d|\d{10}|Trace\[`)
)

// protect keeps an output file from being read, and a log from being
// overwritten. In "-o *.log" the shell makes the first log the output.
func (j *job) protect(flag, path string) error {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || path == "-" {
		return nil
	}
	isStream := j.env.streamTo(info) != nil
	head, err := readHead(path)
	if err != nil && !isStream {
		return failure{fmt.Errorf("cannot tell whether %s %s is a log: %w", flag, path, err)}
	}
	isOwn := ownOutput.Match(head) || (len(head) == 0 && !hasLogName(path))
	isOutput := func(file input.File) bool {
		if file.Path == input.StdinName {
			return isOpenAs(j.env.stdin, info)
		}
		return os.SameFile(file.Info, info)
	}
	i := slices.IndexFunc(j.files, isOutput)
	switch {
	case i >= 0 && (!j.files[i].Found || !isOwn):
		return fmt.Errorf("%s %s would overwrite an input", flag, path)
	case isOwn || isStream:
	case mayBeLog(path, head):
		return fmt.Errorf("%s %s would overwrite what may be a log; name another file, or remove this one first", flag, path)
	case flag == "--html":
		return fmt.Errorf("%s %s would overwrite a file that is no page", flag, path)
	}
	j.files = slices.DeleteFunc(j.files, isOutput)
	return nil
}

func hasLogName(path string) bool {
	plain, _ := unpack.CutSuffix(path)
	return logName.MatchString(plain)
}

func readHead(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, headSize))
}

// mayBeLog is true when in doubt: a log is worth keeping also if it is
// compressed, or in a format that klogtrace does not read.
func mayBeLog(path string, head []byte) bool {
	isShortText := len(head) < headSize && utf8.Valid(head) && !bytes.Contains(head, []byte{0})
	return !isShortText || hasLogName(path) || logText.Match(head)
}
