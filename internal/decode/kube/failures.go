package kube

import (
	"cmp"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/model"
)

func failureOf(kind model.EventKind, err string) reading {
	return reading{Meaning: model.Meaning{Kind: kind, ErrorType: classifyError(err)}}
}

func authenticationFailure(e *klog.Entry, _, rest string) reading {
	err := errorText(e, rest)
	found := failureOf(model.AuthenticationFailure, err)
	switch found.ErrorType {
	case model.ErrCanceled:
		return reading{} // The client went away.
	case model.ErrOther, model.ErrNotFound:
		found.ErrorType = model.ErrRejected // A token that is unknown, has expired, or whose pod is gone.
	}
	return found
}

const (
	handshakeError = "http: TLS handshake error"
	// aboutCertificate tells a handshake that failed from a health check, which only opens the port.
	aboutCertificate = "certificate"
)

func handshakeFailure(_ *klog.Entry, _, rest string) reading {
	if !strings.Contains(rest, aboutCertificate) {
		return reading{}
	}
	return reading{Meaning: model.Meaning{Kind: model.AuthenticationFailure, ErrorType: model.ErrTLS}}
}

const cannotDecrypt = "unable to transform key"

var encryptionErrors = []string{
	cannotDecrypt, "KMS provider", "KMS Provider", "kmsv2 Provider", "kms plugin failed", "kms-provider",
	"failed to decrypt DEK", "failed to encrypt DEK", "failed to rotate DEK", "encryptedDEKSource with keyID",
	"no matching prefix found", "no matching key was found for the provided", "identity transformer tried to read encrypted data",
	"failed to decrypt data", "failed to encrypt data", "is not transformable", "failed to create connection to unix socket",
}

func encryptionFailure(text string) reading {
	if !containsAny(text, encryptionErrors) {
		return reading{}
	}
	if found := failureOf(model.EncryptionFailure, text); found.ErrorType != model.ErrCanceled {
		return found
	}
	return reading{} // The client went away.
}

func watchCacheFailure(text string) reading {
	if !strings.Contains(text, "unexpected ListAndWatch error") && !strings.HasPrefix(text, "Cache consistency check failed") {
		return reading{}
	}
	return failureOf(model.WatchCacheFailure, text)
}

// terminatedWatchers reads the line of a cache that starts over. That is normal
// for a custom resource, whenever its definition changes. The line names the
// resource as RESOURCE.GROUP, and up to 1.25 by its Go type.
func terminatedWatchers(_ *klog.Entry, _, resource string) reading {
	_, group, _ := strings.Cut(resource, ".")
	isBuiltIn := !strings.Contains(group, ".") || group == "coordination.k8s.io" || group == "discovery.k8s.io"
	if !isBuiltIn || resource == "*unstructured.Unstructured" {
		return reading{}
	}
	return reading{Meaning: model.Meaning{Kind: model.WatchCacheFailure, ErrorType: model.ErrOther}, form: unlessEnding}
}

// aggregatedAPIFailure reads what the server says of an APIService that does not answer:
//
//	NAME failed with: failing or missing response from URL: ERROR
//	loading OpenAPI spec for "NAME" failed with: ERROR
//	Error updating APIService "NAME" with err: ERROR
func aggregatedAPIFailure(text string) reading {
	name, err, _ := strings.Cut(text, " failed with: ")
	isCheck := strings.HasPrefix(err, "failing or missing response from ") || strings.HasPrefix(err, "timed out waiting for http")
	if !isCheck || strings.Contains(name, " ") {
		name, err = cmp.Or(quotedAfter(text, "loading OpenAPI spec for "), quotedAfter(text, "Error updating APIService ")), text
		// Many aggregated servers work well and have no specification, or a faulty one.
		if name == "" || !strings.Contains(err, "ResponseCode: 5") {
			return reading{}
		}
	}
	found := failureOf(model.AggregatedAPIFailure, err)
	found.AggregatedAPI = name
	return found
}
