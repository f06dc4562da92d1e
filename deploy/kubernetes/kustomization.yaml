apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: klogtrace

resources:
  - namespace.yaml
  - daemonset.yaml
  - gateway-deployment.yaml

images:
  - name: otelcol-klogtrace
    # Where you pushed the image of ../Dockerfile.
    newName: registry.example.com/otelcol-klogtrace
    newTag: 0.2.0-dev

# The names get a hash of the content, so a change restarts the pods.
configMapGenerator:
  - name: klogtrace-settings
    literals:
      - CLUSTER_NAME=my-cluster
      # The backend's OTLP gRPC port, and whether it is without TLS.
      - OTLP_ENDPOINT=otel-gateway.observability.svc:4317
      - OTLP_INSECURE=false
      # Where the agents send for incidents, and whether that is without TLS.
      - GATEWAY_ENDPOINT=klogtrace-gateway:4317
      - GATEWAY_INSECURE=true
      # For a log in another place, add APISERVER_LOG, ETCD_LOG, CONTROLLER_MANAGER_LOG,
      # SCHEDULER_LOG or AUDIT_LOG, with a pattern as the pod sees it.
  - name: klogtrace-config
    files:
      - collector.yaml
  - name: klogtrace-gateway
    files:
      - gateway.yaml
