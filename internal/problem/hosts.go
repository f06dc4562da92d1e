package problem

// What the logs of etcd show about the input. The report words these findings.
var (
	MissingMember = &Problem{
		Kind: PartialInput, Reason: "missing_member",
		Meaning: "Only a member's own log shows its slow disk, and whether it was cut off, frozen or stopped on purpose.",
		Advice:  "Add the logs of etcd and the API server from that host.",
		Sample:  "clusters/ha-faults/logs/etcd-1.log.gz",
	}
	MissingAPIServer = &Problem{
		Kind: PartialInput, Reason: "missing_apiserver",
		Meaning: "The other members of etcd each have an API server on their host. Only a server's own logs show its restarts and its requests.",
		Advice:  "Add the API server's log and its audit log from that host.",
		Sample:  "problems/partial_input-missing_apiserver",
	}
	ClockSkew = &Problem{
		Kind: PartialInput, Reason: "clock_skew",
		Meaning: "The hosts logged the same moments at different times. Incidents are by the others' clock, requests and lines by their own.",
		Advice:  "Check the time service on that host.",
		Sample:  "problems/partial_input-clock_skew",
	}
)

var hosts = []*Problem{MissingMember, MissingAPIServer, ClockSkew}
