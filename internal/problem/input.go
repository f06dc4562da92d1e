package problem

// UnknownErrors stands for the errors that show no other problem.
var UnknownErrors = &Problem{
	Kind:    OtherErrors,
	Title:   "{count other error}",
	Meaning: "klogtrace has no rule for these errors. Most are about single objects, but an outage can be among them.",
	Advice:  "Read them: report --all has one example of each.",
	Sample:  "problems/other_errors.log",
}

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
