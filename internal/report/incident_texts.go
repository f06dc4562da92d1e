package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

// wordings gives an incident of each kind its title, its evidence and what to check next.
var wordings map[trouble.Kind]func(*Builder, *model.Incident, *Finding)

// The table is filled here because some of its functions lead back to it.
func init() {
	wordings = map[trouble.Kind]func(*Builder, *model.Incident, *Finding){
		trouble.StorageStall:          (*Builder).wordStall,
		trouble.SlowStorage:           (*Builder).wordSlowStorage,
		trouble.EtcdFailure:           (*Builder).wordEtcdFailure,
		trouble.ServerPaused:          (*Builder).wordPause,
		trouble.HeavyClient:           (*Builder).wordHeavyClient,
		trouble.SlowRequests:          (*Builder).wordSlowRequests,
		trouble.AuthenticationFailure: (*Builder).wordAuthentication,
		trouble.StartFailure:          (*Builder).wordStartFailure,

		trouble.FatalError:         failures("", "First", fatalErrorAdvice),
		trouble.StorageFull:        failures("", "First", storageFullAdvice),
		trouble.EncryptionFailure:  failures("", "For example", "Check that the KMS plugin runs, that its socket is the one in the encryption configuration, and that it reaches its key service."),
		trouble.LeaderElectionLost: failures("", "", "By default a leader exits after 10 s without a renewal. Check what the API server and etcd did in the 10 s before."),
		trouble.Restart:            failures("", "", "Read the last lines before the start. A killed process logs none: check the node's log for a failed probe or a lack of memory."),

		trouble.AggregatedAPIFailure: failures("", "For example", "Check the pods behind that APIService, and the network path from the control plane to them."),
		trouble.WatchCacheFailure:    failures("", "For example", "Each time, all watchers of that resource list again. Check etcd, and any conversion webhook of the resource."),
		trouble.OtherTrouble:         failures("", "For example", "Read the log around that time: the message shows the harm, and not its cause."),
		trouble.LeaseFailure:         failures("Lease", "", leaseAdvice),
		trouble.RequestTimeout:       failures("Request", "", timeoutAdvice),
		trouble.ServerErrors:         failures("Resource", "For example", "Look for a stall, a failing webhook or a restart at that time."),
		trouble.Throttling:           failures("Client", "", "Check what these clients send, and the seats of their priority level in API Priority and Fairness."),

		trouble.WebhookFailedClosed: (*Builder).wordWebhookFailure,
		trouble.ConversionFailed:    (*Builder).wordWebhookFailure,
		trouble.WebhookFailedOpen:   (*Builder).wordWebhookFailure,
		trouble.WebhookCanceled:     (*Builder).wordWebhookFailure,
	}
}

const (
	storageFullAdvice = "Compact and defragment every member, or raise --quota-backend-bytes; then run etcdctl alarm disarm. Until then writes fail and reads work."
	fatalErrorAdvice  = "A fatal error ends the process. Read the lines before it."
	leaseAdvice       = "Check storage, any webhook on leases, and whether controllers restarted then."
	timeoutAdvice     = "Look for a stall or a slow webhook at that time, else at the client's own timeout."
)

// failures words an incident of events. noun says what its names are, and
// exampleLabel what its first message is; either is "" to leave that out.
func failures(noun, exampleLabel, next string) func(*Builder, *model.Incident, *Finding) {
	return func(b *Builder, i *model.Incident, f *Finding) {
		f.Title, f.Next = b.title(i, f), next
		if noun != "" {
			f.cite(noun, rowsOf(i.Names, nil))
		}
		if len(i.ErrorTypes) > 1 {
			f.cite("Error", rowsOf(i.ErrorTypes, words))
		}
		if whys := i.Whys.Sorted(); i.Kind != trouble.OtherTrouble && len(whys) > 0 && 2*i.Whys[whys[0]] > i.Count {
			f.reasonClause = clean(whys[0], maxMessage)
			f.Evidence = append(f.Evidence, "Reason: "+f.reasonClause+".")
		}
		if exampleLabel != "" && i.Example != "" {
			f.Evidence = append(f.Evidence, exampleLabel+": "+clean(i.Example, maxMessage))
		}
	}
}

// title is the clause with its time.
func (b *Builder) title(i *model.Incident, f *Finding) string {
	clause := b.clause(i)
	// The names of programs keep their small letters.
	if first, _, _ := strings.Cut(clause, " "); slices.Contains([]string{"the", "a", "an", "one", "storage", "calls"}, first) {
		clause = strings.ToUpper(clause[:1]) + clause[1:]
	}
	return clause + b.when(&f.Tally)
}

func rowsOf(counts model.Counts, label func(string) string) (rows []*Row) {
	for _, name := range counts.Sorted() {
		row := &Row{Key{Name: clean(name, maxName)}, Tally{Count: counts[name]}}
		if label != nil {
			row.Name = label(name)
		}
		rows = append(rows, row)
	}
	return rows
}

func (b *Builder) wordSlowRequests(i *model.Incident, f *Finding) {
	f.Title, f.Next = b.title(i, f), i.Cause.Info().Advice
	f.cite("Commonest", rowsOf(i.Names, nil)[:1])
	f.Evidence = append(f.Evidence, slowest(&f.Tally))
}

func (b *Builder) wordWebhookFailure(i *model.Incident, f *Finding) {
	f.Title, f.Evidence = b.title(i, f), []string{webhookTextsOf(i.Kind).meaning}
	f.cite("Error", rowsOf(i.ErrorTypes, words))
	if errorTypes := i.ErrorTypes.Sorted(); len(errorTypes) > 0 && f.Severity != Note {
		f.Next = adviceOnWebhook(model.ErrorType(errorTypes[0]))
	}
}

func (b *Builder) wordPause(i *model.Incident, f *Finding) {
	f.Title = b.title(i, f)
	if i.IsFrozen {
		f.Evidence = append(f.Evidence, "Its log has a hole in which no request arrived or ended, far longer than is usual there.")
	}
	if i.IsStarved {
		f.Evidence = append(f.Evidence, "Its log has a series of short holes, and requests arrived in bunches between them.")
	}
	if i.Requests > 0 {
		f.Evidence = append(f.Evidence, fmt.Sprintf("It held up %s. Their steps blame whatever they were doing, so they were given no cause.", count(i.Requests, "request")))
	}
	f.Next = "Check the server's host for that time: CPU limits and steal time, memory and swap, a snapshot or migration of its VM."
}

func (b *Builder) wordHeavyClient(i *model.Incident, f *Finding) {
	c := i.Client
	f.Title = b.title(i, f)
	f.Evidence = []string{fmt.Sprintf("In %s, %s sent %s, which took %.0f%% of the time of all requests.",
		Millis(c.Length()), cmp.Or(c.Program, c.User, "it"), count(c.Requests, "request"), 100*c.Share)}
	if c.WholeLists > 0 {
		f.Evidence = append(f.Evidence, "Lists without a limit: "+number(c.WholeLists)+".")
	}
	if c.Throttled > 0 {
		f.Evidence = append(f.Evidence, "Refused with 429: "+number(c.Throttled)+".")
	}
	f.Next = "Make that client page its lists or use a watch, or give it a FlowSchema with a small priority level of its own."
}

func (b *Builder) wordStartFailure(i *model.Incident, f *Finding) {
	failures("", "The reason that it gave", "Correct what that reason names. Until then the component does not run.")(b, i, f)
	f.reasonClause = clean(strings.TrimSuffix(i.Example, "."), maxName)
}

func (b *Builder) wordAuthentication(i *model.Incident, f *Finding) {
	failures("", "For example", "Find the clients that send these credentials. A few such failures are normal.")(b, i, f)
	if errorTypes := i.ErrorTypes.Sorted(); len(errorTypes) > 0 && errorTypes[0] == string(model.ErrTLS) {
		f.Next = "Check the clients' certificates, their issuer and their dates (kubeadm certs check-expiration), and the clocks."
	}
}
