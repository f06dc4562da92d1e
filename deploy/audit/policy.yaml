# The least that klogtrace needs: one line at the end of each request, without
# bodies. It is no policy for security auditing.
apiVersion: audit.k8s.io/v1
kind: Policy
# The last event of a request has both of its times. ResponseStarted stays,
# because it is the only event of a request that failed to authenticate.
omitStages: [RequestReceived]
rules:
  # From client-go 1.35 a client lists by a watch, so a flood of lists may be one of watches.
  # A policy cannot tell those from others. Nodes watch most, and only single objects or their own.
  - level: None
    verbs: [watch]
    userGroups: [system:nodes]
  - level: None
    verbs: [watch]
    users: [system:apiserver]
  # Do not leave out lease renewals and health checks. They are the first to show
  # a stall, and a gap in their steady beat shows that the server did not run.
  - level: Metadata
