package envelope

import (
	"bytes"
	"cmp"
	"path"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

// Origin returns what the record says about its source.
func (r *Record) Origin() Origin {
	text := func(s slot) string { return string(r.get(s)) }
	var o Origin
	if file := text(slotPath); file != "" {
		o = FromPath(file)
	}
	o.Host = text(slotHost)
	o.Cluster = text(slotCluster)
	o.Namespace = cmp.Or(text(slotNamespace), o.Namespace)
	o.Pod = cmp.Or(text(slotPod), o.Pod)
	o.PodUID = cmp.Or(text(slotPodUID), o.PodUID)
	o.Container = cmp.Or(text(slotContainer), o.Container)
	var tagged Origin
	if tag, _ := r.tag(); len(tag) > 0 {
		tagged.setTag(string(tag))
	}
	o.Writer, o.HasUnknownTag = cmp.Or(tagged.Writer, o.Writer), tagged.HasUnknownTag
	if o.Container != "" {
		o.Writer = ""
	}
	o.Component = cmp.Or(o.Container, tagged.Component, componentIn(o.Pod), o.Component)
	if service := text(slotService); service != "" {
		o.Component, o.Writer = service, cmp.Or(o.Program(), programOfName(service))
	}

	switch {
	case text(slotAWSStream) != "" || text(slotAWSGroup) != "":
		o.setEKS(text(slotAWSGroup), text(slotAWSStream), text(slotAWSAccount), text(slotAWSRegion))
	case text(slotGCPComponent) != "":
		o.setGKE(text(slotGCPProject), text(slotGCPLocation), text(slotGCPZone), text(slotGCPComponent))
	default:
		o.setAKS(text(slotAzureResource), text(slotAzureCategory))
	}
	return o
}

// setEKS reads the group /aws/eks/CLUSTER/cluster and the stream COMPONENT-HEX.
func (o *Origin) setEKS(group, stream, account, region string) {
	// Logs Insights names a group ACCOUNT:GROUP.
	if owner, name, ok := strings.Cut(group, ":"); ok {
		account, group = owner, name
	}
	// A server's audit log is the stream kube-apiserver-audit-HEX.
	stream = strings.Replace(stream, "kube-apiserver-audit-", "kube-apiserver-", 1)
	o.Stream, o.Component = stream, cmp.Or(o.Component, componentIn(stream))
	o.Cloud = model.Cloud{Provider: "aws", Account: account, Region: region}
	if cluster, ok := strings.CutPrefix(group, "/aws/eks/"); ok {
		o.Cluster, o.Cloud.Platform = cmp.Or(o.Cluster, strings.TrimSuffix(cluster, "/cluster")), "aws_eks"
		o.Stream = cmp.Or(stream, group)
	} else if group == "" && strings.HasPrefix(stream, "kube-") {
		o.Cloud.Platform = "aws_eks"
	}
}

// setAKS reads /subscriptions/ID/resourceGroups/GROUP/providers/.../managedClusters/NAME.
func (o *Origin) setAKS(resourceID, category string) {
	if category == "kube-audit" || category == "kube-audit-admin" {
		category = model.APIServer
	}
	// Diagnostic records print the ID in capitals and Log Analytics in small
	// letters. Azure ignores the case, so one spelling is chosen for both.
	parts := strings.Split(strings.ToLower(resourceID), "/")
	if len(parts) < 5 || parts[1] != "subscriptions" || parts[len(parts)-2] != "managedclusters" {
		o.Component = cmp.Or(componentIn(category), o.Component)
		return
	}
	o.Component = cmp.Or(category, o.Component)
	o.Cluster, o.Stream = cmp.Or(o.Cluster, parts[len(parts)-1]), resourceID
	o.Cloud = model.Cloud{Provider: "azure", Platform: "azure.aks", Account: parts[2], ResourceID: resourceID}
}

// setGKE reads the labels of a k8s_control_plane_component. They name no
// replica; the component's zone is the nearest thing to one.
func (o *Origin) setGKE(project, location, zone, component string) {
	o.Component = cmp.Or(componentIn(component), component)
	o.Stream = path.Join(project, cmp.Or(zone, location), o.Cluster, o.Host)
	o.Cloud = model.Cloud{Provider: "gcp", Platform: "gcp_kubernetes_engine", Account: project, Region: location, Zone: zone}
	// A zonal cluster's location is a zone: europe-west3-a.
	if strings.Count(location, "-") == 2 {
		o.Cloud.Region, o.Cloud.Zone = location[:strings.LastIndexByte(location, '-')], cmp.Or(zone, location)
	}
}

// describeRow gives the current line its source, if it is a row of AKS's audit
// tables. Such a row is both a log's own text and a record that names its pod.
func (r *Reader) describeRow(text []byte) {
	if text[0] != '{' || scan.HasPrefix(text, `{"kind":`) || !bytes.Contains(text, []byte(`AuditId"`)) {
		return
	}
	if r.record == nil {
		r.record, r.element = &Record{}, &Record{}
	}
	r.record.Reset()
	r.record.SetJSON(text)
	r.describe(r.record)
}
