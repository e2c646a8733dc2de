apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: gp3, creationTimestamp: '2026-03-01T12:00:00Z'}
provisioner: ebs.csi.aws.com
volumeBindingMode: Immediate
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-0, creationTimestamp: '2026-03-01T12:00:00Z', namespace: bank}
spec: {storageClassName: fast, accessModes: [ReadWriteOnce]}
status: {phase: Pending}
---
apiVersion: v1
kind: Pod
metadata: {name: ledger-0, creationTimestamp: '2026-03-10T10:00:00Z', labels: {app: ledger}, ownerReferences: [
    {apiVersion: apps/v1, kind: StatefulSet, name: ledger, controller: true}], namespace: bank}
spec: {containers: [{name: main}], volumes: [{name: data, persistentVolumeClaim: {claimName: data-0}}]}
status: {phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: '0/3
        nodes are available: pod has unbound immediate PersistentVolumeClaims.', lastTransitionTime: '2026-03-10T11:00:00Z'}]}
