# Only clusterName and backend.endpoint are required.

# Becomes k8s.cluster.name, and the label cluster in Prometheus.
clusterName: ""

# kubeadm, openshift, kops, rke2, talos or k3s. If it is empty, OpenShift, RKE2 and k3s are
# recognised, and any other cluster counts as kubeadm. Name it if Helm only renders the chart,
# as under Argo CD.
preset: ""

backend:
  # Where OTLP goes. Port 4317 means gRPC, and 4318 HTTP. With another port, HOST:PORT means gRPC,
  # and a URL HTTP. Only http:// turns TLS off.
  endpoint: ""
  # grpc or http, where that rule is wrong.
  protocol: ""
  # Set it to false for a backend that takes no logs, such as Jaeger or Tempo.
  logs: true
  # Headers that are no secret, such as {X-Scope-OrgID: platform}.
  headers: {}
  # Headers whose values are in Secrets, such as {Authorization: {name: otlp, key: authorization}}.
  # A pod reads them when it starts.
  secretHeaders: {}
  # A Secret whose key ca.crt has the authority to trust, in place of the public ones.
  caSecret: ""
  # A Secret with the client's tls.crt and tls.key.
  clientCertificateSecret: ""

image:
  # No image is published. This is the name under which `make image` builds it: push it, and name it here.
  repository: otelcol-klogtrace
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# One pod on each node of the control plane.
agent:
  # Patterns on the node, in place of the preset's: apiserver, etcd, controllerManager, scheduler
  # and audit. "" turns a log off. The folder before a pattern's first wildcard is mounted read-only.
  logs: {}
  # Settings for every apiserver_log receiver of the pod, such as {timezone: Europe/Berlin}.
  receiver: {}
  # More folders to mount, for logs that are links. A list here replaces the preset's.
  # folders: [/data/docker/containers]
  # Where the checkpoints are kept on the node.
  stateDirectory: /var/lib/klogtrace
  # Replaces the preset's choice of nodes.
  nodeSelector: {}
  # These come on top of the preset's.
  tolerations: []
  # The log matters most when the node is under pressure.
  priorityClassName: system-node-critical
  podLabels: {}
  podAnnotations: {}
  # More variables, as in a container's env, such as HTTPS_PROXY.
  env: []
  # To lower the limit, also lower memory_limiter in config, and GOMEMLIMIT in env.
  resources:
    requests: {cpu: 20m, memory: 128Mi}
    limits: {memory: 512Mi}
  # Merged over the collector's configuration, files/agent.yaml. A list replaces a list.
  config: {}
  # A second container, which serves the counts of slow requests and failures to Prometheus.
  metrics:
    enabled: true
    env: []
    resources:
      requests: {cpu: 20m, memory: 128Mi}
      limits: {memory: 512Mi}
    # Merged over files/metrics.yaml.
    config: {}

# One pod that gets what all agents read, and finds the incidents. The alerts on the control plane need it.
gateway:
  enabled: true
  # Whoever can send to the gateway can raise an alert. With this, only the agents may.
  networkPolicy: true
  # Open incidents outlast a crash in an emptyDir. With this they are in a PersistentVolumeClaim, and outlast
  # the pod too. But a volume can keep a new pod from starting while its node, or the API server, is in trouble.
  persistence:
    enabled: false
    # The default is the cluster's.
    storageClass: ""
    size: 1Gi
    # A claim of your own, in place of those two.
    existingClaim: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: system-cluster-critical
  podLabels: {}
  podAnnotations: {}
  env: []
  # To lower the limit, also lower GOMEMLIMIT in env.
  resources:
    requests: {cpu: 20m, memory: 128Mi}
    limits: {memory: 1Gi}
  # Merged over files/gateway.yaml.
  config: {}

# These two need the Prometheus Operator. Give them the labels by which your Prometheus
# selects them, such as {release: kube-prometheus-stack}.
podMonitor:
  enabled: false
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap for the sidecar that loads Grafana's dashboards.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}
  annotations: {}
  # The default is the release's namespace.
  namespace: ""
