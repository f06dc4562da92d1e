package model

import "cmp"

// The programs that the rules know by name. APIServer is also that of a log that names no program.
const (
	APIServer              = "kube-apiserver"
	ControllerManager      = "kube-controller-manager"
	CloudControllerManager = "cloud-controller-manager"
	Scheduler              = "kube-scheduler"
	Kubelet                = "kubelet"
	Proxy                  = "kube-proxy"
	Etcd                   = "etcd"
	Kine                   = "kine"

	K3s  = "k3s"
	RKE2 = "rke2"
	K0s  = "k0s"
	// Kubelite stands for a process that holds all the components. Minikube is that tool's own log.
	Kubelite = "kubelite"
	Minikube = "minikube"
	// Kubectl is the one that minikube runs while it saves the logs.
	Kubectl = "kubectl"
	// These three are the same programs on a node without a control plane.
	K3sAgent  = "k3s-agent"
	RKE2Agent = "rke2-agent"
	K0sWorker = "k0s-worker"
)

// Role says what a program is to a cluster, and so whose trouble its trouble is.
type Role uint8

// The roles.
const (
	// RoleOther is that of add-ons, operators and applications.
	RoleOther Role = iota
	RoleNode
	RoleControlPlane
)

// RoleOf returns the role of a program.
func RoleOf(program string) Role {
	switch program {
	case APIServer, ControllerManager, CloudControllerManager, Scheduler, Etcd, Kine, K3s, RKE2, K0s:
		return RoleControlPlane
	case Kubelet, Proxy, K3sAgent, RKE2Agent, K0sWorker, "containerd", "crio", "cri-dockerd", "dockerd",
		"konnectivity-server", "konnectivity-agent":
		return RoleNode
	}
	return RoleOther
}

// Program returns the program that wrote the log, whatever the service is called.
func (s *Server) Program() string { return cmp.Or(s.Detected, s.Service) }

// Role returns what the server's program is to its cluster.
func (s *Server) Role() Role { return RoleOf(s.Program()) }

// IsSupervisor reports whether the program holds or runs a whole control plane, which ends with it.
func (s *Server) IsSupervisor() bool {
	program := s.Program()
	return program == K3s || program == RKE2 || program == K0s
}
