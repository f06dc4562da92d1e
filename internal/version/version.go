// Package version holds the one version that the command, the collector and
// the instrumentation scope report.
package version

// version is that of a plain clone. Go's build information is not used: it
// differs between the two programs, and is "(devel)" without Git.
//
// A release sets it with
//
//	-ldflags "-X github.com/klogtrace/klogtrace/internal/version.version=1.2.3"
var version = "0.2.0-dev"

// String returns a semantic version, without a leading "v".
func String() string {
	return version
}
