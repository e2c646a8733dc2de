apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: sync}
rules: [{apiGroups: [extensions, apps], resources: [deployments], verbs: [list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: sync}
roleRef: {kind: ClusterRole, name: sync}
subjects: [{kind: ServiceAccount, name: sync, namespace: shop}]
---
apiVersion: v1
kind: APIResourceList
groupVersion: v1
resources: [{name: pods, kind: Pod, namespaced: true}]
---
apiVersion: v1
kind: APIResourceList
groupVersion: apps/v1
resources: [{name: deployments, kind: Deployment, namespaced: true}]
