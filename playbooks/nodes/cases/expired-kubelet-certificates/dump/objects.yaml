apiVersion: v1
kind: Node
metadata: {name: w1, creationTimestamp: '2026-03-01T12:00:00Z'}
status: {conditions: [{type: Ready, status: Unknown, reason: NodeStatusUnknown, message: Kubelet stopped posting
        node status., lastTransitionTime: '2026-03-10T11:00:00Z'}]}
---
apiVersion: v1
kind: Node
metadata: {name: w2, creationTimestamp: '2026-03-01T12:00:00Z'}
status: {conditions: [{type: Ready, status: Unknown, reason: NodeStatusUnknown, message: Kubelet stopped posting
        node status., lastTransitionTime: '2026-03-10T11:00:00Z'}]}
---
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: csr-4kq8d, creationTimestamp: '2026-03-10T11:05:00Z'}
spec: {signerName: kubernetes.io/kube-apiserver-client-kubelet, username: 'system:serviceaccount:openshift-machine-config-operator:node-bootstrapper',
  request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlIcU1JR1NBZ0VBTURBeEZUQVRCZ05WQkFvTURITjVjM1JsYlRwdWIyUmxjekVYTUJVR0ExVUVBd3dPYzNsegpkR1Z0T201dlpHVTZkekV3V1RBVEJnY3Foa2pPUFFJQkJnZ3Foa2pPUFFNQkJ3TkNBQVE3a0hIVnRWT1pYNXAxCkZmM0E5T1FCZG1NUERkTWI0bUMwRWJoeUhQUXhxYlArdHJGVENpRXBzMG9IdzhnT2MvbzlEaC9iTmRuRk5ISEwKQ1pHRGxlWURvQUF3Q2dZSUtvWkl6ajBFQXdJRFJ3QXdSQUlnZlJKSWVnbDIydDNmY0dJRkRldDFQSE1meStLaApqQ3hQaHZnY0N4c3cwNDBDSUNZSVRWNWJPclEwcTQ0c1lYSWtzUTE5bVRPV0M0WTdGZUZDeWdqN1Brc3MKLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==}
status: {}
---
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: csr-9zt2m, creationTimestamp: '2026-03-10T11:06:00Z'}
spec: {signerName: kubernetes.io/kube-apiserver-client-kubelet, username: 'system:serviceaccount:openshift-machine-config-operator:node-bootstrapper',
  request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlIc01JR1NBZ0VBTURBeEZUQVRCZ05WQkFvTURITjVjM1JsYlRwdWIyUmxjekVYTUJVR0ExVUVBd3dPYzNsegpkR1Z0T201dlpHVTZkekl3V1RBVEJnY3Foa2pPUFFJQkJnZ3Foa2pPUFFNQkJ3TkNBQVFrVnpaRDNpcEhFM2V2CnNiYXVDQUNzWVdiemtNSzRpdDVBZXgzbzNhSnplbEd4eFNNT1pQUXNVMitSWXhpQ3ZCTFBOUTBCdDhtOFdxMmUKMng5WG9TeVRvQUF3Q2dZSUtvWkl6ajBFQXdJRFNRQXdSZ0loQUo3OXY3M2huMlZGY0tVY0FIZUh5TE44QU5CRwpCZi9LK1B3UUpvaGlCcnIzQWlFQTJ3ZFhQSjJVR0xLclc0MG91ajB5VTROc1BOaHRuU080aTVMRGl5YWpHenM9Ci0tLS0tRU5EIENFUlRJRklDQVRFIFJFUVVFU1QtLS0tLQo=}
status: {}
