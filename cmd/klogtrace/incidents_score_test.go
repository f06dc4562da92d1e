package main

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

// This file knows the right answer to each injected fault.

// label is an incident's answer. Where no log shows a stall, slow or failing storage gives the reason.
func (f *finding) label() string {
	switch {
	case f.Kind == "storage_stall", (f.Kind == "slow_storage" || f.Kind == "etcd_failure") && f.Reason != "":
		return "stall:" + f.Reason
	case f.Kind == "slow_requests":
		return "slow:" + f.Cause
	}
	return f.Kind
}

// blames reports whether an incident names a cause. The others only repeat what a log printed.
func (f *finding) blames() bool {
	switch f.Kind {
	case "slow_requests":
		return f.Cause != "unknown" && f.Count >= 3
	case "restart":
		return slices.Contains(f.Names, "kube-apiserver")
	case "authentication_failure":
		return f.Severity != "note"
	case "server_paused", "heavy_client", "storage_full", "webhook_failed_closed", "webhook_failed_open", "conversion_failed", "encryption_failure":
		return true
	}
	return strings.HasPrefix(f.label(), "stall:")
}

const (
	onStorage = " stall:unknown slow:storage slow:queue"
	anySlow   = " slow:storage slow:queue slow:webhook slow:response_write slow:processing slow:request_read slow:authorization slow:authentication slow:aggregated_api"
)

// trueLabels holds for each kind of fault the labels that name it, joined by commas, and then those that are true beside it.
var trueLabels = map[string]string{
	"etcd-slow-disk":              "stall:disk stall:election" + onStorage,
	"etcd-follower-slow-disk":     "stall:disk" + onStorage,
	"etcd-defrag":                 "stall:defragmentation" + onStorage,
	"etcd-leader-killed":          "stall:election stall:member_down" + onStorage,
	"etcd-leader-frozen":          "stall:election" + onStorage,
	"etcd-member-down":            "stall:member_down" + onStorage,
	"etcd-quorum-lost":            "stall:quorum_lost stall:member_down stall:election" + onStorage,
	"etcd-partition":              "stall:partition" + onStorage,
	"etcd-frozen":                 onStorage,
	"etcd-cpu-throttled":          "stall:unknown,slow_storage,other_trouble stall:election" + onStorage,
	"etcd-network-delay":          onStorage,
	"etcd-nospace":                "storage_full stall:defragmentation stall:load heavy_client" + onStorage,
	"apiserver-frozen":            "server_paused",
	"apiserver-starved":           "server_paused",
	"apiserver-cpu-throttled":     "server_paused",
	"apiserver-restart":           "restart" + anySlow,
	"apiserver-crash-loop":        "restart" + anySlow,
	"apf-noisy-client":            "heavy_client" + anySlow,
	"list-flood":                  "heavy_client stall:load" + anySlow,
	"write-storm":                 "heavy_client stall:load" + anySlow,
	"slow-reader":                 "slow:response_write",
	"client-certificate-expired":  "authentication_failure",
	"invalid-token-storm":         "authentication_failure",
	"mutating-webhook-slow":       "slow:webhook",
	"validating-webhook-slow":     "slow:webhook",
	"webhook-chain":               "slow:webhook",
	"webhook-down":                "webhook_failed_closed",
	"webhook-bad-certificate":     "webhook_failed_closed",
	"webhook-hangs-on-everything": "webhook_failed_closed slow:webhook slow:queue",
	"webhook-timeout-ignored":     "webhook_failed_open slow:webhook",
	"conversion-webhook-slow":     "slow:webhook",
	"conversion-webhook-down":     "conversion_failed",
	"kms-slow":                    "slow:encryption",
	"kms-down":                    "encryption_failure slow:encryption",
	"authn-webhook-slow":          "slow:authentication",
	"authz-webhook-slow":          "slow:authorization",
	"aggregated-api-slow":         "slow:aggregated_api",
	"aggregated-api-down":         "aggregated_api_failure",
}

// ofAMember holds the faults whose answer must say which member it was.
var ofAMember = []string{"etcd-follower-slow-disk", "etcd-member-down", "etcd-quorum-lost", "etcd-partition", "etcd-cpu-throttled"}

func (r *capturedRun) answersTo(f *injected) (naming, beside []string) {
	labels := strings.Fields(trueLabels[f.Kind])
	naming, beside = strings.Split(labels[0], ","), labels[1:]
	hasNewLeader := f.LeaderBefore != f.LeaderAfter
	switch {
	case f.Kind == "etcd-frozen" && hasNewLeader:
		naming = append(naming, "stall:election")
	case f.Kind == "etcd-frozen" && r.Audit == "none":
		naming = append(naming, "etcd_failure")
	case hasNewLeader && slices.Contains(ofAMember, f.Kind):
		beside = append(beside, "stall:election")
	}
	return naming, beside
}

var hostNumber = regexp.MustCompile(`\b(?:etcd|apiserver|control-plane)-(\d)\b`)

func hostsIn(names ...string) (hosts []string) {
	for _, match := range hostNumber.FindAllStringSubmatch(strings.Join(names, " "), -1) {
		hosts = append(hosts, match[1])
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// culpritIn reports whether an incident names a fault's culprit, or need not, and whether it accuses another.
func (f *injected) culpritIn(i *finding) (isNamed, isAnother bool) {
	isOfServer := strings.HasPrefix(f.Kind, "apiserver")
	if truth := hostsIn(f.Target); len(truth) > 0 && (isOfServer || slices.Contains(ofAMember, f.Kind)) {
		named := hostsIn(i.Names...)
		isAnother = slices.ContainsFunc(named, func(host string) bool { return !slices.Contains(truth, host) })
		if len(named) == 0 {
			named = hostsIn(i.Servers...)
			isAnother = isOfServer && !slices.Equal(named, truth)
		}
		return slices.Equal(named, truth), isAnother
	}
	if f.CulpritUser == "" || len(i.Names) == 0 {
		return f.CulpritUser == "", false
	}
	program, _, _ := strings.Cut(f.CulpritAgent, "/")
	isNamed = i.Names[0] == f.CulpritUser || strings.HasPrefix(i.Names[0], program)
	return isNamed, !isNamed
}

// canBeTold reports whether the run's logs hold the evidence for a fault at all.
func (r *capturedRun) canBeTold(f *injected, slow []logtest.Span) bool {
	hasRequestLines := slices.ContainsFunc(r.Flags, func(flag string) bool { return strings.TrimLeft(flag, "-") == "v=3" })
	hasAnnotations, hasBlocks := !strings.HasPrefix(r.Version, "1.34."), r.Version < "1.31" || hasRequestLines
	switch f.Kind {
	case "authn-webhook-slow":
		return hasRequestLines
	case "authz-webhook-slow":
		return hasRequestLines || strings.HasPrefix(r.Version, "1.33.")
	case "mutating-webhook-slow", "validating-webhook-slow":
		return hasAnnotations || hasBlocks
	case "webhook-chain":
		return hasAnnotations
	case "conversion-webhook-slow", "kms-slow":
		return hasBlocks
	case "apiserver-frozen":
		return slices.ContainsFunc(slow, func(s logtest.Span) bool { return !s.Start.Before(f.Start.Add(-time.Second)) && !s.Start.After(f.End) })
	}
	return true
}

// during gives each incident to one fault, and lists the false alarms.
func (r *capturedRun) during(faults []injected, incidents []finding) (given map[string][]finding, wrong []string) {
	given = map[string][]finding{}
	for _, incident := range incidents {
		// Effects outlast a fault by up to etcd's request timeout.
		overlap := func(f injected) time.Duration {
			from, to := f.Start.Add(-time.Second/2), f.End.Add(7*time.Second)
			return min(incident.Last.Sub(from), to.Sub(incident.First), incident.Last.Sub(incident.First), to.Sub(from))
		}
		if incident.Last.Before(r.Steady) {
			continue
		}
		if slices.ContainsFunc(faults, func(f injected) bool { return overlap(f) >= 0 }) {
			nearest := slices.MaxFunc(faults, func(a, b injected) int { return cmp.Compare(overlap(a), overlap(b)) })
			given[nearest.ID] = append(given[nearest.ID], incident)
		} else if incident.Severity != "note" && (incident.blames() || len(faults) == 0) {
			wrong = append(wrong, "a false alarm: "+incident.Title)
		}
	}
	return given, wrong
}

// score lists the faults that no incident names though one could, and the incidents that blame the wrong thing.
func (r *capturedRun) score(incidents []finding, slow []logtest.Span) (missing, wrong []string) {
	faults := slices.DeleteFunc(slices.Clone(r.faults), func(f injected) bool { return !f.Injected || f.PartOf != "" })
	given, wrong := r.during(faults, incidents)
	for _, f := range faults {
		naming, beside := r.answersTo(&f)
		// Of two faults at once, each one's answer is true beside the other.
		if i := slices.IndexFunc(faults, func(other injected) bool { return other.ID == f.TogetherWith }); i >= 0 {
			otherNaming, otherBeside := r.answersTo(&faults[i])
			beside = slices.Concat(beside, otherNaming, otherBeside)
		}
		isNamed := false
		for _, incident := range slices.Concat(given[f.ID], given[f.TogetherWith]) {
			isAnswer := slices.Contains(naming, incident.label())
			hasCulprit, hasAnother := f.culpritIn(&incident)
			isNamed = isNamed || (isAnswer && hasCulprit && (incident.Severity != "note" || f.ClientsSaw.Failed == 0))
			if incident.blames() && ((isAnswer && hasAnother) || (!isAnswer && !slices.Contains(beside, incident.label()))) {
				wrong = append(wrong, f.ID+": "+incident.Title)
			}
		}
		if !isNamed && r.canBeTold(&f, slow) {
			missing = append(missing, f.ID)
		}
	}
	return missing, wrong
}
