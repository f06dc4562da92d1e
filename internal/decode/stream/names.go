package stream

import (
	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
)

// names interns the names of users and programs, so that counting a request allocates nothing.
type names map[string]string

const (
	maxNames   = 10_000
	maxNameLen = 256
)

// intern returns the content of a JSON string, which is given without its quotes.
func (n *names) intern(raw []byte) string {
	raw = raw[:min(len(raw), maxNameLen)]
	if name, known := (*n)[string(raw)]; known {
		return name
	}
	if *n == nil || len(*n) == maxNames {
		*n = names{}
	}
	key := string(raw)
	(*n)[key] = validText(jsonscan.Value(`"` + key + `"`).Text())
	return (*n)[key]
}
