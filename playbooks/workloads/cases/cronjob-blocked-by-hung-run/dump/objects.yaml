apiVersion: batch/v1
kind: CronJob
metadata: {name: export, creationTimestamp: '2026-03-01T12:00:00Z', namespace: shop}
spec: {schedule: 0 * * * *, concurrencyPolicy: Forbid}
status: {lastScheduleTime: '2026-03-10T03:00:00Z'}
---
apiVersion: batch/v1
kind: Job
metadata: {name: export-1, creationTimestamp: '2026-03-10T03:00:00Z', ownerReferences: [{apiVersion: batch/v1, kind: CronJob,
      name: export, controller: true}], namespace: shop}
status: {startTime: '2026-03-10T03:00:00Z'}
