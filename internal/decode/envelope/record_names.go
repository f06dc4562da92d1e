package envelope

import "github.com/klogtrace/klogtrace/internal/decode/scan"

// slot is something that a record can tell. Those from firstIdentity on tell sources apart.
type slot uint8

const (
	slotText slot = iota + 1
	slotTime
	slotSeverity
	slotFile
	slotLine
	slotIOStream
	slotPartialFlag
	slotPath
	slotHost
	slotProgram
	slotService
	slotCluster
	slotNamespace
	slotPod
	slotPodUID
	slotContainer
	slotAWSGroup
	slotAWSStream
	slotAWSAccount
	slotAWSRegion
	slotAzureResource
	slotAzureCategory
	slotGCPProject
	slotGCPLocation
	slotGCPComponent
	slotGCPZone
	slotCount

	firstIdentity = slotPath
)

// slotNames lists the names under which shippers, exports and the collector's
// receivers deliver each value. A new shape of record is a new name here. Where
// a record has two names of one slot, the one listed first wins.
var slotNames = [slotCount][]string{
	slotText: {"log", "message", "MESSAGE", "Message", "@message", "textPayload", "log_s", "line"},
	slotTime: {
		"time", "timestamp", "@timestamp", "__REALTIME_TIMESTAMP", "TimeGenerated", "TimeGenerated [UTC]",
	},
	slotSeverity:      {"severity"},
	slotFile:          {"code.file.path", "code.filepath", "sourceLocation.file"},
	slotLine:          {"code.line.number", "code.lineno", "sourceLocation.line"},
	slotIOStream:      {"stream", "Stream", "stream_s", "log.iostream"},
	slotPartialFlag:   {"_p", "CONTAINER_PARTIAL_MESSAGE"},
	slotPath:          {"log.file.path", "log.file.path_resolved", "log.file.name"},
	slotHost:          {"host.name", "_HOSTNAME", "hostname", "k8s.node.name", "compute.googleapis.com/resource_name"},
	slotProgram:       {"SYSLOG_IDENTIFIER", "syslog.identifier", "appname", "_SYSTEMD_UNIT"},
	slotService:       {"service.name"},
	slotCluster:       {"k8s.cluster.name", "cluster_name", "gcp.label.cluster_name"},
	slotNamespace:     {"k8s.namespace.name", "namespace", "namespace_name"},
	slotPod:           {"k8s.pod.name", "pod", "PodName", "pod_s", "podName", "pod_name"},
	slotPodUID:        {"k8s.pod.uid", "pod_id"},
	slotContainer:     {"k8s.container.name", "containerName", "container_name"},
	slotAWSGroup:      {"logGroup", "logGroupName", "@log", "cloudwatch.log.group.name", "aws.log.group.names"},
	slotAWSStream:     {"logStream", "logStreamName", "@logStream", "cloudwatch.log.stream", "aws.log.stream.names"},
	slotAWSAccount:    {"owner"},
	slotAWSRegion:     {"aws.region"},
	slotAzureResource: {"resourceId", "ResourceId", "_ResourceId", "azure.resource.id", "cloud.resource_id"},
	slotAzureCategory: {"category", "Category", "azure.category"},
	slotGCPProject:    {"project_id", "gcp.label.project_id"},
	slotGCPLocation:   {"location", "gcp.label.location"},
	slotGCPComponent:  {"component_name", "gcp.label.component_name"},
	slotGCPZone:       {"component_location", "gcp.label.component_location"},
}

// meaning is what a name stands for: a slot, and the name's place in its list.
type meaning struct {
	slot slot
	rank int
}

var meanings = func() map[string]meaning {
	byName := map[string]meaning{}
	for s := slotText; s < slotCount; s++ {
		for rank, name := range slotNames[s] {
			byName[name] = meaning{s, rank}
		}
	}
	return byName
}()

// meaningOf looks up a name, which stood in the object called group.
func meaningOf[T scan.Text](group string, name T) meaning {
	if group != "sourceLocation" {
		return meanings[string(name)]
	}
	switch string(name) {
	case "file":
		return meaning{slot: slotFile}
	case "line":
		return meaning{slot: slotLine}
	}
	return meaning{}
}

// IsText reports whether a record's text goes by that name.
func IsText(name string) bool { return meanings[name].slot == slotText }

// IsTime reports whether a record's time goes by that name.
func IsTime(name string) bool { return meanings[name].slot == slotTime }

// IsGroup reports whether the object of that name holds more of a record's values.
func IsGroup[T scan.Text](name T) bool {
	switch string(name) {
	case "properties", "azure.properties", "jsonPayload", "resource", "labels", "kubernetes", "sourceLocation":
		return true
	}
	return false
}

// IsList reports whether the array of that name holds records.
func IsList[T scan.Text](name T) bool {
	switch string(name) {
	case "logEvents", "events", "records", "results":
		return true
	}
	return false
}
