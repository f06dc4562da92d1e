apiVersion: v2
name: klogtrace
description: Turns the logs of a Kubernetes control plane into traces, metrics and incidents
type: application
# Both as in internal/version.
version: 0.2.0-dev
appVersion: 0.2.0-dev
