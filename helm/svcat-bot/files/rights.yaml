# Written by `make generated` from the playbooks' declarations.
read:
- apiGroups: ['']
  resources: [events, namespaces, nodes, persistentvolumeclaims, pods, replicationcontrollers, services]
  verbs: [get, list, watch]
- apiGroups: ['']
  resources: [limitranges, persistentvolumes, resourcequotas]
  verbs: [list]
- apiGroups: ['']
  resources: [pods/log]
  verbs: [get]
- apiGroups: [acme.cert-manager.io]
  resources: [challenges, orders]
  verbs: [get, list, watch]
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  verbs: [get, list, watch]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list, watch]
- apiGroups: [apiregistration.k8s.io]
  resources: [apiservices]
  verbs: [get, list, watch]
- apiGroups: [apps]
  resources: [daemonsets, deployments, replicasets, statefulsets]
  verbs: [get, list, watch]
- apiGroups: [argoproj.io]
  resources: [applications, applicationsets]
  verbs: [get, list, watch]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [get, list, watch]
- apiGroups: [batch]
  resources: [cronjobs, jobs]
  verbs: [get, list, watch]
- apiGroups: [cert-manager.io]
  resources: [certificaterequests, certificates, clusterissuers, issuers]
  verbs: [get, list, watch]
- apiGroups: [certificates.k8s.io]
  resources: [certificatesigningrequests]
  verbs: [get, list, watch]
- apiGroups: [config.openshift.io]
  resources: [clusteroperators, clusterversions]
  verbs: [get, list, watch]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [list]
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [get, list, watch]
- apiGroups: [external-secrets.io]
  resources: [clustersecretstores, externalsecrets, secretstores]
  verbs: [get, list, watch]
- apiGroups: [gateway.networking.k8s.io]
  resources: [gatewayclasses, gateways, grpcroutes, httproutes]
  verbs: [get, list, watch]
- apiGroups: [helm.toolkit.fluxcd.io]
  resources: [helmreleases]
  verbs: [get, list, watch]
- apiGroups: [karpenter.azure.com]
  resources: [aksnodeclasses]
  verbs: [get, list, watch]
- apiGroups: [karpenter.k8s.aws]
  resources: [ec2nodeclasses]
  verbs: [get, list, watch]
- apiGroups: [karpenter.sh]
  resources: [nodeclaims, nodepools]
  verbs: [get, list, watch]
- apiGroups: [keda.sh]
  resources: [scaledobjects]
  verbs: [get, list, watch]
- apiGroups: [kube-green.com]
  resources: [sleepinfos]
  verbs: [get, list, watch]
- apiGroups: [kustomize.toolkit.fluxcd.io]
  resources: [kustomizations]
  verbs: [get, list, watch]
- apiGroups: [machineconfiguration.openshift.io]
  resources: [machineconfigpools]
  verbs: [get, list, watch]
- apiGroups: [networking.k8s.io]
  resources: [ingressclasses, ingresses, networkpolicies]
  verbs: [get, list, watch]
- apiGroups: [olm.operatorframework.io]
  resources: [clusterextensions]
  verbs: [get, list, watch]
- apiGroups: [operators.coreos.com]
  resources: [catalogsources, clusterserviceversions, subscriptions]
  verbs: [get, list, watch]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, list, watch]
- apiGroups: [quota.openshift.io]
  resources: [appliedclusterresourcequotas]
  verbs: [list]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterrolebindings, clusterroles, rolebindings, roles]
  verbs: [get, list, watch]
- apiGroups: [route.openshift.io]
  resources: [routes]
  verbs: [get, list, watch]
- apiGroups: [servicecatalog.k8s.io]
  resources: [clusterservicebrokers, clusterserviceclasses, servicebindings, servicebrokers, serviceclasses, serviceinstances]
  verbs: [get, list, watch]
- apiGroups: [source.toolkit.fluxcd.io]
  resources: [buckets, gitrepositories, helmcharts, helmrepositories, ocirepositories]
  verbs: [get, list, watch]
- apiGroups: [storage.k8s.io]
  resources: [storageclasses]
  verbs: [get, list, watch]
clusterScoped: [aksnodeclasses.karpenter.azure.com, apiservices.apiregistration.k8s.io, certificatesigningrequests.certificates.k8s.io,
  clusterextensions.olm.operatorframework.io, clusterissuers.cert-manager.io, clusteroperators.config.openshift.io,
  clusterrolebindings.rbac.authorization.k8s.io, clusterroles.rbac.authorization.k8s.io, clustersecretstores.external-secrets.io,
  clusterservicebrokers.servicecatalog.k8s.io, clusterserviceclasses.servicecatalog.k8s.io, clusterversions.config.openshift.io,
  customresourcedefinitions.apiextensions.k8s.io, ec2nodeclasses.karpenter.k8s.aws, gatewayclasses.gateway.networking.k8s.io,
  ingressclasses.networking.k8s.io, machineconfigpools.machineconfiguration.openshift.io, mutatingwebhookconfigurations.admissionregistration.k8s.io,
  namespaces, nodeclaims.karpenter.sh, nodepools.karpenter.sh, nodes, persistentvolumes, storageclasses.storage.k8s.io,
  subjectaccessreviews.authorization.k8s.io, validatingwebhookconfigurations.admissionregistration.k8s.io]
addOnGroups: [acme.cert-manager.io, argoproj.io, cert-manager.io, config.openshift.io, external-secrets.io, gateway.networking.k8s.io,
  helm.toolkit.fluxcd.io, karpenter.azure.com, karpenter.k8s.aws, karpenter.sh, keda.sh, kube-green.com, kustomize.toolkit.fluxcd.io,
  machineconfiguration.openshift.io, olm.operatorframework.io, operators.coreos.com, quota.openshift.io, route.openshift.io,
  servicecatalog.k8s.io, source.toolkit.fluxcd.io]
fixes:
  add-startup-probe:
    cluster: []
    namespaced:
    - apiGroups: ['']
      resources: [pods]
      verbs: [get, list]
    - apiGroups: ['']
      resources: [pods/eviction]
      verbs: [create]
    - apiGroups: [apps]
      resources: [daemonsets, deployments, statefulsets]
      verbs: [get, patch]
    contentVerbs: []
    provesEmpty: false
    grants: false
  bump-probe:
    cluster: []
    namespaced:
    - apiGroups: ['']
      resources: [pods]
      verbs: [get, list]
    - apiGroups: ['']
      resources: [pods/eviction]
      verbs: [create]
    - apiGroups: [apps]
      resources: [daemonsets, deployments, statefulsets]
      verbs: [get, patch]
    contentVerbs: []
    provesEmpty: false
    grants: false
  carry-over-rule:
    cluster:
    - apiGroups: [rbac.authorization.k8s.io]
      resources: [clusterrolebindings, clusterroles]
      verbs: [create, delete, get]
    namespaced:
    - apiGroups: [rbac.authorization.k8s.io]
      resources: [rolebindings, roles]
      verbs: [create, delete, get]
    contentVerbs: []
    provesEmpty: false
    grants: true
  clear-namespace:
    cluster:
    - apiGroups: ['']
      resources: [namespaces/finalize]
      verbs: [update]
    namespaced: []
    contentVerbs: [delete, get, list]
    provesEmpty: true
    grants: false
  correct-apiservice:
    cluster:
    - apiGroups: [apiregistration.k8s.io]
      resources: [apiservices]
      verbs: [get, patch]
    namespaced: []
    contentVerbs: []
    provesEmpty: false
    grants: false
  delete-apiservice:
    cluster:
    - apiGroups: [apiregistration.k8s.io]
      resources: [apiservices]
      verbs: [create, delete, get, patch]
    namespaced: []
    contentVerbs: []
    provesEmpty: false
    grants: false
  delete-failed-job:
    cluster: []
    namespaced:
    - apiGroups: [batch]
      resources: [jobs]
      verbs: [delete, get]
    contentVerbs: []
    provesEmpty: false
    grants: false
  raise-memory-limit:
    cluster: []
    namespaced:
    - apiGroups: ['']
      resources: [pods]
      verbs: [get, list]
    - apiGroups: ['']
      resources: [pods/eviction]
      verbs: [create]
    - apiGroups: [apps]
      resources: [daemonsets, deployments, statefulsets]
      verbs: [get, patch]
    contentVerbs: []
    provesEmpty: false
    grants: false
  remove-finalizers:
    cluster:
    - apiGroups: ['']
      resources: [namespaces]
      verbs: [get, patch]
    - apiGroups: ['']
      resources: [namespaces/finalize]
      verbs: [update]
    namespaced: []
    contentVerbs: [get, list, patch]
    provesEmpty: true
    grants: false
  remove-webhook:
    cluster:
    - apiGroups: [admissionregistration.k8s.io]
      resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
      verbs: [create, delete, get, patch]
    namespaced: []
    contentVerbs: []
    provesEmpty: false
    grants: false
  request-cordon:
    cluster:
    - apiGroups: ['']
      resources: [nodes]
      verbs: [get, patch]
    namespaced: []
    contentVerbs: []
    provesEmpty: false
    grants: false
  request-restart:
    cluster: []
    namespaced:
    - apiGroups: ['']
      resources: [pods]
      verbs: [get, list]
    - apiGroups: ['']
      resources: [pods/eviction]
      verbs: [create]
    contentVerbs: []
    provesEmpty: false
    grants: false
  request-rollback:
    cluster: []
    namespaced:
    - apiGroups: [apps]
      resources: [controllerrevisions]
      verbs: [list]
    - apiGroups: [apps]
      resources: [daemonsets, deployments, statefulsets]
      verbs: [get, patch]
    contentVerbs: []
    provesEmpty: false
    grants: false
  request-scale:
    cluster: []
    namespaced:
    - apiGroups: [apps]
      resources: [deployments, statefulsets]
      verbs: [get, patch]
    contentVerbs: []
    provesEmpty: false
    grants: false
  request-uncordon:
    cluster:
    - apiGroups: ['']
      resources: [nodes]
      verbs: [get, patch]
    namespaced: []
    contentVerbs: []
    provesEmpty: false
    grants: false
  restart-api-backends:
    cluster: []
    namespaced:
    - apiGroups: ['']
      resources: [pods]
      verbs: [get, list]
    - apiGroups: ['']
      resources: [pods/eviction]
      verbs: [create]
    contentVerbs: []
    provesEmpty: false
    grants: false
  restart-operator:
    cluster: []
    namespaced:
    - apiGroups: ['']
      resources: [pods]
      verbs: [get, list]
    - apiGroups: ['']
      resources: [pods/eviction]
      verbs: [create]
    contentVerbs: []
    provesEmpty: false
    grants: false
  roll-back-deployment:
    cluster: []
    namespaced:
    - apiGroups: [apps]
      resources: [deployments]
      verbs: [get, patch]
    contentVerbs: []
    provesEmpty: false
    grants: false
  split-probes:
    cluster: []
    namespaced:
    - apiGroups: ['']
      resources: [pods]
      verbs: [get, list]
    - apiGroups: ['']
      resources: [pods/eviction]
      verbs: [create]
    - apiGroups: [apps]
      resources: [daemonsets, deployments, statefulsets]
      verbs: [get, patch]
    contentVerbs: []
    provesEmpty: false
    grants: false
