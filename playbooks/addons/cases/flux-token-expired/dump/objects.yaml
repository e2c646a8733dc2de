apiVersion: source.toolkit.fluxcd.io/v1beta2
kind: GitRepository
metadata: {name: repo, uid: 9de6f022-7b2a-5a1d-8232-eeba3bb3a4c2, creationTimestamp: '2026-03-01T12:00:00Z', namespace: shop}
status:
  conditions:
  - {type: Ready, status: 'False', reason: GitOperationFailed, message: 'failed to checkout and determine revision: authentication
      required', lastTransitionTime: '2026-03-10T11:00:00Z'}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1beta2
kind: Kustomization
metadata: {name: base, uid: deb3a76e-16cd-5c14-97aa-1597695ef448, creationTimestamp: '2026-03-01T12:00:00Z', namespace: shop}
spec:
  sourceRef: {kind: GitRepository, name: repo}
status:
  conditions:
  - {type: Ready, status: 'False', reason: ArtifactFailed, message: Source artifact not found, lastTransitionTime: '2026-03-10T11:00:00Z'}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1beta2
kind: Kustomization
metadata: {name: apps, uid: e4b034c0-2e7b-5931-98b8-f26f35cdc751, creationTimestamp: '2026-03-01T12:00:00Z', namespace: shop}
spec:
  dependsOn:
  - {name: base}
status:
  conditions:
  - {type: Ready, status: 'False', reason: DependencyNotReady, message: dependency 'shop/base' is not ready, lastTransitionTime: '2026-03-10T11:30:00Z'}
