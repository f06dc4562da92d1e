package kube

import (
	"strings"

	"github.com/klogtrace/klogtrace/internal/format/klog"
	"github.com/klogtrace/klogtrace/internal/scan"
)

// announcedVersion returns the component's version if the entry is the one that
// announces it at start-up.
func announcedVersion(e *klog.Entry) string {
	version, ok := strings.CutPrefix(e.Message, "Version: ")
	if !ok && MayAnnounceVersion(e.Message) {
		version = e.Value("version") + e.Value("kubeletVersion")
	}
	if len(version) < 2 || version[0] != 'v' || !scan.IsDigit(version[1]) || strings.ContainsAny(version, " \n") {
		return ""
	}
	return version
}

// MayAnnounceVersion is the quick test for that entry. The message may still have its opening quote.
func MayAnnounceVersion[T scan.Text](message T) bool {
	if scan.HasPrefix(message, `"`) {
		message = message[1:]
	}
	return scan.HasPrefix(message, "Version: v") || scan.HasPrefix(message, "Kubelet version") ||
		scan.HasPrefix(message, "Starting Kubernetes Scheduler")
}

// NoBlocksHint is what to tell a user whose log has no block.
const NoBlocksHint = "kube-apiserver 1.31 and later prints Trace blocks only with -v=2 or --vmodule=trace=2; " +
	"otherwise, no request was slow enough to be logged"
