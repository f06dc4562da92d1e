package collect

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/klogtrace/klogtrace/internal/collect/manifest"
)

const adviceLocal = "Run klogtrace collect --local on the node."

// outOfReach says why a log cannot be had in this way.
type outOfReach string

func (e outOfReach) Error() string { return string(e) }

// gapOf puts an error into the manifest's terms.
func gapOf(log manifest.Log, partial bool, err error) manifest.Gap {
	gap := manifest.Gap{Log: log, Partial: partial, Reason: manifest.Failed, Detail: err.Error()}
	refused, isStatus := errors.AsType[*statusError](err)
	_, isTimeout := errors.AsType[timeoutError](err)
	_, isOutOfReach := errors.AsType[outOfReach](err)
	switch {
	case isStatus && refused.right != "":
		// The server's own words would only add the user's name.
		gap.Reason, gap.Detail, gap.Right = manifest.Forbidden, "not allowed", refused.right
	case errors.Is(err, fs.ErrPermission):
		gap.Reason, gap.Detail, gap.Right = manifest.Forbidden, "not allowed", "to be root"
	case isTimeout:
		gap.Reason, gap.Advice = manifest.TimedOut, "Try a longer --timeout, or --local on the node."
	case errors.Is(err, errJournalCut):
		gap.Reason, gap.Advice = manifest.TimedOut, "Ask for less with --since, or use --local on the node."
	case isOutOfReach:
		gap.Reason, gap.Advice = manifest.OutOfReach, adviceLocal
	case errors.Is(err, context.Canceled):
		gap.Reason, gap.Detail = manifest.Interrupted, "interrupted"
	}
	return gap
}

// lackUnseen names the components of which there was no sign, so that their
// silence is not taken for health.
func (r *run) lackUnseen(host string) {
	if slices.Contains(r.found, k3s) {
		return // It is all of them in one process.
	}
	for _, component := range []string{apiserver, etcd, controllerManager, scheduler} {
		if slices.Contains(r.found, component) {
			continue
		}
		advice := "If it is a service, save journalctl -u " + component + " on its hosts."
		if component == etcd {
			advice += " On Talos, save talosctl logs etcd."
		}
		r.lack(manifest.Gap{
			Log:    manifest.Log{Host: host, Component: component, Kind: manifest.All},
			Reason: manifest.OutOfReach, Detail: "found no pod that runs it", Advice: advice,
		})
	}
}
