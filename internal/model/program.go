package model

// The programs that the rules know by name. APIServer is also that of a log that names no program.
const (
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
	Scheduler         = "kube-scheduler"
	Kubelet           = "kubelet"
	Etcd              = "etcd"
	Kine              = "kine"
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

var roles = map[string]Role{
	APIServer: RoleControlPlane, ControllerManager: RoleControlPlane, Scheduler: RoleControlPlane,
	Etcd: RoleControlPlane, Kine: RoleControlPlane, "cloud-controller-manager": RoleControlPlane,
	"k3s": RoleControlPlane, "rke2": RoleControlPlane, "k0s": RoleControlPlane,
	Kubelet: RoleNode, "kube-proxy": RoleNode,
}

// Program returns the program that wrote the log.
func (s *Server) Program() string { return s.Service }

// Role returns what the server's program is to its cluster.
func (s *Server) Role() Role { return roles[s.Program()] }

// IsSupervisor reports whether the program holds or runs a whole control plane, which ends with it.
func (s *Server) IsSupervisor() bool {
	program := s.Program()
	return program == "k3s" || program == "rke2" || program == "k0s"
}
