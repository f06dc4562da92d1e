package report

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Tag returns the short form of a server's name, such as "#2", or "" if there is only one server.
func (r *Report) Tag(server string) string {
	i := slices.IndexFunc(r.Servers, func(s Server) bool { return s.Name == server })
	if len(r.Servers) < 2 || i < 0 {
		return ""
	}
	return fmt.Sprintf("#%d", i+1)
}

// Describe returns a server's name, with its tag and version if it has them.
func (r *Report) Describe(s *Server) string {
	name := strings.TrimSpace(r.Tag(s.Name) + " " + s.Name)
	if s.Version != "" {
		name += ", " + s.Version
	}
	return name
}

// Labels returns a short name for each server, and the folder that they all lack. Most names are paths of files.
// The sections of a file are called by their programs, and by the file too if that does not tell them apart.
func (r *Report) Labels() (folder string, labels []string) {
	folder = sharedFolder(r.Servers)
	for i := range r.Servers {
		s := &r.Servers[i]
		label := strings.TrimPrefix(s.Name, folder)
		short := strings.TrimSuffix(label, " ("+s.Service+")")
		switch isSection := r.SharedFile(s) != ""; {
		case isSection && r.isOnlyLogOfProgram(s):
			label = s.Service
		case isSection:
			label = short + " (" + s.Service + ")"
		case strings.Contains(short, s.Service):
			label = short
		}
		labels = append(labels, label)
	}
	return folder, labels
}

// SharedFile returns the file that has a server's log and those of other programs, as the output of minikube logs does, or "".
func (r *Report) SharedFile(s *Server) string {
	if s.isCalledByInstance() && slices.ContainsFunc(r.Servers, func(other Server) bool {
		return other.Instance == s.Instance && other.Service != s.Service && other.isCalledByInstance()
	}) {
		return s.Instance
	}
	return ""
}

func (s *Server) isCalledByInstance() bool {
	return s.Service != "" && strings.TrimSuffix(s.Name, " ("+s.Service+")") == s.Instance
}

func (r *Report) isOnlyLogOfProgram(s *Server) bool {
	return !slices.ContainsFunc(r.Servers, func(other Server) bool { return other.Service == s.Service && other.Name != s.Name })
}

// sharedFolder returns what the names of all servers begin with, up to a slash.
func sharedFolder(servers []Server) string {
	if len(servers) == 0 {
		return ""
	}
	folder, _ := path.Split(servers[0].Name)
	for i := range servers {
		for folder != "" && (!strings.HasPrefix(servers[i].Name, folder) || servers[i].Name == folder) {
			folder, _ = path.Split(folder[:len(folder)-1])
		}
	}
	return folder
}
