apiVersion: db.example.com/v1
kind: Store
metadata: {name: orders, uid: 2f1610f7-5371-5f61-ac53-ed7c80b93e1d, creationTimestamp: '2026-03-01T12:00:00Z', namespace: shop}
status:
  conditions:
  - {type: Ready, status: 'True', reason: '', message: '', lastTransitionTime: '2026-03-02T12:00:00Z'}
  - {type: ContinuousArchiving, status: 'False', reason: ContinuousArchivingFailing, message: the bucket is gone, lastTransitionTime: '2026-03-10T11:00:00Z'}
