apiVersion: v1
kind: Node
metadata: {name: w1, creationTimestamp: '2026-03-01T12:00:00Z'}
status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-01T12:00:00Z'}]}
---
apiVersion: v1
kind: Node
metadata: {name: w2, creationTimestamp: '2026-03-01T12:00:00Z'}
status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-01T12:00:00Z'}]}
---
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: csr-a, creationTimestamp: '2026-03-10T11:20:00Z'}
spec: {signerName: kubernetes.io/kubelet-serving, username: 'system:node:w1'}
status: {}
---
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: csr-b, creationTimestamp: '2026-03-10T11:35:00Z'}
spec: {signerName: kubernetes.io/kubelet-serving, username: 'system:node:w1'}
status: {conditions: [{type: Approved, status: 'True', lastTransitionTime: '2026-03-10T11:35:00Z'}]}
---
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: csr-c, creationTimestamp: '2026-03-10T11:59:00Z'}
spec: {signerName: kubernetes.io/kubelet-serving, username: 'system:node:w2'}
status: {}
