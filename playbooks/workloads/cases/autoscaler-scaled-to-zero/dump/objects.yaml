apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, creationTimestamp: '2026-03-01T12:00:00Z', namespace: shop}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
status: {conditions: [{type: AbleToScale, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}, {type: ScalingActive,
      status: 'False', reason: ScalingDisabled, message: scaling is disabled since the replica count of the
        target is zero, lastTransitionTime: '2026-03-10T11:00:00Z'}]}
