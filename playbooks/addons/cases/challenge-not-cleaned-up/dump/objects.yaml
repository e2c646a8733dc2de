apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata: {name: letsencrypt, creationTimestamp: '2025-11-30T12:00:00Z', generation: 1}
spec:
  acme:
    server: https://acme-v02.api.letsencrypt.org/directory
    privateKeySecretRef: {name: letsencrypt}
    solvers:
    - dns01:
        cloudflare:
          apiTokenSecretRef: {name: cloudflare, key: token}
status:
  acme: {uri: 'https://acme-v02.api.letsencrypt.org/acme/acct/1234'}
  conditions:
  - {type: Ready, status: 'True', reason: ACMEAccountRegistered, message: The ACME account was registered with the ACME server, lastTransitionTime: '2026-02-18T12:00:00Z',
    observedGeneration: 1}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: wildcard, namespace: emissary, creationTimestamp: '2025-12-14T12:00:00Z', generation: 1}
spec:
  secretName: wildcard
  dnsNames: [emissary.example.com, '*.emissary.example.com']
  issuerRef: {group: cert-manager.io, kind: ClusterIssuer, name: letsencrypt}
status:
  revision: 1
  notBefore: '2025-12-14T12:00:00Z'
  notAfter: '2026-03-14T12:00:00Z'
  renewalTime: '2026-02-12T12:00:00Z'
  nextPrivateKeySecretName: wildcard-x7k2p
  conditions:
  - {type: Ready, status: 'True', reason: Ready, message: Certificate is up to date and has not expired, lastTransitionTime: '2025-12-14T12:00:00Z', observedGeneration: 1}
  - {type: Issuing, status: 'True', reason: Renewing, message: 'Renewing certificate as renewal was scheduled at 2026-02-12T12:00:00Z', lastTransitionTime: '2026-02-12T12:00:00Z',
    observedGeneration: 1}
---
apiVersion: cert-manager.io/v1
kind: CertificateRequest
metadata:
  name: wildcard-2
  namespace: emissary
  creationTimestamp: '2026-02-12T12:00:00Z'
  annotations: {cert-manager.io/certificate-name: wildcard, cert-manager.io/certificate-revision: '2'}
  generation: 1
  ownerReferences:
  - {apiVersion: cert-manager.io/v1, kind: Certificate, name: wildcard, controller: true}
spec:
  issuerRef: {group: cert-manager.io, kind: ClusterIssuer, name: letsencrypt}
  request: LS0t
status:
  conditions:
  - {type: Approved, status: 'True', reason: cert-manager.io, message: Certificate request has been approved by cert-manager.io, lastTransitionTime: '2026-02-12T12:00:00Z'}
  - {type: Ready, status: 'False', reason: Pending, message: 'Waiting on certificate issuance from order emissary/wildcard-2-4140898370: "pending"', lastTransitionTime: '2026-02-12T12:00:00Z'}
---
apiVersion: acme.cert-manager.io/v1
kind: Order
metadata:
  name: wildcard-2-4140898370
  namespace: emissary
  creationTimestamp: '2026-02-12T12:00:00Z'
  generation: 1
  ownerReferences:
  - {apiVersion: cert-manager.io/v1, kind: CertificateRequest, name: wildcard-2, controller: true}
spec:
  issuerRef: {group: cert-manager.io, kind: ClusterIssuer, name: letsencrypt}
  dnsNames: [emissary.example.com, '*.emissary.example.com']
  request: LS0t
status: {state: pending, url: 'https://acme-v02.api.letsencrypt.org/acme/order/1/2'}
---
apiVersion: acme.cert-manager.io/v1
kind: Challenge
metadata:
  name: wildcard-2-4140898370-2433100219
  namespace: emissary
  creationTimestamp: '2026-02-12T12:00:00Z'
  generation: 1
  ownerReferences:
  - {apiVersion: acme.cert-manager.io/v1, kind: Order, name: wildcard-2-4140898370, controller: true}
spec:
  issuerRef: {group: cert-manager.io, kind: ClusterIssuer, name: letsencrypt}
  dnsName: emissary.example.com
  type: DNS-01
  solver:
    dns01:
      cloudflare:
        apiTokenSecretRef: {name: cloudflare, key: token}
  url: https://acme-v02.api.letsencrypt.org/acme/chall/1/2
status: {presented: true, processing: true, reason: "while querying the Cloudflare API for DELETE \"/zones//dns_records/17871a8d588db7570924fd5cdc61e588\"\
    \ \n\t Error: 7003: Could not route to /client/v4/zones/dns_records/17871a8d588db7570924fd5cdc61e588, perhaps your object identifier is invalid?", state: valid}
---
apiVersion: acme.cert-manager.io/v1
kind: Challenge
metadata:
  name: wildcard-2-4140898370-1089406512
  namespace: emissary
  creationTimestamp: '2026-02-12T12:00:00Z'
  generation: 1
  ownerReferences:
  - {apiVersion: acme.cert-manager.io/v1, kind: Order, name: wildcard-2-4140898370, controller: true}
spec:
  issuerRef: {group: cert-manager.io, kind: ClusterIssuer, name: letsencrypt}
  dnsName: emissary.example.com
  type: DNS-01
  solver:
    dns01:
      cloudflare:
        apiTokenSecretRef: {name: cloudflare, key: token}
  url: https://acme-v02.api.letsencrypt.org/acme/chall/1/2
  wildcard: true
status: {}
