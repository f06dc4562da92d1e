package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

var apiServerServes = klogLine("I", 0, "Version: v1.31.0") + klogLine("I", 2000, "Serving securely on [::]:8443")

func TestAnIndentedLineOfK3sIsRead(t *testing.T) {
	for _, lines := range [][]string{
		{`INFO[2026-03-10T10:00:00Z] Starting k3s v1.31.7+k3s1 (7e739988)`, `FATA[2026-03-10T10:00:01Z] preparing server: bind: address already in use`},
		{
			`time="2026-03-10T10:00:00Z" level=info msg="Starting k3s v1.31.7+k3s1 (7e739988)"`,
			`time="2026-03-10T10:00:01Z" level=fatal msg="preparing server: bind: address already in use"`,
		},
	} {
		for _, indent := range []string{"", "    ", "            "} {
			log := indent + strings.Join(lines, "\n"+indent) + "\n"
			assert.Regexp(t, `^critical: k3s could not start .*already in use`, worstOf(t, log), log)
		}
	}
}

func TestABlockOfCoreDNSIsNotTheAPIServers(t *testing.T) {
	block := `[INFO] plugin/kubernetes: Trace[1]: "Reflector ListAndWatch" name:reflector.go:229 (10-Mar-2026 10:30:00.000) (total time: 30001ms):` +
		"\nTrace[1]: [30.001s] [30.001s] END\n"
	assert.Regexp(t, `^none`, worstOf(t, apiServerServes+block))
}

func TestAPasteInProseIsJudgedAsFarAsItIsRead(t *testing.T) {
	assert.Regexp(t, `^none: Cannot tell .* The rest shows nothing grave\.$`, worstOf(t, "We set it up today.\nIs this all right?\n"+apiServerServes))
}

func TestTroubleThatIsBackAtTheEndIsNotOver(t *testing.T) {
	outage := func(fromMS, seconds int) string {
		return repeated(seconds, 1000, func(at int) string { return klogLine("E", fromMS+at, refusedList) })
	}
	const ofKubelet = "==> kubelet <==\n"
	twice := ofKubelet + outage(0, 600) + outage(hour, 300)
	assert.Regexp(t, `^critical: .* It was still going on when the logs end\. The logs have 1 more such incident\.`, worstOf(t, twice))
	assert.Regexp(t, `^critical: .* It was over when the logs end\.`, worstOf(t, twice+klogLine("I", 2*hour, "Pod admitted")))
}
