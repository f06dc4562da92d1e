package problem

import "github.com/klogtrace/klogtrace/internal/model"

// UnknownErrors stands for the errors that show no other problem.
var UnknownErrors = &Problem{
	Kind:    OtherErrors,
	Title:   "{count other error}",
	Meaning: "klogtrace has no rule for these errors. Most are about single objects, but an outage can be among them.",
	Advice:  "Read them: report --all has one example of each.",
	Sample:  "problems/other_errors.log",
}

// ofWorkloads comes after all rows that could make more of such an error.
var ofWorkloads = []*Problem{{
	Kind: OtherTrouble, Reason: "workloads",
	Signs: []Sign{
		{From: Kubernetes, When: func(e *model.Event) bool { return isPlainError(e) && e.Server.Role() == model.RoleOther }},
		{From: Kubernetes, When: isPlainError, Any: []string{
			"Error syncing pod", "PullImage from image service failed", "Failed to pull image", "start failed in pod ", "ExecSync cmd from runtime service failed",
			"MountVolume.SetUp failed", "Couldn't get configMap ", "Couldn't get secret ", "failed to compute desired number of replicas",
		}},
	},
	Title:   "{count error} of add-ons or of single workloads",
	Meaning: "An add-on logged an error, or a pod could not be pulled, started or scaled. That is no trouble of the control plane.",
	Advice:  "Look at that pod with kubectl describe.",
	Sample:  "problems/other_trouble-workloads.log",
}}

func isPlainError(e *model.Event) bool { return isNoEvent(e) && e.Severity >= model.Error }

// input holds what is said of the logs themselves. The report words those findings, from what was read.
var input = []*Problem{
	UnknownErrors,
	{
		Kind:    NoBlocks,
		Meaning: "From 1.31 on, kube-apiserver prints its Trace blocks only with -v=2 or --vmodule=trace=2. Without them or an audit log, slow requests do not show.",
		Advice:  "Give its audit log too, or run it with --vmodule=trace=2 (-v=2 if it logs JSON).",
		Sample:  "captured/v1.31-silent/apiserver.log.gz",
	},
	{
		Kind:    PartialInput,
		Meaning: "Parts of the logs were cut off, damaged or over a limit, so trouble may be missing.",
		Advice:  "Save the log again, straight to a file. For a very long log, read a part at a time.",
		Sample:  "cases/hard-wrapped-lines.log",
	},
}
