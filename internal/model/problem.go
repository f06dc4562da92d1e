package model

// ProblemKind is a kind of trouble. The catalog has the values.
type ProblemKind string

// Reason tells the problems of one kind apart. It is "" for the one that stands for the rest.
type Reason string

// The reasons that the detectors give for slow or failing storage.
const (
	ReasonDisk            Reason = "disk"
	ReasonDefragmentation Reason = "defragmentation"
	ReasonElection        Reason = "election"
	ReasonLoad            Reason = "load"
	ReasonUnknown         Reason = "unknown"
	ReasonMemberDown      Reason = "member_down"
	ReasonQuorumLost      Reason = "quorum_lost"
	ReasonPartition       Reason = "partition"
	ReasonNoLeader        Reason = "no_leader"
	ReasonUnreachable     Reason = "unreachable"
)

// ProblemID names a row of the catalog.
type ProblemID struct {
	Kind   ProblemKind
	Reason Reason
}

// String returns KIND/REASON, or KIND alone.
func (id ProblemID) String() string {
	if id.Reason == "" {
		return string(id.Kind)
	}
	return string(id.Kind) + "/" + string(id.Reason)
}

// Harm is the severity of an incident or a finding. A graver one is greater.
type Harm uint8

// The degrees of harm.
const (
	// HarmNote is for what nobody felt, or what was meant.
	HarmNote Harm = iota
	// HarmWarning is for what clients felt, or soon will.
	HarmWarning
	// HarmCritical is for an API that was unusable or refused writes, and for data at risk.
	HarmCritical
)

func (h Harm) String() string { return [...]string{"note", "warning", "critical"}[h] }

// MarshalText gives JSON the name.
func (h Harm) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// Occasion is a set of the moments in a control plane's life at which some trouble is usual.
type Occasion uint8

// The occasions.
const (
	APIServerStarts Occasion = 1 << iota
	APIServerStops
	EtcdStarts
	EtcdStops
	HostWakes
)
