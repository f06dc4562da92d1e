# A kubeadm patch that turns the audit log on. First copy policy.yaml to
# /etc/kubernetes/audit-policy.yaml: without that file the API server does not start.
# Do not use it on a server that has an audit log already.
- op: add
  path: /spec/containers/0/command/-
  value: --audit-policy-file=/etc/kubernetes/audit-policy.yaml
- op: add
  path: /spec/containers/0/command/-
  value: --audit-log-path=/var/log/kubernetes/audit/audit.log
# At most 400 MB: the current file and three older ones.
- op: add
  path: /spec/containers/0/command/-
  value: --audit-log-maxsize=100
- op: add
  path: /spec/containers/0/command/-
  value: --audit-log-maxbackup=3
- op: add
  path: /spec/containers/0/volumeMounts/-
  value: {name: audit-policy, mountPath: /etc/kubernetes/audit-policy.yaml, readOnly: true}
- op: add
  path: /spec/containers/0/volumeMounts/-
  value: {name: audit-logs, mountPath: /var/log/kubernetes/audit}
- op: add
  path: /spec/volumes/-
  value: {name: audit-policy, hostPath: {path: /etc/kubernetes/audit-policy.yaml, type: File}}
- op: add
  path: /spec/volumes/-
  value: {name: audit-logs, hostPath: {path: /var/log/kubernetes/audit, type: DirectoryOrCreate}}
