apiVersion: v1
kind: Node
metadata: {name: w1, creationTimestamp: '2026-03-01T12:00:00Z', annotations: {machineconfiguration.openshift.io/currentConfig: rendered-worker-1a,
    machineconfiguration.openshift.io/desiredConfig: rendered-worker-2b, machineconfiguration.openshift.io/state: Working}}
spec: {unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule, timeAdded: '2026-03-10T10:00:00Z'}]}
status: {conditions: [{type: Ready, status: Unknown, reason: NodeStatusUnknown, message: Kubelet stopped posting
        node status., lastTransitionTime: '2026-03-10T10:00:00Z'}]}
