default:
all_set:
  resource_attributes:
    apiserver.process.program:
      enabled: true
    cloud.account.id:
      enabled: true
    cloud.availability_zone:
      enabled: true
    cloud.platform:
      enabled: true
    cloud.provider:
      enabled: true
    cloud.region:
      enabled: true
    cloud.resource_id:
      enabled: true
    host.name:
      enabled: true
    k8s.cluster.name:
      enabled: true
    k8s.container.name:
      enabled: true
    k8s.namespace.name:
      enabled: true
    k8s.pod.name:
      enabled: true
    k8s.pod.uid:
      enabled: true
    service.instance.id:
      enabled: true
    service.name:
      enabled: true
    service.version:
      enabled: true
none_set:
  resource_attributes:
    apiserver.process.program:
      enabled: false
    cloud.account.id:
      enabled: false
    cloud.availability_zone:
      enabled: false
    cloud.platform:
      enabled: false
    cloud.provider:
      enabled: false
    cloud.region:
      enabled: false
    cloud.resource_id:
      enabled: false
    host.name:
      enabled: false
    k8s.cluster.name:
      enabled: false
    k8s.container.name:
      enabled: false
    k8s.namespace.name:
      enabled: false
    k8s.pod.name:
      enabled: false
    k8s.pod.uid:
      enabled: false
    service.instance.id:
      enabled: false
    service.name:
      enabled: false
    service.version:
      enabled: false
