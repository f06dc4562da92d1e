package kube

import (
	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

// stage is a step in the life of a program.
type stage uint8

const (
	// prepares comes before the program announces its start.
	prepares stage = iota + 1
	starts
	serves
	// hasStarted is printed once, soon after the port has opened. It counts if the log lacks the line about that.
	hasStarted
	leads
	stops
	// isStopping is printed in the course of a clean stop. It counts in a log that lacks the first line of that.
	isStopping
	// closesPort is part of a clean stop, and also of the exit after an error or a lost election.
	closesPort
	fails
	losesElection
)

// lifeWording is a way in which a message about a stage begins.
type lifeWording struct {
	text  string
	stage stage
	// program is the one that says it, if only one does.
	program string
}

var lifeWordings = []lifeWording{
	{"FLAG: --", prepares, ""},
	{"external host was not specified", prepares, model.APIServer},
	{"Generated self-signed cert", prepares, ""},
	{"Error looking up in-cluster authentication configuration", prepares, ""},
	{"Unable to get configmap/extension-apiserver-authentication", prepares, ""},
	{"No authentication-kubeconfig provided", prepares, ""},
	{"Neither --kubeconfig nor --master was specified", prepares, ""},
	{"Registering SelectorSpread plugin", prepares, model.Scheduler},

	{"Version: v", starts, ""},
	{"Starting Kubernetes Scheduler", starts, model.Scheduler},
	{"Kubelet version", starts, model.Kubelet},
	{"Version info", starts, model.Proxy},

	{"Serving securely on ", serves, ""},
	{"Started kubelet", serves, model.Kubelet},
	{"control plane version: v", serves, model.Minikube}, // It has found the API server healthy.

	{"Starting autoregister controller", hasStarted, model.APIServer},
	{"Caches are synced for autoregister controller", hasStarted, model.APIServer},
	{"all system priority classes are created successfully", hasStarted, model.APIServer},
	{"Serving healthz insecurely on ", hasStarted, ""},
	{"Starting service config controller", hasStarted, model.Proxy},
	{"Caches are synced", hasStarted, ""},
	{"attempting to acquire leader lease", hasStarted, ""},
	{"Attempting to acquire leader lease", hasStarted, ""},
	{"successfully acquired lease", leads, ""},
	{"Successfully acquired lease", leads, ""},

	{"Shutting down kubernetes service endpoint reconciler", stops, model.APIServer},
	{"Requested to terminate", stops, ""},
	{"Shutting down autoregister controller", isStopping, model.APIServer},
	{"Shutting down crd-autoregister controller", isStopping, model.APIServer},
	{"Shutting down APIServiceRegistrationController", isStopping, model.APIServer},
	{"Shutting down AvailableConditionController", isStopping, model.APIServer},
	{"Shutting down RemoteAvailability controller", isStopping, model.APIServer},
	{"Shutting down cluster_authentication_trust_controller", isStopping, model.APIServer},
	{"Shutting down CRDFinalizer", isStopping, model.APIServer},
	{"Shutting down DiscoveryController", isStopping, model.APIServer},
	{"Shutting down EstablishingController", isStopping, model.APIServer},
	{"Shutting down NamingConditionController", isStopping, model.APIServer},
	{"Shutting down OpenAPI", isStopping, model.APIServer},
	{"Shutting down API Priority and Fairness config worker", isStopping, ""},
	{"Stopped listening on ", closesPort, ""},

	{"command failed", fails, ""},
	{`PostStartHook "`, fails, ""},
	{`PostStartHook \"`, fails, ""}, // As it stands in JSON.
	// The JSON logger prints a fatal line like an info line, so these must be known by their words.
	{"Error creating leases: ", fails, model.APIServer},
	{"Unable to create storage backend: ", fails, model.APIServer},
	{"Unable to perform initial IP allocation check: ", fails, model.APIServer},
	{"Unable to perform initial service nodePort check: ", fails, model.APIServer},
	{"error building controller context: ", fails, model.ControllerManager},
	{"error starting controllers: ", fails, model.ControllerManager},
	{"Error building controller context", fails, model.ControllerManager},
	{"Error building controllers", fails, model.ControllerManager},
	{"Error starting controllers", fails, model.ControllerManager},
	{"Cloud provider could not be initialized", fails, ""},
	{"Error creating lock", fails, model.ControllerManager},
	{"Failed to start cAdvisor", fails, model.Kubelet},
	{"Failed to initialize internal modules", fails, model.Kubelet},
	{"Failed to run kubelet", fails, model.Kubelet},
	{"Failed to start ContainerManager", fails, model.Kubelet},
	{"leaderelection lost", losesElection, ""},
	{"migration leaderelection lost", losesElection, ""},
	{"Leaderelection lost", losesElection, ""},
}

// bareStart is the whole message with which the controller manager starts since 1.27.
var bareStart = lifeWording{"Starting", starts, ""}

func findWording[T scan.Text](wordings []lifeWording, message T) *lifeWording {
	for i := range wordings {
		if scan.HasPrefix(message, wordings[i].text) {
			return &wordings[i]
		}
	}
	return nil
}

// findLifeWording is a quicker findWording for klog's many lines.
func findLifeWording[T scan.Text](message T) *lifeWording {
	if wording := rowOf(&lifeWordingsByText, message); wording != nil {
		return wording
	}
	if string(message) == bareStart.text || scan.HasPrefix(message, `Starting" version=`) {
		return &bareStart
	}
	return nil
}

// MayTellOfLife is the quick test for an entry about a start or an end. The
// message may still have its opening quote.
func MayTellOfLife(message []byte) bool {
	if scan.HasPrefix(message, `"`) {
		message = message[1:]
	}
	return findLifeWording(message) != nil
}

var lifeWordingsByText = func() (byText beginnings[lifeWording]) {
	for i := range lifeWordings {
		byText.add(lifeWordings[i].text, &lifeWordings[i])
	}
	return byText
}()
