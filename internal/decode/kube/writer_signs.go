package kube

import (
	"strings"

	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// apiLibrary stands for any server that is built on k8s.io/apiserver and answers requests to an API.
	apiLibrary = "k8s.io/apiserver"
	// aggregatedServer is the name of such a server that is known not to be kube-apiserver, and no more.
	aggregatedServer = "aggregated-apiserver"
	metricsServer    = "metrics-server"
)

// writerSign says that a line which holds the text is a program's.
type writerSign struct {
	text    []byte
	program string
}

// ownFiles lists the source files that only one program logs from, in any release since 1.8.
var ownFiles = map[string]string{
	model.APIServer: `storage_rbac storage_scheduling autoregister_controller available_controller remote_available_controller
		local_available_controller apiservice_controller crdregistration_controller handler_proxy customresource_handler
		crd_finalizer establishing_controller naming_controller nonstructuralschema_controller customresource_discovery_controller
		cluster_authentication_trust_controller system_namespaces_controller cidrallocator`,
	apiLibrary: `dispatcher cacher writers finisher apf_controller retry_interceptor`,
	model.Kubelet: `kubelet kubelet_node_status kubelet_pods kubelet_volumes kubelet_getters kubelet_network kubelet_network_linux
		kuberuntime_manager kuberuntime_container kuberuntime_sandbox kuberuntime_image kuberuntime_gc pod_workers eviction_manager
		reconciler_common status_manager prober prober_manager remote_runtime remote_image container_manager_linux cpu_manager
		memory_manager topology_manager volume_manager image_gc_manager pod_startup_latency_tracker pod_container_deletor
		cri_stats_provider cadvisor_stats_provider summary_sys_containers docker_sandbox docker_service nodelease`,
	model.Proxy:     `proxier server_others conntrack`,
	model.Scheduler: `schedule_one scheduling_queue generic_scheduler default_binder default_preemption eventhandlers`,
	model.ControllerManager: `controllermanager replica_set deployment_controller garbagecollector graph_builder
		node_lifecycle_controller resource_quota_controller resource_quota_monitor horizontal job_controller cronjob_controller
		cronjob_controllerv2 daemon_controller stateful_set stateful_set_control endpoints_controller endpointslice_controller
		namespace_controller namespaced_resources_deleter range_allocator attach_detach_controller pv_controller pv_controller_base
		taint_eviction taint_manager tokens_controller serviceaccounts_controller ttlafterfinished_controller pvc_protection_controller`,
}

// sharedFiles lists the files that many programs have, with the words that show one of them. The first match counts.
var sharedFiles = []struct{ files, text, program string }{
	{"options server", "external host was not specified", model.APIServer},
	{"controller", "kubernetes service endpoint", model.APIServer},
	{"controller", "quota admission added evaluator", apiLibrary},
	{"status", "apiserver received an error", apiLibrary},
	{"timeout wrap", "", apiLibrary},
	{"authentication", "Unable to authenticate the request", apiLibrary},
	{"trace", "url:/", apiLibrary},
	{"trace", "etcd3", apiLibrary},
	{"httplog", `URI="/api`, apiLibrary},

	{"controller", "/kube-node-lease/", model.Kubelet},
	{"reflector", `system:node:`, model.Kubelet},
	{"reflector", "k8s.io/kubernetes/pkg/kubelet/", model.Kubelet},
	{"server", "Started kubelet", model.Kubelet},
	{"run server", "failed to run Kubelet", model.Kubelet},
	{"run server", "kubelet config file", model.Kubelet},
	{"server", "ProxyServer", model.Proxy},
	{"reflector leaderelection authentication requestheader_controller", "kube-scheduler", model.Scheduler},
	{"run", "scheduler", model.Scheduler},
	{"run server", "finished without leader elect", model.Scheduler},
	{"server", "Leaderelection lost", model.Scheduler},
	{"secure_serving", ":10259", model.Scheduler},
	{"reflector leaderelection", "kube-controller-manager", model.ControllerManager},
	{"secure_serving", ":10257", model.ControllerManager},
	{"leaderelection", "cloud-controller-manager", model.CloudControllerManager},
	{"secure_serving", ":10258", model.CloudControllerManager},

	{"scraper", "scrap", metricsServer},
	{"manager", "unable to fully collect metrics", metricsServer},
	{"reststorage", "unable to fetch ", metricsServer},
	{"server healthz", "metric-storage-ready", metricsServer},
	{"serving", "apiserver.local.config/", aggregatedServer},
	{"serving dynamic_serving_content", "/tmp/apiserver.crt", aggregatedServer},
	{"secure_serving", ":10250", aggregatedServer},
	{"secure_serving", ":4443", aggregatedServer},
}

// writerSigns holds both lists, by the name of the file.
var writerSigns = func() map[string][]writerSign {
	byFile := map[string][]writerSign{}
	add := func(files, text, program string) {
		for file := range strings.FieldsSeq(files) {
			byFile[file+".go"] = append(byFile[file+".go"], writerSign{[]byte(text), program})
		}
	}
	for program, files := range ownFiles {
		add(files, "", program)
	}
	for _, shared := range sharedFiles {
		add(shared.files, shared.text, shared.program)
	}
	return byFile
}()
