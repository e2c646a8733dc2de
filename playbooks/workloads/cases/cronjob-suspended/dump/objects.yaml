apiVersion: batch/v1
kind: CronJob
metadata: {name: export, creationTimestamp: '2026-03-01T12:00:00Z', namespace: shop}
spec: {schedule: 0 * * * *, suspend: true}
status: {lastScheduleTime: '2026-03-06T12:00:00Z'}
