package problem

import (
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/model"
)

// certificateFaults holds the ways in which Go's TLS refuses a certificate, on either
// side of a connection. Go words both faults of time alike, up to their last words.
var certificateFaults = []struct {
	reason      model.Reason
	has, any    []string
	did, advice string
}{
	{
		reason: "certificate_not_yet_valid", has: []string{"not yet valid", " is before "},
		did: "is not valid yet", advice: "Compare the clocks of both hosts: one is behind, or the issuer's was ahead.",
	},
	{
		reason: "certificate_expired", any: []string{"certificate has expired", "tls: expired certificate"},
		did: "has expired", advice: "Renew it, and restart the program that presents it. With kubeadm: kubeadm certs check-expiration, then kubeadm certs renew.",
	},
	{
		reason: "certificate_unknown_authority", any: []string{"signed by unknown authority", "tls: unknown certificate authority"},
		did: "is from an authority that is not trusted", advice: "Give both sides the same certificate authority. It may have been replaced on one of them.",
	},
	{
		reason: "certificate_wrong_name", any: []string{"x509: certificate is valid for ", "certificate is not valid for any names", "doesn't contain any IP SANs"},
		did: "is not valid for the name that was dialed", advice: "Issue it again with that name or address, or dial one that it has. The host's address may have changed.",
	},
}

// forEachCertificateFault makes a row for each fault of one certificate. The
// pattern's Title and Meaning have "{fault}" where they say what is wrong with it.
func forEachCertificateFault(pattern Problem) (rows []*Problem) {
	for _, fault := range certificateFaults {
		row := pattern
		row.Reason += fault.reason
		row.Title, row.Meaning = strings.Replace(row.Title, "{fault}", fault.did, 1), strings.Replace(row.Meaning, "{fault}", fault.did, 1)
		row.Advice = strings.TrimSpace(fault.advice + " " + row.Advice)
		row.Sample = "problems/" + string(row.Kind) + "-" + string(row.Reason) + ".log"
		row.Signs = slices.Clone(row.Signs)
		for i := range row.Signs {
			row.Signs[i].Has, row.Signs[i].Any = slices.Concat(row.Signs[i].Has, fault.has), fault.any
		}
		rows = append(rows, &row)
	}
	return rows
}

var etcdCertificates = slices.Concat(
	forEachCertificateFault(Problem{
		Kind: EtcdPeerFailure,
		Signs: []Sign{
			{From: Storage, Begins: "prober detected unhealthy status", Subject: peer},
			{From: Storage, Begins: "health check for peer ", Subject: peer},
			{From: Storage, Begins: "peer ", Subject: peer},
			{From: Storage, Begins: "failed to reach the peer URL", Subject: peer},
			{From: Storage, Begins: "failed to get version", Subject: peer},
			{From: Storage, Begins: "rejected connection on peer endpoint"},
		},
		Calm: retryCalm, Warning: always, Breaks: Peers | storage,
		Title:   "a peer certificate of etcd {fault}, so its members cannot talk to each other",
		Meaning: "The certificate with which one member of etcd talks to another {fault}. A member that reaches no majority serves nobody.",
		Advice:  "It is the one in etcd's --peer-cert-file.",
	}),
	forEachCertificateFault(Problem{
		Kind: EtcdFailure, Reason: "client_",
		Signs: []Sign{
			{From: Storage, Begins: "rejected connection"},
			{From: Kubernetes, Event: model.EtcdFailure, Has: []string{"remote error: "}},
		},
		Calm: retryCalm, Warning: always, Breaks: storage,
		Title:   "etcd refused a client {times}: a certificate {fault}",
		Meaning: "A certificate in the handshake between etcd and a client {fault}. If the client is an API server, that has no storage.",
		Advice:  "The API server's is the one in its --etcd-certfile.",
	}),
	forEachCertificateFault(Problem{
		Kind:  EtcdFailure,
		Signs: []Sign{{From: Kubernetes, Event: model.EtcdFailure}},
		Calm:  backOffCalm, Critical: always, Breaks: storage,
		Title:   "etcd's serving certificate {fault}, so the API server cannot use etcd",
		Meaning: "etcd runs and answers the handshake, but its serving certificate {fault}.",
		Advice:  "It is the one in etcd's --cert-file, and the API server checks it against its --etcd-cafile.",
	}),
)
