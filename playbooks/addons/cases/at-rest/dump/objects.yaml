apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: cart, uid: 7d0181cd-1e29-5463-8c2e-c18b43349757, creationTimestamp: '2026-03-01T12:00:00Z', namespace: argocd}
spec:
  destination: {server: 'https://kubernetes.default.svc'}
status:
  health: {status: Healthy}
  sync: {status: OutOfSync}
---
apiVersion: helm.toolkit.fluxcd.io/v1beta2
kind: HelmRelease
metadata: {name: old, uid: 27cf00f5-c789-57a6-aeb6-c1bc0dadefef, creationTimestamp: '2026-03-01T12:00:00Z', namespace: shop}
spec: {suspend: true}
status:
  conditions:
  - {type: Ready, status: 'False', reason: UpgradeFailed, message: Helm upgrade failed, lastTransitionTime: '2026-03-10T11:00:00Z'}
---
apiVersion: db.example.com/v1
kind: Store
metadata: {name: orders, uid: 2f1610f7-5371-5f61-ac53-ed7c80b93e1d, creationTimestamp: '2026-03-01T12:00:00Z', namespace: shop}
status:
  conditions:
  - {type: Ready, status: 'True', reason: '', message: '', lastTransitionTime: '2026-03-02T12:00:00Z'}
  - {type: MeshReady, status: 'False', reason: NotInstalled, message: failed to find the CRD, lastTransitionTime: '2026-03-10T11:00:00Z'}
