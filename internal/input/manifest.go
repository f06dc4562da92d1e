package input

import (
	"path/filepath"
	"slices"

	"github.com/klogtrace/klogtrace/internal/collect/manifest"
)

// takeManifests reads the lists that klogtrace collect leaves in its bundles, and returns the other files.
func (r *Result) takeManifests(found []File) []File {
	isManifest := func(file File) bool { return filepath.Base(file.Path) == manifest.FileName }
	logs := slices.DeleteFunc(slices.Clone(found), isManifest)
	if len(logs) == 0 {
		return found // So the user is told that there is no log.
	}
	for _, file := range found {
		if !isManifest(file) {
			continue
		}
		if list, err := readManifest(file); err != nil {
			r.Lacking = append(r.Lacking, "perhaps some logs, since "+err.Error()+".")
		} else {
			r.Lacking = append(r.Lacking, list.LackingText()...)
		}
	}
	return logs
}

func readManifest(file File) (*manifest.Manifest, error) {
	content, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return manifest.Read(content)
}
