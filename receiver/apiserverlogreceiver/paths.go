package apiserverlogreceiver

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/fileconsumer/matcher"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
)

// logPaths knows which files to read, and which log each is a part of. Under
// cri-dockerd a pod's log is a link to Docker's file. Its rotated parts lie
// beside that file, where no pattern of 'include' reaches.
type logPaths struct {
	config *Config

	mu           sync.Mutex
	linkByTarget map[string]string
	hasNewLinks  bool
}

func newLogPaths(config *Config) *logPaths {
	return &logPaths{config: config, linkByTarget: map[string]string{}}
}

// patterns returns those of 'include', and one for the parts beside each link's target.
func (l *logPaths) patterns() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	patterns := slices.Clone(l.config.Include)
	for target := range l.linkByTarget {
		patterns = append(patterns, strings.Map(maskSpecial, target)+".[0-9]*")
	}
	return patterns
}

// match lists the files to read. The file consumer reports what cannot be listed.
func (l *logPaths) match() []string {
	m, err := matcher.New(matcher.Criteria{Include: l.patterns(), Exclude: l.config.Exclude})
	if err != nil {
		return nil
	}
	paths, _ := m.MatchFiles()
	return paths
}

// follow notes the target of a path, if that is a link to a log that is not read under its own name.
func (l *logPaths) follow(path string) {
	if !isLink(path) {
		return
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil || suffixOf(target) != "" {
		return
	}
	if included, _ := l.config.match(); slices.Contains(included, target) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.linkByTarget[target] == "" {
		l.linkByTarget[target], l.hasNewLinks = path, true
	}
}

// takeNewLinks reports whether the patterns have grown since the last call.
func (l *logPaths) takeNewLinks() (hasGrown bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	hasGrown, l.hasNewLinks = l.hasNewLinks, false
	return hasGrown
}

func (l *logPaths) forgetGone() {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.linkByTarget, func(_, link string) bool { return !isLink(link) })
}

// nameOf returns the path, or for a part beside a link's target the name that it would have beside the link.
func (l *logPaths) nameOf(path string) string {
	target, _ := envelope.SplitRotation(path)
	l.mu.Lock()
	defer l.mu.Unlock()
	if link := l.linkByTarget[target]; link != "" && strings.HasPrefix(path, target) {
		return link + path[len(target):]
	}
	return path
}

// liveName returns the name of the log that a file is a part of.
func (l *logPaths) liveName(path string) string {
	live, _ := envelope.SplitRotation(l.nameOf(path))
	return live
}

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}
