apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: web, uid: 8b8fa1d5-576e-512e-9bf3-939bca884536, creationTimestamp: '2026-03-01T12:00:00Z', namespace: shop}
spec:
  secretName: web
  dnsNames: [web.example.com]
  issuerRef: {kind: ClusterIssuer, name: acme}
status:
  conditions:
  - {type: Ready, status: 'False', reason: DoesNotExist, message: Issuing certificate as Secret does not exist, lastTransitionTime: '2026-03-10T11:00:00Z'}
---
apiVersion: cert-manager.io/v1
kind: CertificateRequest
metadata:
  name: web-1
  uid: 6ddde3ec-a864-5bad-9998-0267d2ece78a
  creationTimestamp: '2026-03-01T12:00:00Z'
  ownerReferences:
  - {apiVersion: cert-manager.io/v1, kind: Certificate, name: web, uid: 8b8fa1d5-576e-512e-9bf3-939bca884536, controller: true}
  namespace: shop
status:
  conditions:
  - {type: Ready, status: 'False', reason: Pending, message: Waiting, lastTransitionTime: '2026-03-10T11:00:00Z'}
---
apiVersion: acme.cert-manager.io/v1
kind: Order
metadata:
  name: web-1-7
  uid: dcfc6ac3-3647-57ae-a2ae-8522ae8cb508
  creationTimestamp: '2026-03-01T12:00:00Z'
  ownerReferences:
  - {apiVersion: cert-manager.io/v1, kind: CertificateRequest, name: web-1, uid: 6ddde3ec-a864-5bad-9998-0267d2ece78a, controller: true}
  namespace: shop
status: {state: pending}
---
apiVersion: acme.cert-manager.io/v1
kind: Challenge
metadata:
  name: web-1-7-9
  uid: bc1f4d2f-c4eb-55b3-94ac-cbb163dbe3e4
  creationTimestamp: '2026-03-01T12:00:00Z'
  ownerReferences:
  - {apiVersion: acme.cert-manager.io/v1, kind: Order, name: web-1-7, uid: dcfc6ac3-3647-57ae-a2ae-8522ae8cb508, controller: true}
  namespace: shop
status: {reason: 'failed to change Route 53 record set: AccessDenied'}
