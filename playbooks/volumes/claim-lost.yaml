code: volume-claim-lost
about: The PersistentVolume that a claim was bound to is gone, or is bound to another claim.
watch: {apiVersion: v1, kind: PersistentVolumeClaim}
when: object.status.phase == "Lost" && !has(object.metadata.deletionTimestamp)
depth: 12
title: Claim ${object.metadata.name} has lost its volume
summary: >-
  PersistentVolumeClaim ${object.metadata.namespace}/${object.metadata.name} has lost its volume,
  so no new pod can use it.
evidence:
  - Its phase is Lost
  - It was bound to PersistentVolume ${object.spec.volumeName}
advice: >-
  If that PersistentVolume exists, it belongs to another claim now: leave it, and ask that claim's owner. If only the disk
  exists, recreate the PersistentVolume under the same name, with the reclaim policy Retain. Otherwise restore a backup.
no_fix: A new claim would come up empty and hide the loss of the data.
