apiVersion: v1
kind: Node
metadata: {name: w1, creationTimestamp: '2026-03-01T12:00:00Z'}
status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-01T12:00:00Z'}]}
---
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: csr-7hh2x, creationTimestamp: '2026-03-10T11:30:00Z'}
spec: {signerName: kubernetes.io/kube-apiserver-client-kubelet, username: 'system:serviceaccount:openshift-machine-config-operator:node-bootstrapper',
  request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlIeE1JR1hBZ0VBTURVeEZUQVRCZ05WQkFvTURITjVjM1JsYlRwdWIyUmxjekVjTUJvR0ExVUVBd3dUYzNsegpkR1Z0T201dlpHVTZiR0ZpTFdKdmVEQlpNQk1HQnlxR1NNNDlBZ0VHQ0NxR1NNNDlBd0VIQTBJQUJHSXBqdGkwCm9CU29wOHJuRFBYMGgzcUpEYnB1c2JoVFBjUkJkWlVjZDRBMzVSRmh1YUl4RUtUTHhhNGFKdCtjZ3BqaUpGWGUKeGRNc2FUWWNwNFMzQU91Z0FEQUtCZ2dxaGtqT1BRUURBZ05KQURCR0FpRUFwQzM3VGgwdWFKckpWSXRzUVhFaQpXNFVBa0VleHFSbnZCanh2WlVSNFJyOENJUUNsbXREUlhPR3U2azF5V2Q5UTVLOGRYd2VRYm9wYVNXQVoxRWNFCmpuNUVvUT09Ci0tLS0tRU5EIENFUlRJRklDQVRFIFJFUVVFU1QtLS0tLQo=}
status: {}
