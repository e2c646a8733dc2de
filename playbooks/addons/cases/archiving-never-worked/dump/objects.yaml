apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: pg, namespace: db, creationTimestamp: '2026-03-10T02:00:00Z', generation: 1}
spec:
  instances: 3
  storage: {size: 20Gi}
  backup:
    barmanObjectStore: {destinationPath: 'https://acct.blob.core.windows.net/pg'}
status:
  phase: Cluster in healthy state
  instances: 3
  readyInstances: 3
  currentPrimary: pg-1
  targetPrimary: pg-1
  writeService: pg-rw
  conditions:
  - {type: Ready, status: 'True', reason: ClusterIsReady, message: Cluster is Ready, lastTransitionTime: '2026-03-10T02:04:00Z'}
  - {type: ContinuousArchiving, status: 'False', reason: ContinuousArchivingFailing, message: 'unexpected failure invoking barman-cloud-wal-archive: exit
      status 1', lastTransitionTime: '2026-03-10T02:02:00Z'}
