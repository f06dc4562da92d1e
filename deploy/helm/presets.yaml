# What each distribution needs.
#
# logs:         patterns that differ from those in files/agent.yaml; "" for a log that it lacks.
# roles:        the agents run on nodes with such a label node-role.kubernetes.io/ROLE, and tolerate that taint.
# taints:       other taints of its control plane.
# folders:      what is mounted besides the folders of the patterns.
# capabilities: what user 0 needs to read logs that it does not own.
# seLinuxType:  in place of spc_t; "" for none.

kubeadm:
  roles: [control-plane, etcd]
  taints: [node-role.kubernetes.io/master]
  # With cri-dockerd, a pod's log is a link into this folder.
  folders: [/var/lib/docker/containers]

openshift:
  # Kubernetes warns of the second label, but nodes that an old release installed have no other.
  roles: [control-plane, master]
  logs:
    apiserver: /var/log/pods/openshift-kube-apiserver_kube-apiserver-*/kube-apiserver/*.log*
    etcd: /var/log/pods/openshift-etcd_etcd-*/etcd/*.log*
    controllerManager: /var/log/pods/openshift-kube-controller-manager_kube-controller-manager-*/kube-controller-manager/*.log*
    scheduler: /var/log/pods/openshift-kube-scheduler_openshift-kube-scheduler-*/kube-scheduler/*.log*
    audit: /var/log/kube-apiserver/audit*.log*

kops:
  roles: [control-plane, api-server]
  taints: [node-role.kubernetes.io/master]
  logs:
    # The pod etcd-manager-cilium is no part of the control plane.
    etcd: /var/log/pods/kube-system_etcd-manager-{main,events}-*/etcd-manager/*.log*
    audit: /var/log/kube-apiserver-audit*.log*

rke2:
  roles: [control-plane, etcd]
  taints: [CriticalAddonsOnly, node-role.kubernetes.io/master]
  logs:
    audit: /var/lib/rancher/rke2/server/logs/audit*.log*

talos:
  roles: [control-plane]
  logs:
    # etcd is a service. Older releases of Talos keep its log only in memory.
    etcd: /var/log/etcd.log*
    audit: /var/log/audit/kube/kube-apiserver*.log*
  # The audit log belongs to the API server's user.
  capabilities: [DAC_READ_SEARCH]
  # Its SELinux policy has types of its own.
  seLinuxType: ""

k3s:
  roles: [control-plane, etcd]
  taints: [CriticalAddonsOnly, node-role.kubernetes.io/master]
  logs:
    # One process holds the whole control plane.
    apiserver: /var/log/kubernetes/k3s*.log*
    etcd: ""
    controllerManager: ""
    scheduler: ""
