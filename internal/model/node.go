package model

import (
	"cmp"
	"path"
	"strings"
)

// programsInFileNames holds the words by which people name the logs of a control plane. A longer one comes before its parts.
var programsInFileNames = [...]string{
	"kube-apiserver-audit", "kube-apiserver", "apiserver", "audit", "etcd", "kube-controller-manager", "controller-manager", "kube-scheduler", "scheduler",
}

// Node returns a text that is equal for the logs of one host, or "" if nothing shows
// the host. Where no log names it, the files may: etcd-2.log lies beside audit-2.log,
// and cp2/etcd.log beside cp2/audit.log.
func (s *Server) Node() string {
	if s.Host != "" || s.Pod != "" {
		return s.Host
	}
	if s.HostLabel != "" {
		return s.HostLabel
	}
	folder, _ := s.file()
	if host := s.HostInFileName(); host != "" {
		return path.Join(folder, host)
	}
	if name := path.Base(folder); endsInDigit(name) && strings.Trim(name, "0123456789") != "" {
		return folder
	}
	return ""
}

// HostInFileName returns the 2 of apiserver-2.log, the cp2 of cp2-etcd.log, or "". It
// must end in a digit, since files are also named after their trouble.
func (s *Server) HostInFileName() string {
	_, stem := s.file()
	if program, host := CutProgram(stem); program != "" && endsInDigit(host) {
		return host
	}
	return ""
}

// CutProgram returns the program with which a name begins or ends, or "", and the rest of the name.
func CutProgram(name string) (program, rest string) {
	for _, program := range programsInFileNames {
		if name == program {
			return program, ""
		}
		after, begins := strings.CutPrefix(name, program)
		before, ends := strings.CutSuffix(name, program)
		for _, separator := range [...]string{"-", "_", "."} {
			if rest, found := strings.CutPrefix(after, separator); begins && found {
				return program, rest
			}
			if rest, found := strings.CutSuffix(before, separator); ends && found {
				return program, rest
			}
		}
	}
	return "", name
}

// ShortName returns what to call a server: its pod, or its program with its host. A
// server's own log and its audit log have the same one, where anything shows their host.
func (s *Server) ShortName() string {
	if s.Pod != "" {
		return s.Pod
	}
	if s.HostLabel != "" && s.HostInFileName() == "" {
		return s.Program() + "@" + s.HostLabel
	}
	// maxSuffix has room for a number or a host's name after that of a program.
	const maxSuffix = 16
	_, name := s.file()
	short := strings.TrimPrefix(s.Program(), "kube-")
	switch host := s.HostInFileName(); {
	case host != "" && s.Container == "":
		name = short + "-" + host
	// The file may be another program's too, or named after its trouble.
	case s.Container != "" || !strings.HasPrefix(strings.TrimPrefix(name, "kube-"), short) || len(name) > len(s.Program())+maxSuffix:
		name = s.Program()
	}
	if host := cmp.Or(s.Host, name); !strings.Contains(name, host) {
		name += "@" + host
	}
	return name
}

// NameAmongHosts is ShortName for a cluster that is known to have several hosts. There a folder's name is that of a host.
func (s *Server) NameAmongHosts() string {
	if folder, _ := s.file(); s.Host == "" && s.HostLabel == "" && s.Node() == folder {
		return s.Program() + "@" + path.Base(folder)
	}
	return s.ShortName()
}

// file reads the instance as a path.
func (s *Server) file() (folder, stem string) {
	folder, name := path.Split(strings.ReplaceAll(s.Instance, `\`, "/"))
	stem, _, _ = strings.Cut(name, ".log")
	return path.Clean(folder), stem
}

func endsInDigit(name string) bool {
	return name != "" && name[len(name)-1] >= '0' && name[len(name)-1] <= '9'
}

// AreApart reports whether two servers are known to run on different hosts.
func AreApart(a, b *Server) bool {
	if a == b {
		return false
	}
	x, y := a.Node(), b.Node()
	// A host's name and a file's say nothing about each other.
	return x != y && x != "" && y != "" && (a.Host == "") == (b.Host == "")
}

// AreTogether reports whether two servers are known to run on one host.
func AreTogether(a, b *Server) bool {
	node := a.Node()
	return node != "" && node == b.Node()
}
