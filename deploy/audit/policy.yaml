# The least that klogtrace needs: one line at the end of each request, without
# bodies. It is no policy for security auditing.
apiVersion: audit.k8s.io/v1
kind: Policy
# The last event of a request has both of its times. ResponseStarted stays,
# because it is the only event of a request that failed to authenticate.
omitStages: [RequestReceived]
rules:
  # A watch is meant to last, so its duration says nothing.
  - level: None
    verbs: [watch]
  # Do not leave out lease renewals and health checks. They are the first to show
  # a stall, and a gap in their steady beat shows that the server did not run.
  - level: Metadata
