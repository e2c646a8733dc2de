apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.k8s.io, creationTimestamp: '2026-03-01T12:00:00Z'}
spec: {group: metrics.k8s.io, version: v1beta1, service: {namespace: kube-system, name: metrics-server}}
status: {conditions: [{type: Available, status: 'False', reason: FailedDiscoveryCheck, message: 'failing or missing
        response from https://192.0.2.7:4443/apis/metrics.k8s.io/v1beta1: context deadline exceeded', lastTransitionTime: '2026-03-10T11:00:00Z'}]}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, creationTimestamp: '2026-03-01T12:00:00Z', namespace: shop}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
status: {conditions: [{type: AbleToScale, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}, {type: ScalingActive,
      status: 'False', reason: FailedGetResourceMetric, message: 'the HPA was unable to compute the replica
        count: the server is currently unable to handle the request (get pods.metrics.k8s.io)', lastTransitionTime: '2026-03-10T11:00:00Z'}]}
