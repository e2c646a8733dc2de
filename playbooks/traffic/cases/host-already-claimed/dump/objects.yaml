apiVersion: route.openshift.io/v1
kind: Route
metadata: {name: web, uid: c3b15ac6-e287-5088-8c15-5fd16fe23344, creationTimestamp: '2026-03-01T12:00:00Z', namespace: shop}
spec:
  host: shop.example.com
  to: {name: web}
status:
  ingress:
  - conditions:
    - {type: Admitted, status: 'False', reason: HostAlreadyClaimed, message: a route in another namespace holds
        host shop.example.com, lastTransitionTime: '2026-03-10T11:00:00Z'}
