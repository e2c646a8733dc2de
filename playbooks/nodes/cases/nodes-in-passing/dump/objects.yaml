apiVersion: v1
kind: Node
metadata: {name: new, creationTimestamp: '2026-03-10T11:52:00Z'}
status: {conditions: [{type: Ready, status: 'False', reason: KubeletNotReady, message: 'container runtime network
        not ready: NetworkReady=false reason:NetworkPluginNotReady message:Network plugin returns error:
        cni plugin not initialized', lastTransitionTime: '2026-03-10T11:52:00Z'}]}
---
apiVersion: v1
kind: Node
metadata: {name: old, creationTimestamp: '2026-03-01T12:00:00Z'}
spec: {taints: [{key: ToBeDeletedByClusterAutoscaler, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: Unknown, reason: NodeStatusUnknown, message: Kubelet stopped posting
        node status., lastTransitionTime: '2026-03-10T11:52:00Z'}]}
---
apiVersion: v1
kind: Node
metadata: {name: w1, creationTimestamp: '2026-03-01T12:00:00Z', annotations: {machineconfiguration.openshift.io/currentConfig: rendered-worker-1a,
    machineconfiguration.openshift.io/desiredConfig: rendered-worker-2b, machineconfiguration.openshift.io/state: Working}}
spec: {unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule, timeAdded: '2026-03-10T11:35:00Z'}]}
status: {conditions: [{type: Ready, status: Unknown, reason: NodeStatusUnknown, message: Kubelet stopped posting
        node status., lastTransitionTime: '2026-03-10T11:40:00Z'}]}
---
apiVersion: v1
kind: Pod
metadata: {name: ledger-0, creationTimestamp: '2026-03-10T10:00:00Z', labels: {app: ledger}, ownerReferences: [
    {apiVersion: apps/v1, kind: StatefulSet, name: ledger, controller: true}], namespace: bank}
spec: {nodeName: w1, containers: [{name: main}]}
status: {phase: Running, conditions: [{type: Ready, status: 'False', lastTransitionTime: '2026-03-10T11:00:00Z'}]}
