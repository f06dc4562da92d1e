package problem

import (
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/model"
)

// certificateFault is a way in which Go's TLS refuses a certificate.
type certificateFault struct {
	reason      model.Reason
	has, any    []string
	did, advice string
	// warning holds further bars, for a fault that cannot pass by itself.
	warning []Bar
}

var (
	// Go words both faults of time alike, up to their last words.
	notYetValid = certificateFault{
		reason: "certificate_not_yet_valid", has: []string{"not yet valid", " is before "},
		did: "is not valid yet", advice: "Compare the clocks: this host's is behind, or the issuer's was ahead.",
	}
	expired = certificateFault{
		reason: "certificate_expired", any: []string{"certificate has expired", "tls: expired certificate"},
		did: "has expired", advice: "Renew it (kubeadm certs renew, or k3s certificate rotate), and restart the program that presents it.",
		warning: aRun,
	}
	unknownAuthority = certificateFault{
		reason: "certificate_unknown_authority", any: []string{"signed by unknown authority", "tls: unknown certificate authority"},
		did: "is from an authority that is not trusted", advice: "Give both sides the same certificate authority.",
	}
	wrongName = certificateFault{
		reason: "certificate_wrong_name",
		any: []string{
			"x509: certificate is valid for ", "certificate is not valid for any names", "doesn't contain any IP SANs", "does not match any of DNSNames",
		},
		did: "is for another name or address", advice: "Issue it again for the name or address in use, which may have changed.",
	}
	// Go tells the other side no more than this about most faults.
	refused = certificateFault{
		reason: "certificate_refused", any: []string{"tls: bad certificate", "tls: unknown certificate", "tls: certificate required"},
		did: "is not accepted", advice: "Check its dates and its issuer. The other side's log says what is wrong with it.",
	}

	// The side that checks a certificate knows its fault, but a server checks no client's name. The other side only gets an alert.
	faultsOfClient = []certificateFault{notYetValid, expired, unknownAuthority}
	faultsOfServer = []certificateFault{notYetValid, expired, unknownAuthority, wrongName}
	faultsInAlerts = []certificateFault{expired, unknownAuthority, refused}
)

// forEachCertificateFault makes a row for each of some faults of one certificate. The
// pattern's Title and Meaning have "{fault}" where they say what is wrong with it.
func forEachCertificateFault(faults []certificateFault, pattern Problem) (rows []*Problem) {
	for _, fault := range faults {
		row := pattern
		row.Reason += fault.reason
		row.Title, row.Meaning = strings.Replace(row.Title, "{fault}", fault.did, 1), strings.Replace(row.Meaning, "{fault}", fault.did, 1)
		row.Advice = row.Advice + " " + fault.advice
		row.Sample, row.Warning = sampleOf(&row), slices.Concat(row.Warning, fault.warning)
		row.Signs = slices.Clone(row.Signs)
		for i := range row.Signs {
			row.Signs[i].Has, row.Signs[i].Any = slices.Concat(row.Signs[i].Has, fault.has), fault.any
		}
		rows = append(rows, &row)
	}
	return rows
}

// sampleOf returns the usual name of the sample of a row that has a reason.
func sampleOf(p *Problem) string {
	return "problems/" + string(p.Kind) + "-" + string(p.Reason) + ".log"
}

var etcdCertificates = slices.Concat(
	forEachCertificateFault(faultsOfServer, Problem{
		Kind: EtcdPeerFailure,
		Signs: []Sign{
			{From: Storage, Begins: "prober detected unhealthy status", Subject: peer},
			{From: Storage, Begins: "health check for peer ", Subject: peer},
			{From: Storage, Begins: "peer ", Subject: peer},
			{From: Storage, Begins: "failed to reach the peer", Subject: peer},
			{From: Storage, Begins: "failed to get version", Subject: peer},
			{From: Storage, Begins: "failed to get cluster response"},
			{From: Storage, Begins: "rejected connection on peer endpoint"},
			// Only a peer's address is checked against its certificate.
			{From: Storage, Begins: "rejected connection", Has: []string{"DNSNames"}},
		},
		Calm: retryCalm, Warning: always, Breaks: Peers | storage,
		Title:   "a peer certificate of etcd {fault}, so its members cannot talk to each other",
		Meaning: "The certificate with which one member of etcd talks to another {fault}.",
		Advice:  "Look at the certificate in each member's --peer-cert-file.",
	}),
	forEachCertificateFault(faultsInAlerts, Problem{
		Kind: EtcdFailure, Reason: "apiserver_",
		Signs: []Sign{{From: Kubernetes, Event: model.EtcdFailure, Has: []string{"remote error: "}}},
		Calm:  backOffCalm, Critical: always, Breaks: storage,
		Title:   "etcd refuses the API server: its client certificate {fault}",
		Meaning: "The API server has no storage: its certificate for etcd {fault}.",
		Advice:  "Look at the certificate in the API server's --etcd-certfile.",
	}),
	forEachCertificateFault(faultsOfClient, Problem{
		Kind: EtcdFailure, Reason: "client_", Signs: []Sign{{From: Storage, Begins: "rejected connection"}},
		Calm: retryCalm, Warning: always, Breaks: storage,
		Title:   "etcd refused a client {times}: a certificate {fault}",
		Meaning: "A certificate in the handshake between etcd and a client or a peer {fault}.",
		Advice:  "The line has the client's address. An API server's certificate is in its --etcd-certfile.",
	}),
	forEachCertificateFault(faultsOfServer, Problem{
		Kind:  EtcdFailure,
		Signs: []Sign{{From: Kubernetes, Event: model.EtcdFailure}},
		Calm:  backOffCalm, Critical: always, Breaks: storage,
		Title:   "etcd's serving certificate {fault}, so the API server cannot use etcd",
		Meaning: "The API server has no storage: etcd runs, but its serving certificate {fault}.",
		Advice:  "Look at the certificate in etcd's --cert-file.",
	}),
	[]*Problem{{
		Kind: EtcdFailure, Reason: "handshake_failed",
		Signs: []Sign{{From: Storage, Begins: "rejected connection", Any: []string{"tls: bad certificate", "x509: "}}},
		// etcd's own gateway fails so a few times at a start, if the serving certificate is not for clients too.
		Calm: retryCalm, Warning: []Bar{{Count: 10}}, Shows: Peers | Datastore, UsualAt: model.EtcdStarts,
		Title:   "{count handshake} with etcd failed over a certificate",
		Meaning: "etcd and a client or a peer did not accept each other. After \"remote error\", it was etcd's certificate that was refused.",
		Advice:  "Read the log of the program at the address in the line. Check the dates, names and issuers of both certificates.",
		Sample:  "problems/etcd_failure-handshake_failed.log",
	}},
)
