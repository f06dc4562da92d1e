package members

import "github.com/klogtrace/klogtrace/internal/model"

// LastingTopic is equal for the lines of one member that tell the same thing about who is who, or about its clock.
type LastingTopic struct {
	topic topic
	peer  string
}

// LastingTopicOf returns the zero value for a line that a Cluster needs only for some minutes.
func LastingTopicOf(e *model.Event) LastingTopic {
	if e.Server.Program() != model.Etcd {
		return LastingTopic{}
	}
	switch n := readNews(e); n.topic {
	case ownName, peerAdded, voters, peerBack, leaderFound:
		return LastingTopic{n.topic, n.peer}
	default:
		return LastingTopic{}
	}
}
