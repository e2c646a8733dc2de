apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: gp3, creationTimestamp: '2026-03-01T12:00:00Z'}
provisioner: ebs.csi.aws.com
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-0, creationTimestamp: '2026-03-01T12:00:00Z', annotations: {volume.kubernetes.io/selected-node: w1},
  namespace: bank}
spec: {storageClassName: gp3, accessModes: [ReadWriteOnce]}
status: {phase: Pending}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-1, creationTimestamp: '2026-03-01T12:00:00Z', annotations: {volume.kubernetes.io/selected-node: w1},
  namespace: bank}
spec: {storageClassName: gp3, accessModes: [ReadWriteOnce]}
status: {phase: Pending}
---
apiVersion: v1
kind: Event
metadata: {name: data-0.598c4a5e216b, creationTimestamp: '2026-03-01T12:00:00Z', namespace: bank}
involvedObject: {apiVersion: v1, kind: PersistentVolumeClaim, name: data-0, namespace: bank}
reason: ProvisioningFailed
message: "failed to provision volume with StorageClass \"gp3\": rpc error: code = Internal desc = Could not create volume \"pvc-0f3a\": UnauthorizedOperation"
type: Warning
count: 1
firstTimestamp: "2026-03-10T11:10:00Z"
lastTimestamp: "2026-03-10T11:58:00Z"
---
apiVersion: v1
kind: Event
metadata: {name: data-1.99d8e3daaa3e, creationTimestamp: '2026-03-01T12:00:00Z', namespace: bank}
involvedObject: {apiVersion: v1, kind: PersistentVolumeClaim, name: data-1, namespace: bank}
reason: ProvisioningFailed
message: "failed to provision volume with StorageClass \"gp3\": rpc error: code = Internal desc = Could not create volume \"pvc-1f3a\": UnauthorizedOperation"
type: Warning
count: 1
firstTimestamp: "2026-03-10T11:10:00Z"
lastTimestamp: "2026-03-10T11:58:00Z"
