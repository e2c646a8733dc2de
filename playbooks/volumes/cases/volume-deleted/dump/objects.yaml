apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-0, creationTimestamp: '2026-03-01T12:00:00Z', namespace: bank}
spec: {storageClassName: gp3, accessModes: [ReadWriteOnce], volumeName: pv-17}
status: {phase: Lost}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-1, creationTimestamp: '2026-03-01T12:00:00Z', namespace: bank}
spec: {storageClassName: gp3, accessModes: [ReadWriteOnce], volumeName: pv-18}
status: {phase: Bound}
