package envelope

import (
	"path"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/unpack"
)

// SplitRotation parts a path from what rotation added to it: a number or a
// time, as in 0.log.20250310-111215 or syslog.2 or audit-TIME.log, and then
// ".gz" or the like. The suffix is returned without its separator and that ending.
// The log of a container's earlier life counts as a part too, with the suffix Previous.
func SplitRotation(name string) (base, suffix string) {
	name, _ = unpack.CutSuffix(name)
	if base, ok := cutPrevious(name); ok {
		return base, Previous
	}
	if base, stamp, ok := cutInnerStamp(name); ok {
		return base, stamp
	}
	i := len(name)
	for i > 0 && (scan.IsDigit(name[i-1]) || name[i-1] == '-' || name[i-1] == '.') {
		i--
	}
	base, suffix = name[:i], name[i:]
	if len(suffix) < 2 || !scan.IsDigit(suffix[1]) {
		return name, ""
	}
	// Without an extension before it, a number may as well be a node's: node-1, node-2.
	switch file := path.Base(base); {
	case strings.HasSuffix(file, ".log"), strings.HasSuffix(file, ".txt"), file == "syslog", file == "messages":
		return base, suffix[1:]
	}
	return name, ""
}

// cutInnerStamp reads NAME-2006-01-02T15-04-05.000.log, which is how the audit log and RKE2's logs rotate.
func cutInnerStamp(name string) (base, stamp string, ok bool) {
	const layout = "-2006-01-02T15-04-05.000"
	extension := path.Ext(name)
	end := len(name) - len(extension)
	at := end - len(layout)
	if at <= 0 {
		return "", "", false
	}
	if _, err := time.Parse(layout, name[at:end]); err != nil {
		return "", "", false
	}
	return name[:at] + extension, name[at+1 : end], true
}

// Previous is the suffix of what "kubectl logs --previous" gave.
const Previous = "previous"

// cutPrevious reads the names that people and tools give such a log: X-previous.log,
// X.log.prev, previous-X.log and the like, and must-gather's previous.log.
func cutPrevious(name string) (base string, ok bool) {
	const separators = "-_."
	at := strings.LastIndexAny(name, `/\`) + 1
	folder, file := name[:at], name[at:]
	if !strings.Contains(file, "prev") {
		return "", false
	}
	extension := path.Ext(file)
	for _, word := range []string{Previous, "prev"} {
		for _, ending := range []string{"", extension} {
			stem := strings.TrimSuffix(file, ending)
			if stem == word {
				return folder + "current" + ending, true
			}
			if rest, ok := strings.CutSuffix(stem, word); ok && strings.TrimRight(rest, separators) != rest {
				return folder + strings.TrimRight(rest, separators) + ending, true
			}
		}
		if rest, ok := strings.CutPrefix(file, word); ok && rest != extension && strings.TrimLeft(rest, separators) != rest {
			return folder + strings.TrimLeft(rest, separators), true
		}
	}
	return "", false
}
