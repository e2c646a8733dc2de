apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: gp3, creationTimestamp: '2026-03-01T12:00:00Z'}
provisioner: ebs.csi.aws.com
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-0, creationTimestamp: '2026-03-01T12:00:00Z', namespace: bank}
spec: {storageClassName: gp3, accessModes: [ReadWriteOnce]}
status: {phase: Pending}
