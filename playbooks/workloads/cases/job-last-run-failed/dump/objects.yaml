apiVersion: batch/v1
kind: CronJob
metadata: {name: export, creationTimestamp: '2026-03-01T12:00:00Z', namespace: shop}
spec: {schedule: 0 * * * *}
status: {lastScheduleTime: '2026-03-10T12:00:00Z'}
---
apiVersion: batch/v1
kind: Job
metadata: {name: export-0, creationTimestamp: '2026-03-10T10:00:00Z', ownerReferences: [{apiVersion: batch/v1, kind: CronJob,
      name: export, controller: true}], namespace: shop}
status: {startTime: '2026-03-10T10:00:00Z', conditions: [{type: Complete, status: 'True', lastTransitionTime: '2026-03-10T10:00:00Z'}],
  completionTime: '2026-03-10T10:00:00Z'}
---
apiVersion: batch/v1
kind: Job
metadata: {name: export-1, creationTimestamp: '2026-03-10T11:00:00Z', ownerReferences: [{apiVersion: batch/v1, kind: CronJob,
      name: export, controller: true}], namespace: shop}
status: {startTime: '2026-03-10T11:00:00Z', conditions: [{type: Failed, status: 'True', reason: BackoffLimitExceeded,
      lastTransitionTime: '2026-03-10T11:00:00Z'}]}
---
apiVersion: v1
kind: Pod
metadata: {name: export-1-x, creationTimestamp: '2026-03-01T12:00:00Z', ownerReferences: [{apiVersion: batch/v1, kind: Job,
      name: export-1, controller: true}], namespace: shop}
status: {phase: Failed, containerStatuses: [{name: main, state: {terminated: {exitCode: 2, reason: OOMKilled}}}]}
